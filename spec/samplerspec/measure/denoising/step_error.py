"""The error of a sampler's output on Gaussian data, at one step count."""

from typing import NamedTuple

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.measure.denoising.fits import fit, rms
from samplerspec.measure.denoising.recognition import Recognised, recognise
from samplerspec.measure.denoising.recording import record, starts
from samplerspec.targets.models import Model
from samplerspec.theory.denoising import ANCESTRAL, RULE_OF, ancestral_law

_FEW, _MANY = 256, 2**15  # numbers: enough to tell a line, and to give a variance to 0.8%
_AFFINE = 0.01  # of the data's width: rounding, or a remainder that adds under 0.01% of variance
_SLOW_CHAINS = 256
_MOST_WORK = 2**22  # numbers times steps


class StepError(NamedTuple):
    """The output's variance over the data's, its mean normal score, and how they were got."""

    variance: float
    mean: float
    how: str


def step_error(trial: Trial, model: Model, steps: int) -> StepError:
    """Exact if the output is affine in z or the sampler is ancestral, and otherwise sampled."""
    z = starts(trial, model, _FEW)
    scores = model.scores(trial.run(model, z, steps=steps))
    if not np.isfinite(scores).all():
        return StepError(np.nan, np.nan, "as run")
    line = fit(scores, z, 1.0)
    if line.miss <= _AFFINE * max(rms(scores), 1):
        return StepError(line.weights[0] ** 2, line.weights[1], "read off exactly")
    found = recognise(trial)
    if isinstance(found, Recognised) and RULE_OF[found.scheme] == ANCESTRAL:
        return _derived(trial, model, steps)
    numbers = min(_MANY, _MOST_WORK / steps, _SLOW_CHAINS * model.dim if trial.slow else np.inf)
    scores = model.scores(trial.run(model, starts(trial, model, numbers), steps=steps))
    return StepError(float(scores.var()), float(scores.mean()), f"from {scores.size:,} numbers")


def _derived(trial: Trial, model: Model, steps: int) -> StepError:
    """By the rule, between the start and the last step that the sampler is seen to take."""
    path = record(trial, model, starts(trial, model, _FEW), steps)
    start, end = fit(path.visits[0][0], path.z, 1.0), fit(path.end, path.visits[-1][0], 1.0)
    spread = start.weights[0] ** 2 + rms(start.residual) ** 2
    mean, variance = ancestral_law(model, path.levels, start.weights[1], spread)
    slope, offset = end.weights
    variance = slope**2 * variance + rms(end.residual) ** 2
    shift = (slope * mean + offset - model.mean) / model.variance**0.5
    return StepError(variance / model.variance, shift, "derived from the rule")
