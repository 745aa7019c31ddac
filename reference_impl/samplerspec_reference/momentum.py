"""Heavy ball: gradient descent with a velocity, of which the share μ survives each step."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.types import Array, Target


def update(
    target: Target, x: Array, v: Array, step_size: float, momentum: float, push: Array | float = 0.0
) -> tuple[Array, Array]:
    """v′ = μ v − η ∇U + push, then x′ = x + v′."""
    v = momentum * v - step_size * target.grad(x) + push
    return x + v, v


@sampler("momentum")
def heavy_ball(target: Target, x: Array, *, steps: int, step_size: float, momentum: float) -> Array:
    """From rest, and with no push."""
    v = np.zeros_like(x)
    for _ in range(steps):
        x, v = update(target, x, v, step_size, momentum)
    return x


def noisy_heavy_ball(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    momentum: float,
    noise: float,
) -> Array:
    """From rest, with the push σ z at every step."""
    rng = np.random.default_rng(seed)
    v = np.zeros_like(x)
    for _ in range(steps):
        x, v = update(target, x, v, step_size, momentum, noise * rng.standard_normal(x.shape))
    return x
