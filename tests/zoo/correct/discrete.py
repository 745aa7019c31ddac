"""Kernels on integer states."""

import numpy as np

from samplerspec import sampler


def metropolis(target, rng, x, y):
    moves = np.log(rng.random(len(x))) < target.energy(x) - target.energy(y)
    return np.where(moves[:, None], y, x), moves


def shifted(target, x, site, by):
    y, rows = x.copy(), np.arange(len(x))
    y[rows, site] = (y[rows, site] + by) % target.levels
    return y


@sampler("discrete")
def typewriter(target, x, *, steps, seed):
    """One site a step, in order, and never to the same level: periodic where the energy is flat."""
    rng = np.random.default_rng(seed)
    for step in range(steps):
        by = rng.integers(1, target.levels, len(x))
        x, _ = metropolis(target, rng, x, shifted(target, x, step % target.dim, by))
    return x


@sampler("discrete")
def lazy_shared_site(target, x, *, steps, seed):
    """All chains visit the same random site, and mostly none at all."""
    rng = np.random.default_rng(seed)
    for _ in range(rng.binomial(steps, 0.2)):
        by = rng.integers(1, target.levels, len(x))
        x, _ = metropolis(target, rng, x, shifted(target, x, rng.integers(target.dim), by))
    return x


@sampler("discrete")
def lifted_levels(target, x, *, steps, seed):
    """Each site keeps going one way until it is rejected, which is not reversible."""
    rng = np.random.default_rng(seed)
    direction = rng.choice([-1, 1], x.shape)
    for _ in range(steps):
        for site, axis in enumerate(np.eye(target.dim, dtype=int)):
            x, moved = metropolis(target, rng, x, x + direction * axis)
            direction[~moved, site] *= -1
    return x


@sampler("discrete", max_dim=6)
def informed_bits(target, x, *, steps, seed):
    """Zanella's locally balanced flips, in floating point. It declines more than two levels."""
    if target.levels > 2:
        raise ValueError("bits only")
    rng, flips = np.random.default_rng(seed), np.eye(target.dim, dtype=int)

    def weights(x):
        return np.exp((target.energy(x) - target.energy(x ^ flips[:, None])) / 2)

    for _ in range(steps):
        here = weights(x)
        y = x ^ flips[np.argmax(here / rng.exponential(size=here.shape), axis=0)]
        moves = rng.random(len(x)) < here.sum(axis=0) / weights(y).sum(axis=0)
        x = np.where(moves[:, None], y, x)
    return x.astype(np.float32)
