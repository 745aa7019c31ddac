"""Normalizing flows: maps that keep account of how they change a density."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from samplerspec import sampler
from samplerspec_reference.ode import solve
from samplerspec_reference.types import Array


class Field(Protocol):
    def __call__(self, x: Array, t: float) -> Array: ...

    def divergence(self, x: Array, t: float) -> Array: ...

    def jacobian(self, x: Array, t: float) -> Array: ...


def carry(
    field: Field, trace: Callable[[Array, float], Array], x: Array, time: float, steps: int
) -> tuple[Array, Array]:
    """dx/dt = f and d(log density)/dt = −trace, solved side by side."""

    def velocity(state: Array, t: float) -> Array:
        return np.column_stack([field(state[:, :-1], t), -trace(state[:, :-1], t)])

    end = solve(velocity, np.column_stack([x, np.zeros(len(x))]), time, steps)
    return end[:, :-1], end[:, -1]


@sampler("flow", order=4)
def continuous_flow(field: Field, x: Array, *, time: float, steps: int) -> tuple[Array, Array]:
    """The trace is the field's exact divergence."""
    return carry(field, field.divergence, x, time, steps)


def random_signs(seed: int, shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(seed).choice([-1.0, 1.0], shape)


def probe_trace(jacobian: Array, probe: Array) -> Array:
    """εᵀJε, whose mean is tr J when the entries of ε are independent with unit variance."""
    return np.asarray(np.einsum("...i,...ij,...j->...", probe, jacobian, probe))


@sampler("flow", order=4)
def probed_flow(
    field: Field, x: Array, *, time: float, steps: int, seed: int
) -> tuple[Array, Array]:
    """The trace is estimated with one random probe a chain, kept for the whole path."""
    probe = random_signs(seed, x.shape)
    return carry(field, lambda y, t: probe_trace(field.jacobian(y, t), probe), x, time, steps)


def additive_coupling(kept: Array, moved: Array, shift: Callable[[Array], Array]) -> Array:
    """What one half of the coordinates becomes, shifted by any function of the other half."""
    return moved + shift(kept)
