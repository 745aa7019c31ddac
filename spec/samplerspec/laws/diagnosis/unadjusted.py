"""Read the cause of a bias that stays from the law in which a dynamics ends up."""

from dataclasses import replace
from itertools import islice

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure import setups
from samplerspec.measure.relaxation import Course, first_run, pilot_chains, probe, refinements
from samplerspec.targets.target import Target

_NUMBERS = 3.0  # over the tolerance squared, which give a variance to about one tolerance
_ERRORS = 4  # standard errors, within which two readings agree
_STEP_BIAS = 0.02  # what a fine run may still be off by
_TINY = 1e-3  # of a run's step: one at which the noise outweighs the drift
_MOST_STEPS = 4096


def diagnose(trial: Trial) -> str | None:
    target = setups.plain(trial.dim(3))
    short = probe(trial, target)
    start = np.tile(target.draw(trial.rng, 1), (pilot_chains(trial, target.dim), 1))
    seed = trial.seed(len(start))
    ends = short.advance(trial, start, seed=seed)
    halved = replace(short, step_size=short.step_size / 2).advance(trial, start, seed=seed)
    if not np.ptp(ends, axis=0).any():
        return "no-noise"
    if np.array_equal(ends, halved):
        return "step-ignored"
    runs = _two_runs(trial, target)
    return _from_law(trial, *runs) if runs else None


def _two_runs(trial: Trial, target: Target) -> tuple[Course, Course] | None:
    first = first_run(trial, probe(trial, target))
    if first is None:
        return None
    runs = list(islice(refinements(trial, first, _MOST_STEPS), 1, 3))  # the first is too biased
    return (runs[0], runs[1]) if len(runs) == 2 else None


def _ends(trial: Trial, run: Course) -> Array:
    chains = int(_NUMBERS / trial.tolerance**2 / run.target.dim)
    return run.longer(2).advance(trial, run.target.draw(trial.rng, chains))


def _from_law(trial: Trial, coarse: Course, fine: Course) -> str | None:
    target, ends = fine.target, _ends(trial, fine)
    z = target.scores(ends)
    slack = _ERRORS * (2 / z.size) ** 0.5 + _STEP_BIAS
    kT, shift = float(np.mean(z * z)), float(abs(z.mean(axis=0)).max())
    if abs(kT - 1) < slack and shift < slack:
        return None
    if _weighing_mends(trial, fine, ends, slack):
        return "missing-divergence"
    if shift > slack * kT**0.5 or np.ptp(z.var(axis=0)) > 2 * slack * kT:
        return None
    if np.mean(target.scores(_ends(trial, coarse)) ** 2) > 1.8 * kT and kT < 0.5:
        return "noise-scales-with-step"
    wide = setups.plain(trial.dim(4 * target.dim))
    runs = _two_runs(trial, wide)
    if runs is None:
        return None
    wide_kT = float(np.mean(wide.scores(_ends(trial, runs[1])) ** 2))
    if abs(wide_kT - kT) < min(slack * kT, abs(kT - 1) / 3):
        return "wrong-temperature"
    shrunk = (kT - 1) * target.dim / wide.dim
    return "dimension-count" if abs(wide_kT - 1 - shrunk) < min(slack, abs(kT - 1) / 3) else None


def _weighing_mends(trial: Trial, run: Course, ends: Array, slack: float) -> bool:
    """Without its divergence, a mobility M gives exp(−U)/M. A tiny move's square measures M."""
    tiny = Course(run.target, _TINY * run.step_size, trial.steps(1))
    weights = np.mean([(tiny.advance(trial, ends) - ends) ** 2 for _ in range(8)], axis=0)
    z = run.target.scores(ends)
    centre, spread = (np.sum(weights * z**power) / weights.sum() for power in (1, 2))
    error = max(abs(z.mean()), abs(np.mean(z * z) - 1))
    return bool(max(abs(centre), abs(spread - 1)) < min(slack, error / 2))
