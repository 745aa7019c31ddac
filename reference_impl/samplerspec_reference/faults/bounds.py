"""Faults at a wall, in a kernel's proposal and in a driver's change of variables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplerspec_reference.faults.driver import drive
from samplerspec_reference.faults.twin import Twin
from samplerspec_reference.metropolis import accept
from samplerspec_reference.posteriors import reflected
from samplerspec_reference.types import Array


def walk_inside(
    target: Any,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    inward: Callable[[Array, Array, Array], Array] = reflected,
) -> Array:
    """A random walk, whose proposals `inward` brings inside the bounds."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = inward(x + step_size * rng.standard_normal(x.shape), *target.bounds)
        x = accept(rng, x, y, target.energy(x) - target.energy(y))
    return x


def mirrored_twice_as_far(y: Array, low: Array, high: Array) -> Array:
    """Only at a wall that has no other opposite it, on a half-line that runs downwards."""
    return reflected(np.where((y > high) & np.isinf(low), 3 * high - 2 * y, y), low, high)


@dataclass(frozen=True)
class Unconstrained:
    """A target in the coordinates u of x = wall ± exp(u), or of a logistic curve between walls."""

    target: Any
    jacobian: float

    @property
    def dim(self) -> int:
        return int(self.target.dim)

    def map(self, u: Array) -> tuple[Array, Array, Array]:
        """x, dx/du, and the slope of ln |dx/du|."""
        low, high = self.target.bounds
        rising, share = np.exp(u), 1 / (1 + np.exp(-u))
        walls = [np.isfinite(high - low), np.isfinite(low), np.isfinite(high)]
        return (
            np.select(walls, [low + (high - low) * share, low + rising, high - rising], u),
            np.select(walls, [(high - low) * share * (1 - share), rising, -rising], 1.0),
            np.select(walls, [1 - 2 * share, 1.0, 1.0], 0.0),
        )

    def energy(self, u: Array) -> Array:
        x, slope, _ = self.map(u)
        return np.asarray(self.target.energy(x) - self.jacobian * np.log(abs(slope)).sum(axis=-1))

    def grad(self, u: Array) -> Array:
        x, slope, bend = self.map(u)
        return np.asarray(self.target.grad(x) * slope - self.jacobian * bend)


def drive_inside(target: Any, *, chains: int, draws: int, seed: int, jacobian: float = 1) -> Array:
    if np.isinf(target.bounds).all():
        return drive(target, chains=chains, draws=draws, seed=seed)
    free = Unconstrained(target, jacobian)
    return free.map(drive(free, chains=chains, draws=draws, seed=seed))[0]


kernel = Twin("mcmc", "walk_inside", walk_inside, bounds=True, max_dim=16)
driver = Twin("driver", "drive_inside", drive_inside, bounds=True, max_dim=2)

FAULTS = [
    kernel.fault(
        "clips",
        "bounds-mishandled",
        "accept-rule",
        inward=lambda y, a, b: y.clip(a + 1e-9, b - 1e-9),
    ),
    kernel.fault("upper_wall_too_springy", "bounds-mishandled", inward=mirrored_twice_as_far),
    driver.fault("jacobian_halved", "bounds-mishandled", jacobian=0.5),
]
