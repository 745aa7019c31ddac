"""The chapters' own runs again, and observations in the form in which they print them."""

from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Experiment, Trial
from samplerspec.claims.claim import Sampled, reference
from samplerspec.evidence.observations import Observation, mean, reported

_MOST_REPEATS = 16  # of a run, in following up a suspicious one
_ERRORS = 10  # of the text's standard errors, which one run of its size can decide


def as_written(trial: Trial, chapters_own: str) -> bool:
    """Whether to take every step that the chapter took, which is asked only of its own method."""
    return trial.profile == "deep" and trial.sampler is reference(chapters_own)


def rerun(trial: Trial, experiment: Experiment, chains: int, dim: int = 1) -> None:
    """Run that many chains, as the text does, and more if this decides nothing."""
    trial.measure(experiment, dim, Budget(first=chains, most=_MOST_REPEATS * chains))


def as_precisely(key: str, values: Array, known: Sampled) -> Observation:
    """The mean of values, or the share of events, as precisely as the text's own run has it."""
    bounds = (0, 1) if values.dtype == bool else None
    return mean(key, values, known.exact, _ERRORS * known.error, bounds=bounds)


def found(trial: Trial, key: str) -> np.float64:
    """The estimate of something observed, or NaN if a failure came first."""
    tallies = trial.ledger.tallies
    return np.float64(tallies[key].estimate if key in tallies else np.nan)


def restate(trial: Trial, key: str, value: float, ideal: float) -> None:
    """Show, in the text's form, what has been judged in another."""
    if np.isfinite(value):
        trial.expect(reported(key, value, ideal))


def sampled_variance(exact: float, chains: int = 4000) -> Sampled:
    """A normal's variance, as the text estimates it from its chains."""
    return Sampled(exact, exact * sqrt(2 / chains))


def proportion(chance: float, trials: int) -> Sampled:
    """A probability, as the text estimates it from independent trials."""
    return Sampled(chance, sqrt(max(chance * (1 - chance), 0) / trials))


def std_terms(values: Array) -> Array:
    """Terms whose mean is the standard deviation of `values`, and whose scatter is its error."""
    return np.asarray(values.std() / 2 + (values - values.mean()) ** 2 / (2 * values.std()))


def ratio_terms(above: Array, below: Array) -> Array:
    """Terms whose mean is the ratio of two means, and whose scatter is its error."""
    ratio = above.mean() / below.mean()
    return np.asarray(ratio + (above - ratio * below) / below.mean())
