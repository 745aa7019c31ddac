"""A stranger's library, which registers by entry point."""

import numpy as np

import samplerspec


@samplerspec.sampler("momentum")
def toy_descent(target, x, *, steps, step_size, momentum):
    velocity = np.zeros_like(x)
    for _ in range(steps):
        velocity = momentum * velocity - step_size * target.grad(x)
        x = x + velocity
    return x
