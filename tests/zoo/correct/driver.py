"""Top-level calls, which find their own starts and scales."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.faults.driver import drive
from samplerspec_reference.metropolis import random_walk
from zoo.correct.mcmc import slice_sampler


@sampler("driver")
def hmc_driver(target, *, chains, draws, seed):
    """Successive draws are anticorrelated on a Gaussian."""
    return drive(target, chains=chains, draws=draws, seed=seed)


@sampler("driver", max_dim=8)
def random_walk_driver(target, *, chains, draws, seed):
    """Successive draws are strongly correlated, and often equal."""

    def move(whitened, u, rng):
        return random_walk(whitened, u, steps=1, seed=rng, step_size=2.4 / target.dim**0.5)

    return drive(target, chains=chains, draws=draws, seed=seed, move=move, warmup=300 * target.dim)


@sampler("driver", max_dim=8, dtype="float32")
def slice_driver(target, *, chains, draws, seed):
    def move(target, u, rng):
        return slice_sampler(target, u, steps=1, seed=rng, step_size=2.0)

    warmup = 100 * target.dim
    return np.float32(
        drive(target, chains=chains, draws=draws, seed=seed, move=move, warmup=warmup)
    )
