"""Adapters for third-party libraries, one module a library, imported only when asked for.

An adapter converts conventions and nothing else. Where a library's defaults are at fault, the
adapter of the plain name keeps them, and a variant with a longer name stands beside it.
"""
