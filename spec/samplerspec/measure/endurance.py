"""One long call on few chains, for faults that set in late."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, inf

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, Share
from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, variance

MARGIN = Share(0.25, 0.75)
SLOW_STEPS = 3000  # the most for a slow adapter that needs many chains
_NUMBERS = ByCost(1536, 256)  # which mostly decide the margin in one call
_SHORT_CALL = 250


@dataclass(frozen=True)
class LongRun:
    """Exact draws, advanced by `steps`, should give rows of `dim` standard normal `scores`."""

    draw: Callable[[int], Array]
    advance: Callable[[Array, int], Array]
    scores: Callable[[Array], Array]
    steps: int
    dim: int
    allowance: float = 0.0

    def batches(self, trial: Trial, in_short_calls: bool = False, margin: float = inf) -> Stream:
        first, steps = ceil(_NUMBERS.value(trial.cost) / self.dim), self.steps
        if trial.slow and first > 2:
            steps = min(steps, SLOW_STEPS)
        calls = [_SHORT_CALL] * (steps // _SHORT_CALL) if in_short_calls else [steps]
        tolerance = self.allowance + min(MARGIN.value(trial.cost), margin)

        def experiment(chains: int) -> Iterator[Observation]:
            states = self.draw(chains)
            for length in calls:
                states = self.advance(states, length)
            key = f"the relative variance after {steps:,} steps"
            yield variance(key, self.scores(states), 1.0, tolerance, self.allowance)

        return trial.repeat(experiment, self.dim, Budget(first, 16 * max(first, trial.group)))


def expect_lasting(trial: Trial, runs: Sequence[LongRun], advice: str = "") -> None:
    """Judge one long run or, given `advice`, versions of it at ever smaller steps.

    A fault belongs to the long call if the same steps in short calls are right.
    """
    if advice:
        trial.outlast((run.batches(trial) for run in runs), advice)
    else:
        trial.settle(run.batches(trial) for run in runs)
    if trial.failed:  # what a diagnosis finds in short runs is not late, and is cheaper to find
        trial.find_fallback_cause = partial(_late_change, trial, runs[0])


def _late_change(trial: Trial, run: LongRun) -> str | None:
    """The margin of short calls is half the long call's error, so that it cannot pass."""
    margin = (trial.ledger.error - run.allowance) / 2
    in_short_calls = run.batches(trial, in_short_calls=True, margin=margin)
    return "late-change" if trial.holds(lambda: trial.settle([in_short_calls])) else None
