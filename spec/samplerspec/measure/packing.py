"""Many systems of one degree of freedom, run as the coordinates of a separable target."""

from math import ceil
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.seeds import later_seed
from samplerspec.targets.product import Product

_BATCH = 2**13  # numbers in every call of a batched adapter, so that JAX compiles for one shape
_WARMUP_BATCH = 2**10  # the same where a warm-up makes every call long, and so padding dear


def run_packed(
    trial: Trial, target: Product, states: Array, seed: int = 0, padded: bool = True, **given: Any
) -> Array:
    """Advance states of shape (x or q and p, numbers), with the `given` parameters.

    A `seed` that runs are to share comes from `trial.seed(numbers)`. A run of so many steps that
    padding would cost more than compiling for a new shape should not be `padded`.
    """
    size = numbers = states.shape[1]
    if padded and not trial.slow:
        size = _WARMUP_BATCH if trial.traits.warmup else _BATCH
    chains, seed = ceil(size / target.dim), seed or trial.seed(numbers)
    shape = ceil(numbers / (chains * target.dim)), chains, target.dim
    calls = np.stack([np.resize(row, shape) for row in states], axis=1, dtype=float)
    for index, starts in enumerate(calls):
        calls[index] = trial.run(target, *starts, seed=later_seed(seed, index * chains), **given)
    return calls.swapaxes(0, 1).reshape(len(states), -1)[:, :numbers]


def at_rest(trial: Trial, numbers: int) -> Array:
    """The states of that many systems that stand still at the origin."""
    return np.zeros((len(trial.sampler.kind.states), numbers))
