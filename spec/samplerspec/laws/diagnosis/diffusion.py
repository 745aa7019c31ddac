"""Read the cause of a diffusion sampler's fault from its steps, or else from its draws."""

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.diagnosis.denoising import diagnose_steps
from samplerspec.measure.denoising.recording import Unrecorded
from samplerspec.measure.denoising.rules import awkward_counts
from samplerspec.measure.generation import FEWEST_STEPS, WIDTHS, noise
from samplerspec.targets.models import Model

_CLIPPED = 1.1  # libraries clip to ±1, and these data lie about 2
_NEAR = 0.15  # in a mean or a width: more than the steps' own error


def diagnose(trial: Trial) -> str | None:
    if cause := _from_draws(trial):
        return cause
    try:
        return diagnose_steps(trial)
    except Unrecorded:
        return None


def _from_draws(trial: Trial) -> str | None:
    data, most = Model((1.0,), (2.0,), (0.9,), trial.dim(64)), trial.traits.max_steps
    model = data.inside(trial.traits.data_range, WIDTHS)
    z = noise(trial, model)
    draws = [trial.run(model, z, steps=n) for n in (*awkward_counts(most), max(most // 2, 1))]
    if not np.isfinite(draws).all():
        return "diverges"
    if model != data:
        return None
    if abs(draws[0]).max() < _CLIPPED:
        inside = trial.run(Model((1.0,), (0.1,), (0.2,), model.dim), z, steps=most)
        return "clips-output" if abs(inside.mean() - 0.1) + abs(inside.std() - 0.2) < 0.05 else None
    # With few steps a correct sampler's error depends on their number, and a scheme says more.
    if most < FEWEST_STEPS or trial.traits.scheme:
        return None
    errors = [max(abs(x.mean() - 2.0), abs(x.std() - 0.9)) for x in draws]
    return "step-count" if min(errors) < _NEAR and max(errors) > min(errors) + _NEAR else None
