"""Noise with memory, which looks too cold or too hot until the memory has faded."""

from functools import lru_cache, partial

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.contract.sampler import Sampler
from samplerspec.measure.packing import at_rest, run_packed
from samplerspec.measure.pilots import pilot
from samplerspec.targets.product import flat

_STEP = 1e-6  # so small that neither friction nor a noisy gradient shows within the longest run
_LONG = 256  # steps: the later runs are 1, 4 and 16 times as long
_ERRORS = 5  # standard errors, within which two rates agree
_CHAIN_STEPS = 50_000  # that a slow adapter may spend on one run


def _spreading(trial: Trial, dim: int, early: int, late: int, numbers: int) -> tuple[float, float]:
    """How fast free particles spread between two steps, as a share of 2kT, and its margin."""
    if trial.slow:
        numbers = min(numbers, dim * max(_CHAIN_STEPS // (early + late), 1))
    run = partial(run_packed, trial, flat(dim), at_rest(trial, numbers), step_size=_STEP)
    before, after = (np.mean(run(steps=steps)[-1] ** 2) for steps in (early, late))
    ideal = 2 * _STEP * (late - early)
    error = np.hypot(before, after) * (2 / numbers) ** 0.5
    return float((after - before) / ideal), float(_ERRORS * error / ideal)


@lru_cache(maxsize=8)
def relaxation(sampler: Sampler) -> str | None:
    """The evidence that the noise starts off wrong and mends as a run goes on, if there is any.

    Noise that is wrong by a steady factor gives none, and nor does noise that goes wrong late.
    """
    trial, dim = pilot(sampler, "memory")
    first = trial.steps(1)  # the very first step may lack what an earlier one would have left
    start, start_margin = _spreading(trial, dim, first, 2 * first, numbers=2**18)
    if not abs(start - 1) > start_margin:
        return None
    long = max(_LONG, 4 * first)
    middle, middle_margin = _spreading(trial, dim, long, 4 * long, numbers=2**14)
    end, end_margin = _spreading(trial, dim, 4 * long, 16 * long, numbers=2**13)
    changed = abs(start - middle) > np.hypot(start_margin, middle_margin)
    arrived = abs(middle - 1) < middle_margin and abs(end - 1) < end_margin
    approaching = abs(middle - 1) - abs(end - 1) > np.hypot(middle_margin, end_margin)
    if approaching or (changed and arrived):
        return (
            f"free particles spread at {start:.2f} of the right rate after step {first}, "
            f"and at {end:.2f} of it after step {4 * long:,}"
        )
    return None
