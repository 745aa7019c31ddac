"""Whether what the ancestral rule's mean leaves of each step is that rule's noise."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.recording import record, starts
from samplerspec.measure.denoising.replay import residuals
from samplerspec.measure.normality import standard_normal, tail
from samplerspec.targets.models import Model
from samplerspec.theory.denoising import ancestral_sd

STEP_MARGIN = 3
"""The tolerance on one step, in units of that on all steps together."""

SUSPECT = 4.5
"""Standard errors, from which a step is sampled afresh. Chance gets there in one sampler of 20."""

VARIANCE = "variance"
MEAN = "mean"
ECHO = "agreement with the step before"

_ABOVE_ROUNDING = 30  # a step's noise is measured if it is this many times its rounding
_FARTHEST = 10  # standard deviations, which no normal number reaches
_SURVEY = 6  # numbers, over the squared tolerance: a step that is off by STEP_MARGIN stands out
_RECORD = 2**21  # the most numbers in one run's record
_MOST_BATCHES = 200
_TAIL, _TAIL_TOLERANCE = 2.5, 0.5  # standard deviations, and the relative error in their share


def draws(path: Path) -> dict[int, Array]:
    """Each step's noise over the rule's standard deviation, unless both are lost in rounding."""
    found = {}
    steps = zip(residuals(path), pairwise(path.levels), strict=True)
    for index, (residual, levels) in enumerate(steps):
        sd, least = ancestral_sd(*levels), _ABOVE_ROUNDING * path.rounding(index)
        if sd > least or abs(residual).max() > _FARTHEST * least:
            found[index] = residual / sd
    return found


def views(path: Path) -> dict[str, dict[int, Array]]:
    """By name and step, numbers that are independent standard normals if the rule is followed.

    Noise times the sign of something that was there before it is still such a number.
    """
    noise = draws(path)
    found = {
        VARIANCE: noise,
        MEAN: noise,
        "agreement with the predicted noise": {
            index: z * np.sign(path.points[index].epsilon) for index, z in noise.items()
        },
        ECHO: {later: noise[later] * np.sign(noise[index]) for index, later in pairwise(noise)},
    }
    for axis, name in enumerate(["chains", "coordinates"]):
        length = path.z.shape[axis]
        for which, gap in [("neighbouring", 1), ("distant", length // 2)] if length > 1 else ():
            signed = {index: signed_by_another(z, axis, gap) for index, z in noise.items()}
            found[f"agreement between {which} {name}"] = signed
    return {name: steps for name, steps in found.items() if steps}


def signed_by_another(z: Array, axis: int, gap: int) -> Array:
    """Each number times the sign of the one that comes `gap` before it along an axis."""
    along = np.moveaxis(z, axis, 0)
    return np.asarray(along[gap:] * np.sign(along[:-gap]))


def surprise(name: str, z: Array) -> float:
    """How many standard errors a view is off. A variance's cube root is nearly normal."""
    if name != VARIANCE:
        return float(abs(z.mean()) * np.sqrt(z.size))
    scatter = 2 / (9 * z.size)
    return float(abs(np.cbrt(np.mean(z**2)) - 1 + scatter) / np.sqrt(scatter))


def survey(trial: Trial, model: Model, steps: int) -> Path:
    """A run large enough to show a small fault in one step."""
    numbers = min(_SURVEY / trial.tolerance**2, _RECORD / steps)
    return record(trial, model, starts(trial, model, numbers), steps)


def sample(
    trial: Trial, model: Model, steps: int, observe: Callable[[Path], Iterable[Observation]]
) -> None:
    """Observe fresh runs until that is decided. They do not grow, since all states are kept."""
    batches = (list(observe(survey(trial, model, steps))) for _ in range(_MOST_BATCHES))
    trial.settle([batches])


def follow_up(trial: Trial, path: Path) -> None:
    """Sample afresh the first step of this run that looks wrong, or else all steps if they do."""
    seen = views(path)
    by_step = {
        name: {index: surprise(name, z) for index, z in steps.items()}
        for name, steps in seen.items()
    }
    if not by_step:
        return
    name = max(by_step, key=lambda name: max(by_step[name].values()))
    suspects = [index for index, errors in by_step[name].items() if errors > SUSPECT]
    if suspects:
        _confirm(trial, path, name, suspects[0])
    for name, steps in seen.items():
        if surprise(name, _pooled(steps)) > SUSPECT:
            _confirm(trial, path, name, None)


def _confirm(trial: Trial, suspect: Path, name: str, index: int | None) -> None:
    if index is None:
        where, margin = f"over a run of {suspect.steps} steps", trial.tolerance
    else:
        where, margin = f"in {suspect.place(index)},", STEP_MARGIN * trial.tolerance
    where += f" on {suspect.model.name}"

    def observe(path: Path) -> Iterator[Observation]:
        steps = views(path).get(name, {})
        z = _pooled(steps) if index is None else steps.get(index, np.empty(0))
        yield _observation(name, where, z, margin, _allowance(suspect))

    sample(trial, suspect.model, suspect.steps, observe)


def expect_noise(trial: Trial, model: Model, steps: int) -> None:
    """Hold the noise of a run to the rule's: step by step, and more tightly all steps together."""
    first = survey(trial, model, steps)
    follow_up(trial, first)
    if not draws(first):
        return
    where, allowance = f"over all {steps} steps", _allowance(first)

    def observe(path: Path) -> Iterator[Observation]:
        seen = views(path)
        z = np.concatenate(list(seen.pop(VARIANCE).values()))
        yield from standard_normal(f"of the noise {where}", z, trial.tolerance, allowance)
        yield tail(f"of the noise {where}", z, _TAIL, _TAIL_TOLERANCE)
        del seen[MEAN]
        for name, by_step in seen.items():
            yield _observation(name, where, _pooled(by_step), trial.tolerance, allowance)

    sample(trial, model, steps, observe)


def _observation(name: str, where: str, z: Array, margin: float, allowance: float) -> Observation:
    if name == VARIANCE:
        key = f"the variance of the noise over the rule's, {where}"
        return variance(key, z, 1.0, allowance + margin, allowance)
    return mean(f"the noise's {name} {where}", z, 0.0, allowance + margin, allowance, sd=1.0)


def _allowance(path: Path) -> float:
    """On a variance, for a standard deviation that is right to the path's precision."""
    return 2 * path.precision


def _pooled(steps: dict[int, Array]) -> Array:
    return np.concatenate([np.empty(0), *(z.ravel() for z in steps.values())])
