"""A learned Hamiltonian: the network gives one number, and the motion is its turned gradient."""

from dataclasses import dataclass

import numpy as np

from samplerspec_reference.hamilton import phase_velocity
from samplerspec_reference.types import Array


@dataclass(frozen=True)
class Network:
    """H = outer·tanh(state·inner + bias)."""

    inner: Array
    bias: Array
    outer: Array

    def __call__(self, state: Array) -> Array:
        return np.asarray(np.tanh(state @ self.inner + self.bias) @ self.outer)

    def fitted(self, states: Array, velocities: Array) -> "Network":
        """The outer weights whose phase velocity is nearest to the observed one."""
        units = [Network(self.inner, self.bias, only) for only in np.eye(len(self.outer))]
        design = np.column_stack([phase_velocity(unit, states).ravel() for unit in units])
        outer = np.linalg.lstsq(design, velocities.ravel(), rcond=1e-5)[0]
        return Network(self.inner, self.bias, outer)


def random_network(rng: np.random.Generator, degrees: int, width: int) -> Network:
    bias, outer = rng.normal(0, 0.6, (2, width))
    return Network(rng.normal(0, 0.4, (2 * degrees, width)), bias, outer)
