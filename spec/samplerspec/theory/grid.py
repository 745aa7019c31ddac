"""One-dimensional chains x′ = move(x) + sd·z, followed as densities on an even grid.

A sum over a grid integrates a normal density to within exp(−2π² sd²/spacing²), so a spacing of
0.7 sd is exact for every purpose here, and a few hundred points are enough.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.special import sici

from samplerspec.arrays import Array
from samplerspec.targets.shapes import Shape

Function = Callable[[Array], Array]

_REACH = 6.5  # standard deviations, beyond which a step's noise is dropped


def cells(low: float, high: float, spacing: float) -> Array:
    """The centres of equal cells, none wider than `spacing`, that fill an interval."""
    edges = np.linspace(low, high, ceil((high - low) / spacing) + 1)
    return (edges[1:] + edges[:-1]) / 2


def _landings(means: Array, sd: float, grid: Array) -> tuple[Array, Array]:
    """For each mean, the grid points in reach and their chances. The ends keep what would leave."""
    spacing = grid[1] - grid[0]
    means = np.clip(means, grid[0], grid[-1])
    width = min(2 * ceil(_REACH * sd / spacing) + 1, len(grid))
    nearest = np.rint((means - grid[0]) / spacing).astype(int)
    index = np.clip(nearest - width // 2, 0, len(grid) - width)[:, None] + np.arange(width)
    chances = np.exp(-0.5 * ((grid[index] - means[:, None]) / sd) ** 2)
    return index, chances / chances.sum(axis=1, keepdims=True)


def kernel(move: Function, sd: float, grid: Array) -> Array:
    """The chance of one step from each grid point (a row) to each other (a column)."""
    matrix = np.zeros((len(grid), len(grid)))
    np.put_along_axis(matrix, *_landings(move(grid), sd, grid), axis=1)
    return matrix


@dataclass(frozen=True)
class Density:
    """The probability `mass` of each point of the even grid `x`."""

    x: Array
    mass: Array

    @classmethod
    def of(cls, weight: Function, grid: Array) -> "Density":
        """The density proportional to `weight`. Give one that jumps a fine grid of its own."""
        mass = weight(grid)
        return cls(grid, mass / mass.sum())

    @classmethod
    def boltzmann(cls, shape: Shape, grid: Array, kT: float = 1.0) -> "Density":
        """The density proportional to exp(−U/kT)."""
        return cls.of(lambda x: np.exp(-shape.energy(np, x) / kT), grid)

    @property
    def spacing(self) -> float:
        """The distance between neighbouring points."""
        return float(self.x[1] - self.x[0])

    def mean(self, function: Function) -> float:
        """The expectation of `function`."""
        return float(self.mass @ function(self.x))

    def below(self, point: float) -> float:
        """The probability left of `point`."""
        return float(self.mass @ left_of(point, self.x))

    def step(self, move: Function, sd: float, onto: Array | None = None) -> "Density":
        """One step, which may land on another grid. Loop over it for a drift that changes."""
        grid = self.x if onto is None else onto
        index, chances = _landings(move(self.x), sd, grid)
        arriving = (self.mass[:, None] * chances).ravel()
        return Density(grid, np.bincount(index.ravel(), arriving, len(grid)))

    def steps(self, move: Function, sd: float, count: int, onto: Array | None = None) -> "Density":
        """`count` equal steps, at least one."""
        first = self.step(move, sd, onto)
        return Density(first.x, advance(first.mass, kernel(move, sd, first.x), count - 1))


def left_of(point: float, grid: Array) -> Array:
    """Weights that integrate up to `point` the band-limited curve through a grid's masses."""
    return np.asarray(0.5 + sici(np.pi * (point - grid) / (grid[1] - grid[0]))[0] / np.pi)


def advance(mass: Array, matrix: Array, count: int) -> Array:
    """mass·matrix^count, squaring the matrix for as long as that is the cheaper way."""
    while count > len(matrix) // 4:
        mass = mass @ matrix if count % 2 else mass
        matrix, count = matrix @ matrix, count // 2
        matrix[np.abs(matrix) < 1e-100] = 0  # subnormal numbers would slow the next product
    for _ in range(count):
        mass = mass @ matrix
    return mass


def steps_to_leave(matrix: Array, inside: Array) -> Array:
    """The mean number of steps from each point until the chain is first not `inside`."""
    steps = np.zeros(len(matrix))
    staying = matrix[np.ix_(inside, inside)]
    steps[inside] = np.linalg.solve(np.eye(len(staying)) - staying, np.ones(len(staying)))
    return steps
