"""Read the cause of a diffusion sampler's fault from its draws at several step counts."""

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.measure.generation import awkward_counts, noise
from samplerspec.targets.models import Model

_CLIPPED = 1.1  # libraries clip to ±1, and these data lie about 2
_NEAR = 0.15  # in a mean or a width: more than the steps' own error


def diagnose(trial: Trial) -> str | None:
    model, most = Model((1.0,), (2.0,), (0.9,), trial.dim(64)), trial.traits.max_steps
    z = noise(trial, model)
    draws = [trial.run(model, z, steps=n) for n in (*awkward_counts(most), max(most // 2, 1))]
    if not np.isfinite(draws).all():
        return "diverges"
    if abs(draws[0]).max() < _CLIPPED:
        inside = trial.run(Model((1.0,), (0.1,), (0.2,), model.dim), z, steps=most)
        return "clips-output" if abs(inside.mean() - 0.1) + abs(inside.std() - 0.2) < 0.05 else None
    errors = [max(abs(x.mean() - 2.0), abs(x.std() - 0.9)) for x in draws]
    return "step-count" if min(errors) < _NEAR and max(errors) > min(errors) + _NEAR else None
