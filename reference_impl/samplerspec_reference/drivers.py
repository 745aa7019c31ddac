"""A whole run, as a library's top-level call makes it: start, warm up, collect."""

from typing import Any

import numpy as np

from samplerspec import sampler
from samplerspec_reference.metropolis import hmc
from samplerspec_reference.types import Array


@sampler("driver")
def run_hmc(target: Any, *, chains: int, draws: int, seed: int, warmup: int = 200) -> Array:
    """HMC from the origin, with a step that varies so that no trajectory length resonates."""
    rng = np.random.default_rng(seed)
    path = [np.zeros((chains, target.dim))]
    for step_size in rng.uniform(0.2, 0.7, warmup + draws):
        path.append(hmc(target, path[-1], steps=1, seed=rng, step_size=step_size, leapfrog_steps=5))
    return np.stack(path[-draws:], axis=1)
