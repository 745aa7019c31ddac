"""Where a random walk from the origin stands after a number of steps."""

from math import comb

import numpy as np
from scipy.special import j0, j1

from samplerspec.arrays import Array
from samplerspec.theory.grid import Density


def _coins(tosses: int) -> Array:
    """The chance of each number of heads."""
    return np.array([comb(tosses, heads) / 2**tosses for heads in range(tosses + 1)])


def lattice_chance(steps: int, x: int, y: int) -> float:
    """The share of the 4ⁿ paths on the square lattice that end on (x, y)."""
    if (steps + x + y) % 2 or abs(x) + abs(y) > steps:
        return 0.0
    paths = comb(steps, (steps + x + y) // 2) * comb(steps, (steps + x - y) // 2)
    return float(paths / 4**steps)


def lattice_distance(steps: int, power: int) -> float:
    """The mean of a power of the distance. The two diagonals are independent ±1 walks."""
    squares, chances = np.arange(-steps, steps + 1, 2) ** 2, _coins(steps)
    return float(chances @ (np.add.outer(squares, squares) / 2) ** (power / 2) @ chances)


def lattice_axis(steps: int) -> Density:
    """The law of x alone. A step of −1, 0, 0 or 1 is two tosses of half a site each."""
    chances = _coins(steps)
    return Density(np.arange(-steps, steps + 1.0), np.convolve(chances, chances))


def pearson_within(steps: int, radius: float) -> float:
    """Kluyver's r ∫ J₁(rk) J₀(k)ⁿ dk: the chance to end within r, for n of ten or more."""
    k = np.linspace(0, 40, 8001)
    return float(radius * np.trapezoid(j1(radius * k) * j0(k) ** steps, k))
