"""Hamilton's equations for any energy. A state holds all positions, then all momenta."""

from collections.abc import Callable

import numpy as np

from samplerspec_reference.ode import solve
from samplerspec_reference.types import Array

Scalar = Callable[[Array], Array]
"""One number for each state of a batch."""


def gradient(function: Scalar, state: Array, nudge: float = 1e-5) -> Array:
    """By central differences, so that no derivative is ever written by hand."""
    centre, nudges = state[..., None, :], nudge * np.eye(state.shape[-1])
    return np.asarray((function(centre + nudges) - function(centre - nudges)) / (2 * nudge))


def phase_velocity(hamiltonian: Scalar, state: Array, friction: float = 0.0) -> Array:
    """dq/dt = ∂H/∂p and dp/dt = −∂H/∂q − friction·p."""
    slope, n = gradient(hamiltonian, state), state.shape[-1] // 2
    return np.concatenate([slope[..., n:], -slope[..., :n] - friction * state[..., n:]], axis=-1)


def follow(
    hamiltonian: Scalar, state: Array, time: float, steps: int, friction: float = 0.0
) -> Array:
    return solve(lambda x, _: phase_velocity(hamiltonian, x, friction), state, time, steps)


def legendre(lagrangian: Scalar) -> Scalar:
    """H(q, p) = p·v − L(q, v), at the v that Newton's method finds to make it largest."""

    def hamiltonian(state: Array) -> Array:
        q, p = np.split(state, 2, axis=-1)
        n = q.shape[-1]

        def momentum(v: Array) -> Array:
            return gradient(lagrangian, np.concatenate([q, v], axis=-1))[..., n:]

        v = p
        for _ in range(7):
            held = momentum(v)
            inertia = (
                np.stack([momentum(v + nudge) - held for nudge in 1e-3 * np.eye(n)], -1) / 1e-3
            )
            v = v + np.linalg.solve(inertia, (p - held)[..., None])[..., 0]
        return np.asarray(np.sum(p * v, axis=-1) - lagrangian(np.concatenate([q, v], axis=-1)))

    return hamiltonian


def pendulum(mass: float = 1.0, length: float = 1.0, gravity: float = 1.0) -> Scalar:
    """H = p²/(2 m l²) − m g l cos θ."""
    inertia, weight = mass * length**2, mass * gravity * length
    return lambda state: state[..., 1] ** 2 / (2 * inertia) - weight * np.cos(state[..., 0])


def free_polar(mass: float) -> Scalar:
    """H = (p_r² + p_θ²/r²)/2m: a free particle in a plane, at (r, θ, p_r, p_θ)."""
    return lambda state: (state[..., 2] ** 2 + (state[..., 3] / state[..., 0]) ** 2) / (2 * mass)
