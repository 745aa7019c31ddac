"""Faults in ensemble kernels, where each half of a group moves with the help of the other."""

from collections.abc import Callable
from functools import partial

import numpy as np

from samplerspec_reference.faults.metropolis import WRONG_RULE
from samplerspec_reference.faults.twin import Twin
from samplerspec_reference.types import Array, Target

Proposal = Callable[[np.random.Generator, Array, Array], tuple[Array, Array | float]]


def partners(rng: np.random.Generator, others: Array, count: int) -> list[Array]:
    """For each walker, `count` different members of the other half."""
    groups, size, _ = others.shape
    order = rng.random((groups, size, size)).argsort(-1)
    return [others[np.arange(groups)[:, None], order[..., k]] for k in range(count)]


def stretch(
    rng: np.random.Generator,
    walkers: Array,
    others: Array,
    exponent: Callable[[int, int], int] = lambda dim, group_size: dim - 1,
) -> tuple[Array, Array]:
    groups, size, dim = walkers.shape
    [pivot], z = partners(rng, others, 1), (1 + rng.random((groups, size))) ** 2 / 2
    return pivot + z[..., None] * (walkers - pivot), exponent(dim, 2 * size) * np.log(z)


def snooker(
    rng: np.random.Generator, walkers: Array, others: Array, power: float = 1.0
) -> tuple[Array, Array]:
    """Along the line to a pivot, by a projected difference. Distances are raised to `power`."""
    pivot, a, b = partners(rng, others, 3)

    def distance(x: Array) -> Array:
        return np.asarray(np.linalg.norm(x - pivot, axis=-1) ** power)

    line = (walkers - pivot) / distance(walkers)[..., None]
    y = walkers + 1.7 * line * (line * (a - b)).sum(-1, keepdims=True)
    return y, (walkers.shape[-1] - 1) * np.log(distance(y) / distance(walkers))


def by_halves(
    target: Target, x: Array, *, steps: int, seed: int, propose: Proposal = stretch
) -> Array:
    """`propose(rng, walkers, others)` gives proposals and their log Hastings factors."""
    rng, halves = np.random.default_rng(seed), np.split(x, 2, axis=1)
    for walkers, others in [halves, halves[::-1]] * steps:
        y, hastings = propose(rng, walkers, others)
        fall = target.energy(walkers) - target.energy(y) + hastings
        moves = np.log(rng.random(fall.shape)) < fall
        walkers[moves] = y[moves]
    return x


stretching = Twin("mcmc", "stretch", by_halves, group_size=10)
snookering = Twin("mcmc", "snooker", partial(by_halves, propose=snooker), group_size=12)

FAULTS = [
    # PINTS
    stretching.fault(
        "walkers_for_dimension",
        *WRONG_RULE,
        propose=partial(stretch, exponent=lambda dim, group_size: group_size - 1),
    ),
    stretching.fault(
        "exponent_one_over",
        *WRONG_RULE,
        propose=partial(stretch, exponent=lambda dim, group_size: dim),
    ),
    # emcee's DESnookerMove
    snookering.fault("root_of_distance", *WRONG_RULE, propose=partial(snooker, power=0.5)),
]
