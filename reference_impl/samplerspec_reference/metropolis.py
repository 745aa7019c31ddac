"""Kernels that a Metropolis–Hastings test makes exact at any step size."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.types import Array, Target


def accept(rng: np.random.Generator, x: Array, proposal: Array, log_ratio: Array) -> Array:
    """Move with probability min(1, exp(log_ratio)). A NaN compares false, and so stays."""
    moves = np.log(rng.random(len(x))) < log_ratio
    return np.where(moves[:, None], proposal, x)


def half_square(v: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", v, v) / 2)


@sampler("mcmc", scheme="rwm", reversible=True)
def random_walk(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Propose y = x + h z, and accept on U(x) − U(y)."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = x + step_size * rng.standard_normal(x.shape)
        x = accept(rng, x, y, target.energy(x) - target.energy(y))
    return x


@sampler("mcmc", scheme="mala", reversible=True)
def mala(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Propose y = x − h ∇U + √(2h) z, and weigh z against the noise that would lead back."""
    rng = np.random.default_rng(seed)
    noise = np.sqrt(2 * step_size)
    for _ in range(steps):
        z = rng.standard_normal(x.shape)
        y = x - step_size * target.grad(x) + noise * z
        back = (x - y + step_size * target.grad(y)) / noise
        hastings = half_square(z) - half_square(back)
        x = accept(rng, x, y, target.energy(x) - target.energy(y) + hastings)
    return x


@sampler("mcmc", scheme="hmc", reversible=True)
def hmc(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    leapfrog_steps: int,
    mass: float = 1.0,
) -> Array:
    """Draw p from N(0, m), follow leapfrog, and accept on the fall of H = U + p²/2m."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        p = np.sqrt(mass) * rng.standard_normal(x.shape)
        y, r = leapfrog(target, x, p, steps=leapfrog_steps, step_size=step_size, mass=mass)
        kinetic = (half_square(p) - half_square(r)) / mass
        x = accept(rng, x, y, target.energy(x) - target.energy(y) + kinetic)
    return x
