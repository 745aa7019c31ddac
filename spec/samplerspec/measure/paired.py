"""Runs that share a seed share their noise, so their difference shows the force alone.

These instruments need only a function that advances states from a seed.
"""

from collections.abc import Callable

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array

Advance = Callable[[Array, int], Array]
"""Where states end, given a seed. Their first axis holds x alone, or q and p."""

_BY_CHANCE = 1e-6  # how often independent chains are taken to share something
_SAME = 1e-10  # far below a step's noise, and above the rounding of sums taken in another order


def replays(advance: Advance, start: Array, seed: int) -> bool:
    """Whether one seed gives one result, which not every library promises."""
    return np.allclose(advance(start, seed), advance(start, seed), atol=_SAME, equal_nan=True)


def push(forced: Advance, free: Advance, start: Array, seed: int) -> Array:
    """How far a force moves each state, beyond where the noise takes it without that force."""
    return np.asarray(forced(start, seed) - free(start, seed))


def response(advance: Advance, nudges: Array, seed: int) -> Array:
    """A[i, j, ...]: how far state i ends from rest, for each unit by which state j starts off it.

    `nudges` has the shape of the states, and says how far to either side of rest each one starts.
    """
    columns = []
    for j, nudge in enumerate(nudges):
        start = np.zeros(nudges.shape)
        start[j] = nudge
        columns.append((advance(start, seed) - advance(-start, seed)) / (2 * nudge))
    return np.stack(columns, axis=1)


def move_together(calls: Array, least: float) -> bool:
    """Whether the numbers of a call, which are a row of `calls`, share some randomness.

    The rows' means then differ by more than their own scatter explains, by Fisher's F test.
    Means that lie within `least` of one another count as the same.
    """
    count, numbers = calls.shape
    means = calls.mean(axis=1)
    ratio = numbers * means.var(ddof=1) / calls.var(axis=1, ddof=1).mean()
    chance = scipy.special.fdtrc(count - 1, count * (numbers - 1), ratio)
    return bool(np.ptp(means) > least and chance < _BY_CHANCE)
