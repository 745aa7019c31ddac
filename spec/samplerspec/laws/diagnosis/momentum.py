"""Read the cause of a heavy ball's fault from its first move, which has no momentum in it."""

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.diagnosis.parameters import close
from samplerspec.measure import setups


def diagnose(trial: Trial) -> str | None:
    target = setups.plain(trial.dim(1))
    start = np.full((1, target.dim), target.centre + 2.0)

    def first_move(step_size: float, momentum: float) -> float:
        end = trial.run(target, start, steps=1, step_size=step_size, momentum=momentum)
        return float(np.mean((start - end) / (step_size * target.grad(start))))

    ratio = first_move(0.1, 0.6)
    if ratio == 0:
        return None
    if close(ratio, 1, 1e-3) or not close(first_move(0.1, 0.3), ratio, 1e-3):
        return "momentum-rule"
    if close(first_move(0.2, 0.6), ratio / 2):
        return "step-ignored"
    return "force-sign" if ratio < 0 else "step-off-by-factor"
