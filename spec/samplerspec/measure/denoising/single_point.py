"""Data that are one point, on which every rule is exact at any step count."""

from collections.abc import Iterator
from math import erf

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, at_most, equal, mean, share, variance
from samplerspec.measure.denoising import noise
from samplerspec.measure.denoising.fits import fit
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.replay import LAST_LEVEL
from samplerspec.measure.denoising.rules import expect_finite, inside
from samplerspec.measure.denoising.schedule import START_ERROR, widest_start
from samplerspec.targets.models import Model

COUNTS = (10, 20, 50)
POINT = 0.5
MARGIN = 3
"""Beyond the allowance, in units of the profile's tolerance."""

_WIDTH = 1e-9  # not 0, so that the model can answer at sigma = 0
_BLURRED = 0.1  # of sigma: from a step whose rounding can be this large, the levels are not judged
_INNER = erf(0.5**0.5)  # the share of normal numbers within a standard deviation
_AFFINE = 0.02  # standard deviations: so small a remainder adds nothing to a variance


def point_model(trial: Trial) -> Model:
    return inside(trial, Model((1.0,), (POINT,), (_WIDTH,), trial.dim(64)))


def expect_single_point(trial: Trial) -> None:
    """At every level (x − alpha·x₀)/sigma must be standard normal, and the end must be x₀."""
    model = point_model(trial)
    for steps in sorted({min(count, trial.traits.max_steps) for count in COUNTS}):
        if trial.failed:
            return
        with trial.may_refuse(None if steps == trial.traits.max_steps else f"{steps} steps"):
            _judge(trial, noise.survey(trial, model, steps))


def _judge(trial: Trial, pilot: Path) -> None:
    """Compute what is affine in z. Of the rest, sample the first, the last and the worst level."""
    if not expect_finite(trial, pilot):
        return
    # The start may lack its level's signal, and a deterministic rule carries that to the end.
    stretch = widest_start(pilot) ** 2 - 1 + START_ERROR
    shift = pilot.levels[0].snr * abs(pilot.model.mean) + START_ERROR
    random = {}
    for index in _judged_levels(pilot):
        scores = _scores(pilot, index)
        line = fit(scores, pilot.z, 1.0)
        if line.miss > _AFFINE:
            random[index] = abs(scores.var() - 1)
            continue
        slope, centre = line.weights
        wrong = abs(slope**2 - 1) > stretch or abs(centre) > shift
        where = _where(pilot, index) if wrong else f"in a run of {pilot.steps} steps"
        trial.expect(equal(f"the relative variance {where}", slope**2, 1.0, 0.0, stretch))
        trial.expect(equal(f"the mean normal score {where}", centre, 0.0, 0.0, shift))
        if wrong:
            return

    margin = MARGIN * trial.tolerance
    chosen = {min(random), max(random, key=random.__getitem__), max(random)} if random else set()

    def observe(path: Path) -> Iterator[Observation]:
        for index in sorted(chosen):
            where, scores = _where(pilot, index), _scores(path, min(index, len(path.levels) - 1))
            spread = _differences(scores)
            yield variance(f"the relative variance {where}", spread, 1.0, stretch + margin, stretch)
            yield mean(f"the mean normal score {where}", scores, 0.0, shift + margin, shift)
            # A start of another shape can have the right variance.
            inner = abs(scores - scores.mean()) < scores.std()
            key = f"the share within a standard deviation {where}"
            yield share(key, inner, _INNER, START_ERROR + margin, START_ERROR).optional()
            key = f"the agreement between neighbouring coordinates {where}"
            yield mean(key, noise.signed_by_another(spread, 1, 1), 0.0, margin).optional()

    if chosen:
        noise.sample(trial, pilot.model, pilot.steps, observe)
    _expect_end(trial, pilot)


def _expect_end(trial: Trial, pilot: Path) -> None:
    """A last level of sigma leaves that much noise, and may take as large a share of the point."""
    point, last = pilot.model.mean, len(pilot.levels) - 1
    where = f"on a single point after {pilot.place(last)},"
    allowed = LAST_LEVEL * (1 + START_ERROR) * widest_start(pilot) + pilot.rounding(last)
    line = fit(pilot.end, pilot.z, 1.0)
    if line.miss < _AFFINE * LAST_LEVEL:
        slope, centre = line.weights
        trial.expect(at_most(f"the noise left {where}", abs(slope), allowed))
        trial.expect(
            at_most(
                f"the error of the mean {where}", abs(centre - point), allowed * (1 + abs(point))
            )
        )
        return

    def observe(path: Path) -> Iterator[Observation]:
        key, most = f"the variance left {where}", allowed**2
        left = variance(key, _differences(path.end), most, most * MARGIN * trial.tolerance)
        yield left.one_sided("at most").bounding(0)

    noise.sample(trial, pilot.model, pilot.steps, observe)


def _judged_levels(path: Path) -> Iterator[int]:
    yield 0
    corrected = len(path.visits[-1]) > len(path.visits[0])
    for index, then in enumerate(path.levels[1:]):
        if path.rounding(index, corrected) > _BLURRED * then.sigma:
            return
        yield index + 1


def _scores(path: Path, index: int) -> Array:
    alpha, sigma = path.levels[index]
    return (path.visits[index][0] - alpha * path.model.mean) / sigma


def _differences(values: Array) -> Array:
    """Between pairs of chains: the same variance, and no mean."""
    half = len(values) // 2
    return np.asarray((values[:half] - values[half : 2 * half]) / np.sqrt(2))


def _where(path: Path, index: int) -> str:
    if index == 0:
        return f"on a single point before {path.place(0)},"
    return f"on a single point after {path.place(index - 1)},"
