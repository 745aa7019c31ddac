"""Dynamics whose bias vanishes with the step."""

import numpy as np

from samplerspec import sampler


@sampler("unadjusted", order=1)
def sghmc_from_rest(target, x, *, steps, seed, step_size):
    """Its velocity starts at zero in every call, so that chains first fall inwards."""
    rng, v = np.random.default_rng(seed), 0.0
    for _ in range(steps):
        x = x + step_size * v
        v = v - step_size * (target.grad(x) + v) + rng.normal(0, (2 * step_size) ** 0.5, x.shape)
    return x


@sampler("unadjusted", warmup=20)
def frozen_rmsprop(target, x, *, steps, seed, step_size):
    """Each chain learns a preconditioner of its own in the warm-up, and then keeps it."""
    rng, squares = np.random.default_rng(seed), 1.0
    for step in range(steps):
        slope = target.grad(x)
        if step < 20:
            squares = 0.9 * squares + 0.1 * slope**2
            h = step_size / (0.5 + np.sqrt(squares))
        x = x - h * slope + np.sqrt(2 * h) * rng.standard_normal(x.shape)
    return x
