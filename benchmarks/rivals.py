"""The tests that samplerspec is measured against, written from their published descriptions.

The two-sample and rank tests are Algorithms 1 and 2 of Gandy and Scott, "Unit testing for MCMC and
other Monte Carlo methods". Each test spends about `work` chain-steps and returns a signed score,
which is standard normal for a correct sampler. Each looks at one statistic, for a shift in its
mean: that is sharper against these faults than an omnibus test of the whole distribution.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from samplerspec import Sampler
from samplerspec.arrays import Array
from samplerspec.targets.product import Product

BATCH = 2**14  # numbers a call, which keeps a sampler's arrays in cache
FEWEST_BATCHES = 32
BATCH_LENGTH = 1000  # states, against which the start's effect on a batch mean is slight


@dataclass(frozen=True)
class Setup:
    """Everything that a rival may tune."""

    target: Product
    step_size: float
    steps: int = 1  # between two states that are looked at
    moment: int = 2
    states: int = 2  # among which the rank test ranks

    def advance(self, sampler: Sampler, x: Array, rng: np.random.Generator) -> Array:
        given = {"steps": self.steps, "step_size": self.step_size, "seed": rng.integers(1, 2**31)}
        given |= {"leapfrog_steps": 3, "mass": 1.0, "kT": 1.0, "friction": 1.0}
        return np.asarray(sampler(self.target, x, **{k: given[k] for k in sampler.parameters}))

    def statistic(self, x: Array) -> Array:
        """Each chain's first or second moment about the centre, pooled over its coordinates."""
        u = x - self.target.centre
        total = np.einsum("ij,ij->i", u, u) if self.moment == 2 else np.einsum("ij->i", u)
        return np.asarray(total / (self.target.dim * self.target.scale**self.moment))

    def starts(self, chains: float, rng: np.random.Generator) -> Iterator[Array]:
        """Exact draws, a call's worth at a time."""
        count, most = max(round(chains), 2), max(BATCH // self.target.dim, 1)
        return (self.target.draw(rng, min(most, count - n)) for n in range(0, count, most))


Rival = Callable[[Sampler, Setup, float, int], float]


def two_sample(sampler: Sampler, setup: Setup, work: float, seed: int) -> float:
    """Exact draws that the kernel has moved, against as many that it has not."""
    rng, chains = np.random.default_rng(seed), work / setup.steps
    moved = np.concatenate(
        [setup.statistic(setup.advance(sampler, x, rng)) for x in setup.starts(chains, rng)]
    )
    control = np.concatenate([setup.statistic(x) for x in setup.starts(chains, rng)])
    error = np.sqrt((moved.var(ddof=1) + control.var(ddof=1)) / len(moved))
    return _normal_score((moved.mean() - control.mean()) / error, 2 * len(moved) - 2)


def rank(sampler: Sampler, setup: Setup, work: float, seed: int) -> float:
    """An exact draw, at a random place in a reversible chain, has a uniform rank in that chain."""
    rng, others = np.random.default_rng(seed), setup.states - 1

    def ranks(start: Array) -> Array:
        place, own = rng.integers(setup.states, size=len(start)), setup.statistic(start)
        x, below, ties = start, np.zeros(len(start)), np.zeros(len(start))
        for n in range(others):
            # The first `place` states are the chain's past. Its future sets out from the draw too.
            x = setup.advance(sampler, np.where((place == n)[:, None], start, x), rng)
            seen = setup.statistic(x)
            below, ties = below + (seen < own), ties + (seen == own)
        return np.asarray(below + np.floor(rng.random(len(start)) * (ties + 1)))

    found = np.concatenate([ranks(x) for x in setup.starts(work / setup.steps / others, rng)])
    return float((others / 2 - found.mean()) / np.sqrt((setup.states**2 - 1) / 12 / len(found)))


def batch_means(sampler: Sampler, setup: Setup, work: float, seed: int) -> Array:
    """The statistic's time average over each stretch of a long run.

    The stretches run side by side, each from an exact draw. That spares the long chain its burn-in,
    the correlation between its batches, and a Python loop over single states.
    """
    rng, states = np.random.default_rng(seed), work / setup.steps
    batches = max(round(states / BATCH_LENGTH), FEWEST_BATCHES)
    length = max(round(states / batches), 1)

    def average(x: Array) -> Array:
        total = np.zeros(len(x))
        for _ in range(length):
            x = setup.advance(sampler, x, rng)
            total += setup.statistic(x)
        return total / length

    return np.concatenate([average(x) for x in setup.starts(batches, rng)])


def standard_error(means: Array) -> float:
    return float(means.std(ddof=1) / np.sqrt(len(means)))


def long_chain(sampler: Sampler, setup: Setup, work: float, seed: int) -> float:
    """A time average on an isotropic Gaussian against its true value, by a batch-means error."""
    means = batch_means(sampler, setup, work, seed)
    truth = {1: 0.0, 2: 1.0}[setup.moment]
    return _normal_score((means.mean() - truth) / standard_error(means), len(means) - 1)


def _normal_score(t: float, freedom: int) -> float:
    """The normal deviate that is as rare as Student's `t`."""
    return float(-np.sign(t) * ndtri(max(stdtr(freedom, -abs(t)), 1e-300)))
