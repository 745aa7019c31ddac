"""Ensemble kernels, in which each half of a group moves with the help of the other."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.faults.ensemble import by_halves, partners


def difference(rng, walkers, others):
    a, b = partners(rng, others, 2)
    return walkers + 2.38 / np.sqrt(2 * a.shape[-1]) * (a - b) + rng.normal(0, 1e-5, a.shape), 0.0


@sampler("mcmc", group_size=12)
def stretch_move(target, x, *, steps, seed):
    return by_halves(target, x, steps=steps, seed=seed)


@sampler("mcmc", group_size=16, batched=False)
def one_group_stretch_move(target, x, *, steps, seed):
    return by_halves(target, x[None], steps=steps, seed=seed)[0]


@sampler("mcmc", group_size=16)
def differential_evolution(target, x, *, steps, seed):
    return by_halves(target, x, steps=steps, seed=seed, propose=difference)
