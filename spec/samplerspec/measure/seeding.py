"""Whether all of a seed counts, or only its remainder after some division."""

from collections.abc import Callable, Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, mean

Run = Callable[[int], Array]
"""Where chains end, from one set of starts and the given seed."""

# Seeds this far apart coincide if their lowest bits are lost, or if they are cut to 24 bits or to
# 7 digits. An engine that needs seeds below some hundreds of millions is left its remainder.
_GAPS = (1, 2**24, 10**7)
LARGEST_SEED = 2**31 - 1


def expect_whole_seed(trial: Trial, run: Run, pool: int = 0) -> None:
    """Find a gap at which two seeds give one result, and see whether that is its habit.

    Besides the usual gaps, `pool` random seeds are compared, which exposes any small divisor.
    """
    if trial.failed:
        return
    base = int(trial.rng.integers(1, LARGEST_SEED - max(_GAPS)))
    others = trial.rng.choice(LARGEST_SEED, pool, replace=False) + 1
    seeds = [base, *(base + gap for gap in _GAPS), *others.tolist()]
    alike: dict[bytes, list[int]] = {}
    for seed in seeds:
        alike.setdefault(run(seed).tobytes(), []).append(seed)
    twins = next((same for same in alike.values() if len(same) > 1), None)
    if twins is None or len(alike) == 1:  # a deterministic thermostat needs no seed
        return
    gap = abs(twins[1] - twins[0])

    def excess() -> float:
        """A lazy sampler repeats itself at any seed, so an unrelated one is the control."""
        seed = int(trial.rng.integers(1, LARGEST_SEED - gap, endpoint=True))
        ends = run(seed)
        return float(np.array_equal(ends, run(seed + gap))) - np.array_equal(
            ends, run(trial.seed())
        )

    def batches() -> Iterator[list[Observation]]:
        key = f"the excess share of seeds {gap:,} apart that give the same result"
        for _ in range(64):
            yield [mean(key, [excess() for _ in range(16)], 0.0, 0.25, bounds=(-1.0, 1.0))]

    trial.settle([batches()])
