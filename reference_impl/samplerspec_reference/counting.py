"""Counting continuous states, by cutting every axis of phase space into cells."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from samplerspec_reference.types import Array

_LEVELS = 256


def cells(length: float, cell: float) -> Array:
    """The centres of the cells of an axis of this length, laid evenly about zero."""
    count = round(length / cell)
    return (np.arange(count) - (count - 1) / 2) * cell


def count_states(axes: Iterable[Array], energy: float) -> float:
    """How many ways of picking one cell of each axis add up to at most `energy`.

    An axis is the energies of its cells. Each is shared between the two nearest levels of a ladder.
    """

    def ladder(energies: Array) -> Array:
        level, excess = np.divmod(energies / energy * _LEVELS, 1)
        below = np.bincount(level.astype(int), 1 - excess, _LEVELS + 1)
        above = np.bincount(level.astype(int) + 1, excess, _LEVELS + 1)
        return below[: _LEVELS + 1] + above[: _LEVELS + 1]

    ways = reduce(lambda a, b: np.convolve(a, b)[: _LEVELS + 1], map(ladder, axes))
    return float(ways.sum() - ways[-1] / 2)  # half of the last level lies above `energy`


def square_term(stiffness: float, energy: float, cell: float) -> Array:
    """stiffness·x²/2 along an axis that reaches well past `energy`."""
    return np.asarray(stiffness * cells(3 * np.sqrt(energy / stiffness), cell) ** 2 / 2)


def oscillator_states(count: int, energy: float, mass: float, omega: float, cell: float) -> float:
    """H = Σ p²/2m + m ω² q²/2."""
    axes = [square_term(1 / mass, energy, cell), square_term(mass * omega**2, energy, cell)]
    return count_states(axes * count, energy)


def gas_states(count: int, energy: float, mass: float, side: float, cell: float) -> float:
    """H = Σ |p|²/2m, in a cube."""
    axes = [square_term(1 / mass, energy, cell), np.zeros_like(cells(side, cell))]
    return count_states(axes * 3 * count, energy)


def boltzmann_mean(values: Array, energies: Array, kT: float) -> float:
    """The mean over cells, each weighted by exp(−H/kT)."""
    return float(np.average(values, weights=np.exp(-energies / kT)))


def ball_radii(rng: np.random.Generator, dim: int, count: int) -> Array:
    """Radii of uniform points in a unit ball: the shadow of a sphere in two more dimensions."""
    kept, dropped = rng.chisquare(dim, count), rng.chisquare(2, count)
    return np.sqrt(kept / (kept + dropped))
