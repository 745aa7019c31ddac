"""Points, paths and volumes in phase space, under any map."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.measure.jacobian import jacobian


def scattered(size: int, reach: float) -> Array:
    """A point with no symmetry, whose coordinates are at most `reach`."""
    return reach * np.cos(2.4 * np.arange(size) + 1)


def path(move: Callable[[Array], Array], start: ArrayLike, moves: int) -> Array:
    """The start and where each move leads, along a new last axis."""
    states = [np.asarray(start, dtype=float)]
    for _ in range(moves):
        states.append(move(states[-1]))
    return np.stack(states, axis=-1)


def volume_factor(move: Callable[[Array], Array], state: Array, nudge: float = 1e-4) -> float:
    """det J of a map of batches of states."""
    return float(np.linalg.det(jacobian(move, state, nudge)))
