"""Critically damped Langevin diffusion: a forward process whose noise enters the velocity only."""

import numpy as np

from samplerspec_reference.types import Array


def forward(
    x: Array, v: Array, *, steps: int, seed: int, step_size: float, friction: float
) -> tuple[Array, Array]:
    """Euler steps of dx = v/M dt and dv = −(x + Γ v/M) dt + √(2Γ) dB, with the mass M = Γ²/4."""
    rng = np.random.default_rng(seed)
    mass = friction**2 / 4
    noise = np.sqrt(2 * friction * step_size)
    for _ in range(steps):
        force = -x - friction * v / mass
        x = x + step_size * v / mass
        v = v + step_size * force + noise * rng.standard_normal(v.shape)
    return x, v
