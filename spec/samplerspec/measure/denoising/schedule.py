"""What a rule leaves to the sampler: where it starts, and which levels it goes through."""

from itertools import pairwise
from math import atan2, cos, hypot
from typing import NamedTuple

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import at_most
from samplerspec.measure.denoising.fits import fit
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.replay import LAST_LEVEL
from samplerspec.theory.denoising import CLEAN, Level

START_ERROR = 0.012
"""What the start's variance and mean may be off by, as where a level is quoted to three digits."""

SNR_MARGIN = 0.05
"""Beyond `start_snr`: a Gaussian about 2 then comes back a tenth of its width off."""

CUT_TOP = 0.3
"""alpha/sigma where a whole-number stride leaves a training grid's top unused."""

MOST_LOST = 0.1
"""The share of the variance that steps which never shrink may cost."""

_FEWEST_FOR_TOP = 10  # steps: with fewer, one stride below a grid's top is beyond CUT_TOP
_SHRINKS = 0.25  # a step shrinks if it falls at least as this power of the step count


class Stall(NamedTuple):
    """The share of the variance lost in steps that do not shrink, and the dearest of them."""

    lost: float
    place: str


def widest_start(path: Path) -> float:
    """The most that the first state's standard deviation may be, over the first sigma.

    Samplers take the data's width for 0 or 1, or know it. Flow matching starts from z as it is.
    """
    snr = path.levels[0].snr
    usual = hypot(1, snr * max(1, path.model.variance**0.5))
    return max(usual, 1 + snr) if path.unscaled else usual


def expect_start(trial: Trial, path: Path) -> None:
    """Hold a first state that is affine in z to its level. Any other has to be sampled."""
    first = path.levels[0]
    line = fit(path.visits[0][0] / first.sigma, path.z, 1.0)
    if line.miss > path.precision * max(abs(line.weights[0]), 1):
        return
    variance, mean = line.weights[0] ** 2, line.weights[1]
    error = max(
        1 - variance,
        variance - widest_start(path) ** 2,
        abs(mean) - first.snr * abs(path.model.mean),
    )
    seen = at_most("the error in the start's variance or mean", max(error, 0), START_ERROR)
    if error > START_ERROR:
        trial.cause = "start-scale"
        seen = at_most("the error in the start", error, START_ERROR).saying(
            f"before {path.place(0)}, x/sigma has variance {variance:.4g} and mean "
            f"{round(mean, 4) + 0:g}, but should be standard normal"
        )
    trial.expect(seen)


def expect_top(trial: Trial, path: Path) -> None:
    """No usual step count may start far below the top."""
    if path.steps >= _FEWEST_FOR_TOP:
        allowed = max(trial.traits.start_snr, CUT_TOP) + SNR_MARGIN
        _expect_snr(trial, path, path.levels[0].snr, allowed)


def expect_levels(trial: Trial, fine: Path, coarse: Path) -> None:
    """The levels of the most steps must reach `start_snr`, and be finer than those of fewer."""
    snr = fine.levels[0].snr
    if coarse.steps < fine.steps:  # a schedule that starts a stride below its top is on its way
        per_stride = (coarse.levels[0].snr - snr) / (1 / coarse.steps - 1 / fine.steps)
        snr -= max(per_stride, 0) / fine.steps
    _expect_snr(trial, fine, snr, trial.traits.start_snr + SNR_MARGIN)
    lost, place = stall(fine, coarse, fine.model.variance**0.5)
    if lost > MOST_LOST and not trial.failed:
        trial.cause = "levels-stall"
        key = "the share of the variance lost in steps that do not shrink"
        wording = (
            f"{place}, is hardly shorter than in a run of {coarse.steps}: {{key}} is {{measured}}"
        )
        trial.expect(at_most(key, lost, MOST_LOST).saying(wording))


def _expect_snr(trial: Trial, path: Path, snr: float, allowed: float) -> None:
    if snr > allowed and not trial.failed:
        trial.cause = "start-snr"
        wording = (
            f"{path.place(0)}, starts at alpha/sigma = {path.levels[0].snr:.3g}, "
            f"but start_snr is {trial.traits.start_snr:g}"
        )
        trial.expect(at_most("alpha/sigma at the start", snr, allowed).saying(wording))


def stall(fine: Path, coarse: Path, width: float) -> Stall:
    """The error that more steps would not mend, on Gaussian data of that width.

    An Euler step through the angle Δ in arctan(sigma/(alpha·width)) keeps cos²Δ of the variance.
    A poor schedule's long steps hardly shrink in that angle, but they do in sigma/alpha.
    """
    if fine.steps < 2 * coarse.steps:  # nested schedules share steps until the count doubles
        return Stall(0.0, "")

    def angle(level: Level) -> float:
        return atan2(level.sigma, level.alpha * width)

    def lengths(now: Level, then: Level) -> tuple[float, float]:
        return abs(angle(now) - angle(then)), abs(now.noise - then.noise)

    shrunk = (coarse.steps / fine.steps) ** _SHRINKS
    longer = list(pairwise([*coarse.levels, CLEAN]))
    kept = np.ones(len(fine.levels))
    for index, (now, then) in enumerate(pairwise([*fine.levels, CLEAN])):
        middle = (angle(now) + angle(then)) / 2
        around = next((step for step in longer if angle(step[1]) <= middle <= angle(step[0])), None)
        if around is None or now.noise <= LAST_LEVEL:
            continue
        (turn, drop), (old_turn, old_drop) = lengths(now, then), lengths(*around)
        if turn >= shrunk * old_turn and drop >= shrunk * old_drop:
            kept[index] = cos(turn) ** 2
    return Stall(float(1 - kept.prod()), fine.place(int(kept.argmin())))
