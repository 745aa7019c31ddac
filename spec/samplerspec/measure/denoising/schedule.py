"""What a rule leaves to the sampler: where it starts, and which levels it goes through."""

from math import hypot
from typing import NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import at_most
from samplerspec.measure.denoising.fits import fit
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.replay import LAST_LEVEL

START_ERROR = 0.012
"""What the start's variance and mean may be off by, as where a level is quoted to three digits."""

SNR_MARGIN = 0.035
"""Beyond `start_snr`. It moves data about 2 by 7% of their width, which recovery tolerates."""

CUT_TOP = 0.3
"""alpha/sigma where a whole-number stride leaves a training grid's top unused."""

MOST_LOST = 0.1
"""The share of the variance that steps which never shrink may cost."""

FEWEST_JUDGED = 10
"""Steps, below `max_steps`. With fewer, one stride below a grid's top is beyond CUT_TOP."""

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
    if path.steps >= FEWEST_JUDGED:
        allowed = max(trial.traits.start_snr, CUT_TOP) + SNR_MARGIN
        _expect_snr(trial, path, path.levels[0].snr, allowed)


def expect_start_snr(trial: Trial, fine: Path, coarse: Path) -> None:
    """The first level must reach `start_snr` as the steps grow."""
    snr = fine.levels[0].snr
    if coarse.steps < fine.steps:  # a schedule that starts a stride below its top is on its way
        per_stride = (coarse.levels[0].snr - snr) / (1 / coarse.steps - 1 / fine.steps)
        snr -= max(per_stride, 0) / fine.steps
    _expect_snr(trial, fine, snr, trial.traits.start_snr + SNR_MARGIN)


def expect_finer(trial: Trial, fine: Path, coarse: Path) -> None:
    """A run's steps must be shorter than those of a run of fewer."""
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
    A poor schedule's long steps hardly shrink in that angle, but they do in sigma/alpha or
    in its logarithm.
    """
    if fine.steps < 2 * coarse.steps:  # nested schedules share steps until the count doubles
        return Stall(0.0, "")
    new, old = _Steps.of(fine, width), _Steps.of(coarse, width)
    around = abs(new.middle[:, None] - old.middle) <= old.turn / 2
    same = around.argmax(axis=1)
    shrunk = (coarse.steps / fine.steps) ** _SHRINKS
    stalled = np.all(new.lengths >= shrunk * old.lengths[:, same], axis=0)
    kept = np.where(stalled & around.any(axis=1) & (new.top > LAST_LEVEL), np.cos(new.turn) ** 2, 1)
    return Stall(float(1 - kept.prod()), fine.place(int(kept.argmin())))


class _Steps(NamedTuple):
    """Each step's first level, its middle and turn as angles, and its length in three measures."""

    top: Array
    middle: Array
    turn: Array
    lengths: Array

    @classmethod
    def of(cls, path: Path, width: float) -> "_Steps":
        levels = np.array([*(level.noise for level in path.levels), 0.0])
        angles = np.arctan2(levels, width)
        lengths = abs(np.diff([angles, levels, np.log(levels)]))
        return cls(levels[:-1], (angles[:-1] + angles[1:]) / 2, lengths[0], lengths)
