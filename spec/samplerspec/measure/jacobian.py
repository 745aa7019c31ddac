"""The Jacobian of a map, by central differences."""

from collections.abc import Callable

import numpy as np

from samplerspec.arrays import Array


def jacobian(move: Callable[[Array], Array], point: Array, nudge: float) -> Array:
    """The matrix J at `point`, in which J[i, j] is the change of output i with input j.

    `move` maps a batch of flat points to a batch, and is called once. The error is about
    nudge², plus the map's own rounding divided by `nudge`.
    """
    basis = np.eye(np.size(point))
    ahead, behind = np.split(move(point + nudge * np.vstack([basis, -basis])), 2)
    return np.asarray((ahead - behind).T / (2 * nudge))
