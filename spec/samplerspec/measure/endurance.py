"""One long call on few chains, for faults that set in late."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, variance

_SLOW_STEPS = 3000  # the most for a slow adapter that needs many chains
_SHORT_CALL = 250


@dataclass(frozen=True)
class LongRun:
    """Exact draws, advanced by `steps`, should give rows of `dim` standard normal `scores`."""

    trial: Trial
    draw: Callable[[int], Array]
    advance: Callable[[Array, int], Array]
    scores: Callable[[Array], Array]
    steps: int
    dim: int
    allowance: float = 0.0

    def batches(self, in_short_calls: bool = False) -> Stream:
        trial, steps = self.trial, self.steps
        # Each count of numbers mostly decides its margin at once.
        numbers, margin = (256, 0.75) if trial.slow else (1536, 0.25)
        if trial.slow and self.dim < numbers / 2:
            steps = min(steps, _SLOW_STEPS)
        calls = [_SHORT_CALL] * (steps // _SHORT_CALL) if in_short_calls else [steps]

        def experiment(chains: int) -> Iterator[Observation]:
            states = self.draw(chains)
            for length in calls:
                states = self.advance(states, length)
            key = f"the relative variance after {steps:,} steps"
            yield variance(key, self.scores(states), 1.0, self.allowance + margin, self.allowance)

        first = -(-numbers // self.dim)
        return trial.repeat(
            experiment, self.dim, Budget(first=first, most=16 * max(first, trial.group))
        )

    def name_cause(self) -> None:
        """A fault belongs to the long call if the same steps in short calls are right."""
        trial = self.trial
        if trial.failed and trial.holds(lambda: trial.settle([self.batches(in_short_calls=True)])):
            trial.cause = "late-change"
