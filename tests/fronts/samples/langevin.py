"""One correct adapter, and one with the classic mistake."""

import numpy as np

import samplerspec


def walk(target, x, steps, seed, step_size, noise):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        x = x - step_size * target.grad(x) + noise * rng.standard_normal(x.shape)
    return x


@samplerspec.sampler("overdamped")
def cold(target, x, *, steps, seed, step_size, kT):
    return walk(target, x, steps, seed, step_size, noise=step_size)


@samplerspec.sampler("overdamped")
def good(target, x, *, steps, seed, step_size, kT):
    return walk(target, x, steps, seed, step_size, noise=np.sqrt(2 * kT * step_size))
