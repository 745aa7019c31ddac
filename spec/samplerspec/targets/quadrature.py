"""Exact draws of an energy of one or two coordinates, by rejection from an adaptive grid."""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import TargetError

REACH = 1e6
"""How far from the origin the probability is looked for."""

_CELLS = {1: 8192, 2: 512}  # along each axis
_FINEST = 1e-3  # the width, near the origin, below which the first grid gets no finer
_ROUNDS = 6
_KEPT = 0.1  # the share of cells that follows the last grid, so that none is left too wide
_STAYING = 4  # one in so many
_PROBES = 20_000
_UNRESOLVED = 1e-3  # the share of the probability that may lie above the grid's heights
_NEGLIGIBLE = 1e-6  # and in its outermost cells


class Grid:
    """A cell is drawn by its highest corner, and a point in it is kept by its own density."""

    def __init__(self, energy: Callable[[Array], Array], dim: int) -> None:
        self.energy = energy
        stretch = np.arcsinh(REACH / _FINEST) * np.linspace(-1, 1, _CELLS[dim] + 1)
        first = _FINEST * np.sinh(stretch)
        self.edges = [first] * dim
        masses = self._weigh()
        for _ in range(_ROUNDS):
            refined = (_refined(self.edges[axis], masses, axis, len(first)) for axis in range(dim))
            # Some of the first edges stay, or a cell in the far tails would grow without limit.
            self.edges = [np.union1d(edges[1:-1], first[::_STAYING]) for edges in refined]
            masses = self._weigh()
        self.below = np.cumsum(masses) / masses.sum()
        if masses[(slice(1, -1),) * dim].sum() < (1 - _NEGLIGIBLE) * masses.sum():
            raise TargetError(f"exp(−energy) does not fall off within {REACH:,.0f} of the origin")
        chances = self._propose(np.random.default_rng(0), _PROBES)[1]
        if not np.maximum(chances - 1, 0).sum() < _UNRESOLVED * chances.sum():
            raise TargetError("its energy is too narrow or too rough for quadrature; give draw=")

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        kept = np.empty((0, len(self.edges)))
        while len(kept) < count:
            x, chances = self._propose(rng, 2 * (count - len(kept)))
            kept = np.vstack([kept, x[rng.random(len(x)) < chances]])
        return kept[:count]

    def _energies(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            energies = self.energy(x)
        return np.where(np.isfinite(energies), energies, np.inf)

    def _weigh(self) -> Array:
        """Each cell's area times its highest density. Its lowest energy is kept in `floors`."""
        at_nodes = self._energies(np.stack(np.meshgrid(*self.edges, indexing="ij"), axis=-1))
        corners = product([slice(None, -1), slice(1, None)], repeat=len(self.edges))
        self.floors: Array = reduce(np.minimum, (at_nodes[corner] for corner in corners))
        if self.floors.min() == np.inf:
            raise TargetError("its energy is finite nowhere that quadrature looked; give draw=")
        areas = reduce(np.multiply.outer, map(np.diff, self.edges))
        return np.asarray(areas * np.exp(self.floors.min() - self.floors))

    def _propose(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        cells = np.unravel_index(self.below.searchsorted(rng.random(count)), self.floors.shape)
        sides = zip(self.edges, cells, strict=True)
        x = np.column_stack([rng.uniform(edges[at], edges[at + 1]) for edges, at in sides])
        return x, np.exp(self.floors[cells] - self._energies(x))


def _refined(edges: Array, masses: Array, axis: int, count: int) -> Array:
    """Edges with more cells where the probability is. Its square root favours the flanks."""
    others = tuple(other for other in range(masses.ndim) if other != axis)
    wanted = np.sqrt(masses.sum(axis=others))
    shares = (1 - _KEPT) * wanted / wanted.sum() + _KEPT / len(wanted)
    return np.interp(np.linspace(0, 1, count), np.append(0, np.cumsum(shares)), edges)
