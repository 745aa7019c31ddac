"""Whether a sampler of a user's model reads the data that bear on its parameters."""

from collections.abc import Callable, Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.posterior.features import Warp
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, flat, same, take

_MOSTLY = 0.75  # of runs, which other data must change before one entry's effect can be missed
_RELEVANT = 0.1  # a correlation of six standard errors in the model's simulations


def ignored_data(runs: Runs, run: Callable[[Batch, Batch, int], Batch], size: int) -> str | None:
    """Swap informative entries for other data sets', and see if one seed's draws stay the same."""
    (theta, data), (_, other) = runs.draw(size), runs.draw(size)
    seed = runs.trial.seed(size)
    usual = run(theta, data, seed)
    if same(usual, theta) or not any(array.dtype.kind == "f" for array in usual.values()):
        return None  # integers may well survive a small change in their odds
    heeded = np.mean(np.any(flat(run(theta, other, seed)) != flat(usual), axis=1))
    if 0 < heeded < _MOSTLY:
        return None  # as do small Metropolis steps, which the data seldom reject
    for name, entries in _informative_parts(runs):
        changed = take(data, slice(None))
        changed[name][entries] = other[name][entries]
        if not same(changed, data) and same(run(theta, changed, seed), usual):
            return "data-ignored"
    return None


def _informative_parts(runs: Runs) -> Iterator[tuple[str, tuple[slice | int, ...]]]:
    """The first and the last entry of each array, where a slice goes wrong, if they are telling."""
    theta, data = runs.simulated
    parameters = _scores(runs.elements(theta))
    for name, array in data.items():
        for end in (0, -1):
            entries: tuple[slice | int, ...] = (slice(None), *(end for _ in array.shape[1:]))
            correlations = parameters.T @ _scores(flat({name: array[entries]})) / len(array)
            if np.nanmax(np.abs(correlations)) > _RELEVANT:
                yield name, entries


def _scores(columns: Array) -> Array:
    """Each column and its size, standardised."""
    warped = Warp(columns)(columns)
    both = np.hstack([warped, np.abs(warped)])
    return np.asarray((both - both.mean(axis=0)) / both.std(axis=0))
