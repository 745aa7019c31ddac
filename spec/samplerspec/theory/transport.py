"""How flows that can be solved in closed form change a density."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.theory import linear


def linear_area(matrix: Array, time: float) -> float:
    """det exp(A t), from the map itself and not from the trace."""
    return float(np.linalg.det(linear.exact(matrix, 0 * matrix, time).matrix))


def rippled_log_density(ripple: float, x: Array, time: float) -> Array:
    """−ln det ∂x(t)/∂x(0) for dx/dt = ripple·(1 + t)·sin x, along which tan(x/2) is scaled."""
    growth = np.exp(ripple * (time + time**2 / 2))
    stretch = growth / (np.cos(x / 2) ** 2 + (growth * np.sin(x / 2)) ** 2)
    return np.asarray(-np.log(stretch).sum(axis=-1))


def probe_variance(matrix: Array) -> float:
    """The variance of εᵀAε over independent random signs ε."""
    return float(np.sum(np.triu(matrix + matrix.T, 1) ** 2))
