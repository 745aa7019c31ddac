"""What the kinds on a user's model have in common."""

from collections.abc import Callable, Iterable

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import at_most, equal
from samplerspec.laws.causes import CAUSES
from samplerspec.measure.posterior.comparison import Comparison
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, flat

CAUSES["posterior-shifted"] = (
    "it samples a shifted posterior; compare its prior, its likelihood and any Jacobian with the "
    "model's, such as a shape or a count that is off by one, or a rate taken for a scale"
)
CAUSES["posterior-too-narrow"] = (
    "it is overconfident; look for data counted twice, a variance taken for a standard deviation, "
    "an estimate plugged in for a parameter, or an approximation"
)
CAUSES["posterior-too-wide"] = (
    "it is underconfident; look for data that are left out or tempered, or a variance taken for a "
    "standard deviation"
)
CAUSES["posterior-dependence"] = (
    "the parameters depend on each other wrongly; look for an update from stale values, "
    "a factorised approximation, or draws that are shuffled apart"
)
CAUSES["data-ignored"] = (
    "data that bear on the parameters have no effect; pass all of them on, and check each slice"
)

FEW_ROWS = 11  # for a first call: a prime, unlikely to be the length of another axis
_LEAST_MOVES = 32  # so many random moves are not all repeated by chance


def expect_answer(runs: Runs, returned: Batch) -> None:
    """Record whether a call came back finite, and say what is not judged."""
    lost = np.count_nonzero(~np.isfinite(flat(returned)))
    runs.trial.expect(equal("the count of non-finite numbers returned", lost, 0))
    if constant := np.count_nonzero(~runs.free):
        runs.trial.notes.append(
            f"{constant} element(s) never vary in the prior, and are not judged"
        )


def expect_own_noise(trial: Trial, ever_longer: Iterable[Callable[[], Array]]) -> None:
    """Each run takes a new seed, and gives the moves on data sets that come in twins.

    Integers may agree by chance in one run, so a repeat counts only if no longer run breaks it.
    """
    seeds = twins = False
    for moves in ever_longer:
        first, second = moves(), moves()
        if np.count_nonzero(first) >= _LEAST_MOVES:
            seeds, twins = np.array_equal(first, second), np.array_equal(first[::2], first[1::2])
            if not (seeds or twins):
                break
    if seeds or twins:
        trial.cause = trial.cause or ("seed-ignored" if seeds else "shared-noise")
    trial.expect(
        at_most("the count of runs that another seed repeats", seeds, 0).saying(
            "two seeds give the same draws"
        ),
        at_most("the count of runs that another chain repeats", twins, 0).saying(
            "two chains on the same data give the same draws"
        ),
    )


def state_bias(trial: Trial, comparison: Comparison, how: str = "") -> None:
    """Give a pass its bound."""
    if trial.ledger.verdict == "pass":
        trial.bias = comparison.widest_bias()
        trial.notes.append(f"each parameter's bias is within ±{trial.bias:.2g} posterior sd{how}")
