"""Unadjusted Langevin dynamics, with friction ζ and a standard normal z at every step."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.types import Array, Target


@sampler("overdamped", scheme="euler-maruyama", order=1)
def euler_maruyama(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float = 1.0,
    friction: float = 1.0,
) -> Array:
    """x′ = x − h ∇U/ζ + √(2 kT h/ζ) z."""
    rng = np.random.default_rng(seed)
    noise = np.sqrt(2 * kT * step_size / friction)
    for _ in range(steps):
        x = x - step_size / friction * target.grad(x) + noise * rng.standard_normal(x.shape)
    return x


@sampler("underdamped", scheme="symplectic-euler", order=1)
def underdamped_euler(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float = 1.0,
    friction: float = 1.0,
    mass: float = 1.0,
) -> tuple[Array, Array]:
    """The chapters' rule: p′ = p − h (∇U + ζ p/m) + √(2 ζ kT h) z, then q′ = q + h p′/m."""
    rng = np.random.default_rng(seed)
    noise = np.sqrt(2 * friction * kT * step_size)
    for _ in range(steps):
        force = -target.grad(q) - friction / mass * p
        p = p + step_size * force + noise * rng.standard_normal(p.shape)
        q = q + step_size / mass * p
    return q, p


@sampler("underdamped", scheme="BAOAB", order=2)
def baoab(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float = 1.0,
    friction: float = 1.0,
    mass: float = 1.0,
) -> tuple[Array, Array]:
    """Leapfrog around p′ = c p + √((1 − c²) m kT) z, with c = exp(−ζ h/m)."""
    rng = np.random.default_rng(seed)
    kept = np.exp(-friction * step_size / mass)
    noise = np.sqrt((1 - kept**2) * mass * kT)
    for _ in range(steps):
        p = p - step_size / 2 * target.grad(q)
        q = q + step_size / 2 / mass * p
        p = kept * p + noise * rng.standard_normal(p.shape)
        q = q + step_size / 2 / mass * p
        p = p - step_size / 2 * target.grad(q)
    return q, p
