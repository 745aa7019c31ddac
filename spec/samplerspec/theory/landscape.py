"""Overdamped motion in one dimension, dx = drift(x) dt + √(2 diffusion) dB, and where it leads."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from samplerspec.arrays import Array
from samplerspec.theory.grid import Density, Function, advance, cells, kernel


def _integral(values: Array, x: Array) -> Array:
    """From the first point to each, by the trapezoid rule."""
    return np.append(0.0, np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(x)))


@dataclass(frozen=True)
class Motion:
    """The drift at each point of an even grid, beyond whose ends nothing strays."""

    x: Array
    drift: Array
    diffusion: float

    def energy(self) -> Array:
        """In units of kT, above its least value."""
        energy = -_integral(self.drift, self.x) / self.diffusion
        return np.asarray(energy - energy.min())

    def equilibrium(self) -> Density:
        """The density at which drift and diffusion cancel."""
        return Density.of(lambda _: np.exp(-self.energy()), self.x)

    def passage_time(self, start: float, end: float) -> float:
        """The mean time until `end` is first reached: ∫ dy e^U(y) ∫ dz e^−U(z) / D, z behind y."""
        if end < start:
            mirrored = Motion(-self.x[::-1], -self.drift[::-1], self.diffusion)
            return mirrored.passage_time(-start, -end)
        energy = self.energy()
        waits = np.exp(energy) * _integral(np.exp(-energy), self.x) / self.diffusion
        before, after = np.interp([start, end], self.x, _integral(waits, self.x))
        return float(after - before)

    def spread(self, density: Density, time: float) -> Density:
        """Solve the Fokker–Planck equation, on this grid, by hops between neighbours."""
        uphill = np.diff(self.energy()) / 2
        hops = np.diag(np.exp(-uphill), 1) + np.diag(np.exp(uphill), -1)
        rates = (hops - np.diag(hops.sum(axis=1))) * self.diffusion / density.spacing**2
        count = ceil(2 * time * np.abs(rates).max())
        tick = np.eye(len(rates)) + time / count * rates
        return Density(self.x, advance(density.mass, tick, count))

    def stepped(self, step_size: float, start: tuple[float, float]) -> tuple[Density, Array]:
        """Euler–Maruyama's first step from a uniform start, and the matrix of each later one."""

        def move(x: Array) -> Array:
            return np.asarray(x + step_size * np.interp(x, self.x, self.drift))

        sd = (2 * self.diffusion * step_size) ** 0.5
        grid = cells(0, self.x[-1], 0.8 * sd)
        grid = np.append(-grid[::-1], grid)  # so that x = 0 lies between two cells
        uniform = Density.of(np.ones_like, cells(*start, sd / 2))
        return uniform.step(move, sd, grid), kernel(move, sd, grid)


@dataclass(frozen=True)
class Looks:
    """A chain that is looked at `count` times, with a transition `matrix` between looks."""

    first: Density
    matrix: Array
    count: int

    def pooled(self) -> Density:
        """The law of all the looks together."""
        masses = [self.first.mass]
        for _ in range(self.count - 1):
            masses.append(masses[-1] @ self.matrix)
        return Density(self.first.x, np.mean(masses, axis=0))

    def variance(self, function: Function) -> float:
        """Of one chain's average of `function` over the looks."""
        total = values = function(self.first.x).astype(float)
        square = values**2
        for _ in range(self.count - 1):
            later = self.matrix @ total
            total, square = values + later, values * (values + 2 * later) + self.matrix @ square
        return float(self.first.mass @ square - (self.first.mass @ total) ** 2) / self.count**2


def barrier(energy: Array) -> float:
    """The climb from a tabulated energy's first minimum to its next maximum, if there is one."""
    turns = energy[1:-1][np.diff(np.diff(energy) > 0)]
    return float(turns[1] - turns[0]) if len(turns) > 1 else 0.0
