"""Choosing checks and running them, in the caller's process or in workers.

A worker is an execnet gateway, so that a crash or a hang costs only its own results. It is driven
without pytest, so no configuration or plugin of the user's is ever read.
"""
