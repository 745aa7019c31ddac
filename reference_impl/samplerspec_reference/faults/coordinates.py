"""Targets seen in other coordinates or units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samplerspec_reference.types import Array, Target


@dataclass(frozen=True)
class Transformed:
    """A target in the coordinates u of x = centre + u @ axes."""

    target: Target
    centre: Array | float
    axes: Array

    def place(self, u: Array) -> Array:
        return np.asarray(self.centre + u @ self.axes)

    def energy(self, u: Array) -> Array:
        return self.target.energy(self.place(u))

    def grad(self, u: Array) -> Array:
        return np.asarray(self.target.grad(self.place(u)) @ self.axes.T)


@dataclass(frozen=True)
class Scaled:
    """A target with its energy in another unit."""

    target: Target
    factor: float

    def energy(self, x: Array) -> Array:
        return self.factor * self.target.energy(x)

    def grad(self, x: Array) -> Array:
        return self.factor * self.target.grad(x)


def standardised(target: Any) -> Transformed:
    """The target in coordinates where its mode is at 0, with unit curvature."""
    from scipy.optimize import minimize  # slow to import, and only drivers need it

    mode = minimize(target.energy, np.zeros(target.dim), jac=target.grad).x
    nudge = 1e-5 * np.eye(target.dim)
    hessian = (target.grad(mode + nudge) - target.grad(mode - nudge)) / 2e-5
    return Transformed(target, mode, np.linalg.inv(np.linalg.cholesky(hessian)))
