"""A mass on a spring without friction, whose every step is a 2 × 2 matrix on (q, p)."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.theory import linear

RELEASED = np.array([1.0, 0.0])
"""At rest, one unit from the bottom: where the chapters always start."""


def step_matrix(scheme: str | None, step_size: float, stiffness: float = 1.0) -> Array:
    """One step of a named scheme or, with none, the exact motion over that time."""
    return linear.underdamped(scheme, stiffness, step_size, friction=0.0).matrix


def after(matrix: Array, steps: int, start: Array = RELEASED) -> Array:
    """The state after that many steps."""
    return np.asarray(np.linalg.matrix_power(matrix, steps) @ start)


def visited(matrix: Array, steps: int, start: Array = RELEASED) -> Array:
    """The start and each of the states that follow, as the rows q and p."""
    states = start[:, None]
    while states.shape[1] <= steps:
        states, matrix = np.hstack([states, matrix @ states]), matrix @ matrix
    return states[:, : steps + 1]


def energy(state: Array, stiffness: float = 1.0) -> Array:
    """Of the state (q, p), at unit mass."""
    q, p = state
    return np.asarray((stiffness * q * q + p * p) / 2)


def period(stiffness: float = 1.0) -> float:
    """Of the exact motion, at unit mass."""
    return float(2 * np.pi / np.sqrt(stiffness))
