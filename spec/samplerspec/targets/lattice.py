"""Ising and Potts models, small enough for every state to be listed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import NotApplicable
from samplerspec.targets.namespace import namespace

MOST_STATES = 2**17
_DISTANT = 0.3  # the strongest bond across the ring, as a share of those along it


@dataclass(frozen=True)
class Lattice:
    """U(x) = floor + Σᵢ hᵢ(xᵢ) − Σ Jᵢⱼ [xᵢ = xⱼ], for `dim` integers in `range(levels)`.

    The sites lie on a ring, and weak bonds of either sign join all other pairs, so that no two
    may be updated at once. The fields h and the bonds J are irregular, so that no symmetry hides
    a fault. Any other state has the energy +inf.
    """

    name: str
    dim: int
    levels: int
    coupling: float = 0.0
    field: float = 0.0
    floor: float = 0.0

    @property
    def size(self) -> int:
        """The number of states."""
        return int(self.levels**self.dim)

    @cached_property
    def states(self) -> Array:
        """Every state, in the order of `index`."""
        if self.size > MOST_STATES:
            raise NotApplicable(f"the states of {self.dim} sites are too many to list")
        return np.asarray(np.arange(self.size)[:, None] // self._strides % self.levels)

    @cached_property
    def energies(self) -> Array:
        """U of every state."""
        x = self.states
        phases = 1 + 2.4 * np.arange(self.dim) + 2.2 * x
        energies = self.floor + self.field * np.sin(phases).sum(axis=1)
        for i, j in zip(*np.triu_indices(self.dim, 1), strict=True):
            neighbours = j - i in (1, self.dim - 1)
            bond = neighbours + _DISTANT * np.sin(1.3 * i + 2.9 * j)
            energies -= self.coupling * bond * (x[:, i] == x[:, j])
        return np.asarray(energies)

    @cached_property
    def law(self) -> Array:
        """The probability of every state."""
        weights = np.exp(self.energies.min() - self.energies)
        return np.asarray(weights / weights.sum())

    @cached_property
    def _strides(self) -> Array:
        return np.asarray(self.levels ** np.arange(self.dim))

    def index(self, x: Array) -> Array:
        """Where integer states stand in `states`."""
        return np.asarray(x @ self._strides)

    def energy(self, x: Any) -> Any:
        """U at states of shape (..., dim), whether their type is integer or floating."""
        if self._is_plain(x):
            return self.energies[x @ self._strides]
        xp, x = namespace(x)
        whole = xp.astype(x, xp.int32)
        valid = (whole == x) & (whole >= 0) & (whole < self.levels)
        index = xp.sum(xp.where(valid, whole, 0) * xp.asarray(self._strides), axis=-1)
        listed = xp.take(xp.asarray(self.energies), xp.reshape(index, (-1,)))
        return xp.where(xp.all(valid, axis=-1), xp.reshape(listed, index.shape), xp.inf)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Independent exact draws, of shape (count, dim)."""
        return np.asarray(self.states[rng.choice(self.size, count, p=self.law)])

    def raised(self, floor: float) -> "Lattice":
        """The same law, with a constant added to the energy."""
        return replace(self, name=f"{self.name} (energy {floor:+g})", floor=floor)

    def _is_plain(self, x: Any) -> bool:
        """A quick test for the usual case, a NumPy array of integers that are all in range."""
        if type(x) is not np.ndarray or x.dtype.kind != "i":
            return False
        return bool(x.min(initial=0) >= 0 and x.max(initial=0) < self.levels)


def ising(dim: int) -> Lattice:
    """Two levels, coupled about as strongly as single-site kernels still mix quickly."""
    return Lattice("Ising model", dim, 2, coupling=0.8, field=0.4)


def potts(dim: int) -> Lattice:
    """Three levels."""
    return Lattice("Potts model of 3 levels", dim, 3, coupling=0.9, field=0.4)


def many_levels(dim: int) -> Lattice:
    """Six levels, so that some are at the ends of the range and some are not."""
    return Lattice("Potts model of 6 levels", dim, 6, coupling=1.0, field=0.6)


def warm(dim: int, levels: int) -> Lattice:
    """A model in which no state is rare."""
    return Lattice(f"warm model of {levels} levels", dim, levels, coupling=0.3, field=0.25)


def level(dim: int, levels: int) -> Lattice:
    """The same energy everywhere."""
    return Lattice(f"flat energy on {levels} levels", dim, levels)
