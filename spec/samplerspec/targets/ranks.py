"""Normal scores for a law that can only be drawn from: ranks among a large pool of its draws."""

from collections.abc import Callable

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array

_KNOTS = 513
_ERRORS = 7  # standard errors, by which the pool's own variance may be off
_ATOM = 1e-3  # a share of equal values beyond which a quantity has no continuous law
_MOST_PAIRS = 12  # of neighbouring coordinates. The energy speaks for the others' dependence


class Ranks:
    """A table for each column of a pool, from its values to those of a standard normal."""

    def __init__(self, pool: Array) -> None:
        count = len(pool)
        furthest = -scipy.special.ndtri(1 / count)
        places = (scipy.special.ndtr(np.linspace(-furthest, furthest, _KNOTS)) * count).astype(int)
        places = np.unique(places.clip(0, count - 1))
        ordered = np.sort(pool.T, axis=1)
        self.normals = scipy.special.ndtri((places + 0.5) / count)
        self.values = ordered[:, places]
        gap = int(_ATOM * count)
        self.continuous = np.all(ordered[:, gap:] > ordered[:, :-gap], axis=1)
        self.allowance = _ERRORS * (2 / count) ** 0.5

    def __call__(self, x: Array) -> Array:
        """The scores of values of shape (..., columns). What is not finite has none."""
        columns = [np.interp(x[..., i], row, self.normals) for i, row in enumerate(self.values)]
        return np.where(np.isfinite(x), np.stack(columns, axis=-1), np.nan)


class Features:
    """The coordinates, and quantities that show their dependence, each as a standard normal.

    `allowance` is the error that the pool's finite size may leave in a score's variance.
    """

    def __init__(self, energy: Callable[[Array], Array], pool: Array) -> None:
        self.energy, self.coordinates = energy, Ranks(pool)
        dim = pool.shape[1]
        self._firsts = np.unique(np.linspace(0, dim - 2, min(dim - 1, _MOST_PAIRS)).astype(int))
        self._joint = Ranks(self._derived(pool, self.coordinates(pool)))
        self.allowance = self.coordinates.allowance
        pairs = [f"coordinates {i} and {i + 1}" for i in self._firsts]
        joint = [
            "the energy",
            *(f"the {how} of {p}" for how in ("sum", "difference") for p in pairs),
        ]
        self.names = [f"coordinate {i}" for i in range(dim)]
        self.names += np.array(joint)[self._joint.continuous].tolist()

    def __call__(self, x: Array) -> Array:
        """Scores of shape (..., names) for points of shape (..., dim)."""
        z = self.coordinates(x)
        joint = self._joint(self._derived(x, z))[..., self._joint.continuous]
        return np.concatenate([z, joint], axis=-1)

    def _derived(self, x: Array, z: Array) -> Array:
        left, right = z[..., self._firsts], z[..., self._firsts + 1]
        return np.concatenate([self.energy(x)[..., None], left + right, left - right], axis=-1)
