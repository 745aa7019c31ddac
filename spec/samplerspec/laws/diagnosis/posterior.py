"""Whether a sampler of a user's model reads the data that bear on its parameters."""

from collections.abc import Callable, Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.posterior.features import Warp
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, flat, same, take

_DATA_SETS = 16  # so that a discrete entry differs in some, and a rejection hides it in few
_RELEVANT = 0.1  # a correlation of six standard errors in the model's simulations


def ignored_data(runs: Runs, run: Callable[[Batch, Batch, int], Batch]) -> str | None:
    """Swap informative entries for other data sets', and see if one seed's draws stay the same."""
    (theta, data), (_, other) = runs.draw(_DATA_SETS), runs.draw(_DATA_SETS)
    seed = runs.trial.seed(_DATA_SETS)
    usual = run(theta, data, seed)
    if same(usual, theta) or not any(array.dtype.kind == "f" for array in usual.values()):
        return None  # integers may well survive a small change in their odds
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
