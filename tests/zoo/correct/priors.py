"""Samplers that lean on a target's prior or its bounds."""

import numpy as np

from samplerspec import Draws, sampler
from samplerspec_reference.metropolis import accept


@sampler("mcmc", max_dim=8)
def crank_nicolson(target, x, *, steps, seed, step_size):
    """Its proposal keeps the prior, so it accepts on the likelihood alone."""
    rng, mean = np.random.default_rng(seed), target.prior.mean
    angle = np.arctan(step_size)
    for _ in range(steps):
        fresh = target.prior.draw(rng, len(x)) - mean
        y = mean + np.cos(angle) * (x - mean) + np.sin(angle) * fresh
        x = accept(rng, x, y, target.log_likelihood(y) - target.log_likelihood(x))
    return x


@sampler("driver", max_dim=2, bounds=True)
def resampled_from_the_prior(target, *, chains, draws, seed):
    """Its draws repeat and come in order, and its runs have a bias of their own."""
    rng = np.random.default_rng(seed)
    x = target.prior.draw(rng, chains * 3 * draws).reshape(chains, 3 * draws, -1)
    log_weights = target.log_likelihood(x)
    total = np.logaddexp.reduce(log_weights, axis=1)
    counts = rng.multinomial(draws, np.exp(log_weights - total[:, None]) * (1 - 1e-12))
    kept = x.reshape(-1, target.dim).repeat(counts.ravel(), axis=0).reshape(chains, draws, -1)
    return Draws(kept, log_evidence=total - np.log(3 * draws))
