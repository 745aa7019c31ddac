"""Exact answers: closed forms, linear recursions, quadrature, kernels on a grid.

Nothing here runs a sampler, and the reference shares no formula with it.
"""
