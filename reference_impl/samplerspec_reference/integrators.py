"""Integrators of Hamilton's equations, dq = p/m dt and dp = −∇U dt."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.ode import solve
from samplerspec_reference.types import Array, Target


@sampler("integrator", scheme="euler", order=1)
def euler(
    target: Target, q: Array, p: Array, *, steps: int, step_size: float, mass: float = 1.0
) -> tuple[Array, Array]:
    """q′ = q + h p/m and p′ = p − h ∇U(q), both from the old state."""
    for _ in range(steps):
        q, p = q + step_size * p / mass, p - step_size * target.grad(q)
    return q, p


@sampler("integrator", scheme="symplectic-euler", order=1, symplectic=True)
def symplectic_euler(
    target: Target, q: Array, p: Array, *, steps: int, step_size: float, mass: float = 1.0
) -> tuple[Array, Array]:
    """p′ = p − h ∇U(q), then q′ = q + h p′/m."""
    for _ in range(steps):
        p = p - step_size * target.grad(q)
        q = q + step_size * p / mass
    return q, p


@sampler("integrator", scheme="leapfrog", order=2, symplectic=True, reversible=True)
def leapfrog(
    target: Target, q: Array, p: Array, *, steps: int, step_size: float, mass: float = 1.0
) -> tuple[Array, Array]:
    """Half a kick, a drift, half a kick."""
    for _ in range(steps):
        p = p - step_size / 2 * target.grad(q)
        q = q + step_size * p / mass
        p = p - step_size / 2 * target.grad(q)
    return q, p


@sampler("integrator", order=4)
def runge_kutta(
    target: Target, q: Array, p: Array, *, steps: int, step_size: float, mass: float = 1.0
) -> tuple[Array, Array]:
    """Far more accurate than leapfrog over a short time, but it keeps nothing exactly."""

    def velocity(state: Array, _: float) -> Array:
        return np.array([state[1] / mass, -target.grad(state[0])])

    q, p = solve(velocity, np.array([q, p]), steps * step_size, steps)
    return q, p
