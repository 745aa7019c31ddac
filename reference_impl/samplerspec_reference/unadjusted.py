"""Dynamics that have no accept test, and reach exp(−U) as the step shrinks."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.types import Array, Target


def unit(v: Array) -> Array:
    return np.asarray(v / np.sqrt(np.einsum("ij,ij->i", v, v))[:, None])


def turned(u: Array, pull: Array) -> Array:
    """The unit velocity after unit time under du/dt = pull − (u·pull) u, solved exactly."""
    delta = np.sqrt(np.einsum("ij,ij->i", pull, pull))[:, None]
    e, kept = pull / delta, np.exp(-delta)
    along = np.einsum("ij,ij->i", u, e)[:, None]
    return unit(2 * kept * u + (1 - kept) * (1 + kept + along * (1 - kept)) * e)


@sampler("unadjusted", order=2, min_dim=2)
def microcanonical(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """MCLMC: dx = u dt and du = −(1 − u uᵀ) ∇U/(d − 1) dt, with |u| = 1 and noise that turns u."""
    rng, dim = np.random.default_rng(seed), x.shape[1]
    noise = np.sqrt(np.expm1(2 * step_size / dim**0.5) / dim)  # forgets u over a length of √d
    u = unit(rng.standard_normal(x.shape))
    for _ in range(steps):
        x = x + step_size / 2 * u
        u = turned(u, -step_size * target.grad(x) / (dim - 1))
        x = x + step_size / 2 * u
        u = unit(u + noise * rng.standard_normal(x.shape))
    return x
