"""Observations in the form in which the chapters print their own runs."""

from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Experiment, Trial
from samplerspec.claims.claim import Sampled
from samplerspec.evidence.observations import Observation, mean


def rerun(trial: Trial, experiment: Experiment, chains: int) -> None:
    """Run at the text's own size, and again in the rare case that this decides nothing."""
    trial.measure(experiment, budget=Budget(first=chains, most=16 * chains))


def as_precisely(
    key: str, values: Array, known: Sampled, bounds: tuple[float, float] | None = None
) -> Observation:
    """A mean held to ten of the text's standard errors, which one run of its size can decide."""
    return mean(key, values, known.exact, 10 * known.error, bounds=bounds)


def proportion(chance: float, trials: int) -> Sampled:
    return Sampled(chance, sqrt(max(chance * (1 - chance), 0) / trials))


def std_terms(values: Array) -> Array:
    """Terms whose mean is the standard deviation of `values`, and whose scatter is its error."""
    return np.asarray(values.std() / 2 + (values - values.mean()) ** 2 / (2 * values.std()))


def ratio_terms(above: Array, below: Array) -> Array:
    """Terms whose mean is the ratio of two means, and whose scatter is its error."""
    ratio = above.mean() / below.mean()
    return np.asarray(ratio + (above - ratio * below) / below.mean())
