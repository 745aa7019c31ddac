"""Ensemble kernels, in which each half of a group moves with the help of the other."""

import numpy as np

from samplerspec import sampler


def by_halves(target, x, steps, seed, propose):
    """`propose(rng, walkers, others)` gives proposals and their log Hastings factors."""
    rng = np.random.default_rng(seed)
    halves = np.split(x, 2, axis=1)
    for walkers, others in [halves, halves[::-1]] * steps:
        y, hastings = propose(rng, walkers, others)
        fall = target.energy(walkers) - target.energy(y) + hastings
        moves = np.log(rng.random(fall.shape)) < fall
        walkers[moves] = y[moves]
    return x


def stretch(rng, walkers, others):
    groups, size, dim = others.shape
    pivot = others[np.arange(groups)[:, None], rng.integers(size, size=(groups, size))]
    z = (1 + rng.random((groups, size))) ** 2 / 2
    return pivot + z[..., None] * (walkers - pivot), (dim - 1) * np.log(z)


def difference(rng, walkers, others):
    groups, size, dim = others.shape
    rows, first = np.arange(groups)[:, None], rng.integers(size, size=(groups, size))
    second = (first + rng.integers(1, size, size=first.shape)) % size
    jump = 2.38 / np.sqrt(2 * dim) * (others[rows, first] - others[rows, second])
    return walkers + jump + 1e-5 * rng.standard_normal(jump.shape), 0.0


@sampler("mcmc", group_size=12)
def stretch_move(target, x, *, steps, seed):
    return by_halves(target, x, steps, seed, stretch)


@sampler("mcmc", group_size=16, batched=False)
def one_group_stretch_move(target, x, *, steps, seed):
    return by_halves(target, x[None], steps, seed, stretch)[0]


@sampler("mcmc", group_size=16)
def differential_evolution(target, x, *, steps, seed):
    return by_halves(target, x, steps, seed, difference)
