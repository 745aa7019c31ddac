"""Samplers that use a target's bounds, or its prior and likelihood."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from samplerspec import Draws, sampler
from samplerspec_reference.metropolis import accept, mala
from samplerspec_reference.types import Array


def reflected(y: Array, low: Array, high: Array) -> Array:
    """Mirrored in the walls until it is between them."""
    while np.any((y < low) | (y > high)):
        y = np.where(y < low, 2 * low - y, np.where(y > high, 2 * high - y, y))
    return y


@sampler("mcmc", bounds=True, reversible=True)
def reflecting_walk(target: Any, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Propose y = x + h z, mirrored in the walls. That is symmetric, so accept on U(x) − U(y)."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = reflected(x + step_size * rng.standard_normal(x.shape), *target.bounds)
        x = accept(rng, x, y, target.energy(x) - target.energy(y))
    return x


@dataclass(frozen=True)
class Annealed:
    """The prior times the likelihood to the power β."""

    target: Any
    beta: float

    def energy(self, x: Array) -> Array:
        prior = -self.target.prior.log_density(x)
        return np.asarray((1 - self.beta) * prior + self.beta * self.target.energy(x))

    def grad(self, x: Array) -> Array:
        prior = (x - self.target.prior.mean) / self.target.prior.sd**2
        return np.asarray((1 - self.beta) * prior + self.beta * self.target.grad(x))


@sampler("driver", max_dim=3)
def annealed_importance(target: Any, *, chains: int, draws: int, seed: int) -> Draws:
    """From the prior, raise β by stages: each adds Δβ ln L to ln w, and then moves. Z = E[w]."""
    rng = np.random.default_rng(seed)
    x, log_weights = target.prior.draw(rng, chains * draws), np.zeros(chains * draws)
    for before, beta in pairwise(np.linspace(0, 1, 9) ** 2):
        log_weights += (beta - before) * target.log_likelihood(x)
        x = mala(Annealed(target, beta), x, steps=1, seed=rng, step_size=0.6)
    by_run = log_weights.reshape(chains, draws)
    log_evidence = np.logaddexp.reduce(by_run, axis=1) - np.log(draws)
    return Draws(x.reshape(chains, draws, -1), by_run, log_evidence)
