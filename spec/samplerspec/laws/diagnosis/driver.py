"""Read the cause of a driver's fault from whether its chains move at all."""

from samplerspec.checks.trial import Trial
from samplerspec.measure import setups
from samplerspec.measure.chains import frozen
from samplerspec.measure.runs import Output


def diagnose(trial: Trial) -> str | None:
    target = setups.correlated(trial.dim(6))
    draws = Output.of(trial, target, 4, 1000).x
    stuck = frozen(target.marginal_scores(draws)).all(axis=0)
    if stuck.all():
        return "never-moves"
    return "frozen-direction" if stuck.any() else None
