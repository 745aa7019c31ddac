"""The named rules of Metropolis–Hastings, as functions of a start and its standard normals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.theory.linear import mass_matrix

Gradient = Callable[[Array], Array]


def half_square(rows: Array) -> Array:
    """|v|²/2 for each row."""
    return np.asarray(np.einsum("...i,...i->...", rows, rows) / 2)


@dataclass(frozen=True)
class Rule:
    """A scheme with its parameters. Only HMC has leapfrog steps and a mass."""

    scheme: str
    step_size: float
    leapfrog_steps: int = 1
    mass: ArrayLike = 1.0

    def propose(self, grad: Gradient, x: Array, z: Array) -> tuple[Array, Array]:
        """The proposal y, and the Hastings term ln q(x | y) − ln q(y | x)."""
        h = self.step_size
        if self.scheme == "rwm":
            return x + h * z, np.zeros(len(x))
        if self.scheme == "mala":  # which is one leapfrog step of √(2h)
            return Rule("hmc", (2 * h) ** 0.5).propose(grad, x, z)
        y, last = x, z
        for _ in range(self.leapfrog_steps):
            y, last = self.leap(grad, y, last)
        return y, half_square(z) - half_square(last)

    def leap(self, grad: Gradient, x: Array, z: Array) -> tuple[Array, Array]:
        """One leapfrog step. With the mass M = L Lᵀ, the momentum is L z."""
        z = z + self.half_kick(grad, x)
        x = x + self.step_size * z @ self._inverse_root(x)
        return x, z + self.half_kick(grad, x)

    def half_kick(self, grad: Gradient, x: Array) -> Array:
        """What half a step of the force at x adds to z."""
        return np.asarray(-self.step_size / 2 * grad(x) @ self._inverse_root(x).T)

    def _inverse_root(self, x: Array) -> Array:
        return np.linalg.inv(np.linalg.cholesky(mass_matrix(self.mass, x.shape[1])))
