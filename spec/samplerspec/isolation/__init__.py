"""Adapters in processes of their own, so that a crash or a hang costs only its own results.

The processes are execnet gateways, the ones that pytest-xdist uses, driven without pytest. That
spares two pytest start-ups, and no configuration or plugin of the user's is ever read.
"""
