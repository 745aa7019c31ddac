"""One long call on few chains, for faults that set in late."""

from collections.abc import Callable, Iterator

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, variance

_SLOW_STEPS = 3000  # the most for a slow adapter that needs many chains


def long_call(
    trial: Trial, scores: Callable[[int, int], Array], steps: int, dim: int, allowance: float = 0.0
) -> Stream:
    """Batches that hold `scores(steps, chains)`, rows of `dim` numbers, to a variance of 1."""
    # Each count of numbers mostly decides its margin in one call.
    numbers, margin = (256, 0.75) if trial.slow else (1536, 0.25)
    if trial.slow and dim < numbers / 2:
        steps = min(steps, _SLOW_STEPS)

    def experiment(chains: int) -> Iterator[Observation]:
        key = f"the relative variance after {steps:,} steps"
        yield variance(key, scores(steps, chains), 1.0, allowance + margin, allowance)

    first = -(-numbers // dim)
    return trial.repeat(experiment, dim, first=first, budget=16 * max(first, trial.group))
