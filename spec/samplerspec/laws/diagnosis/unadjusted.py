"""Read the cause of a bias that stays from the law in which a dynamics ends up."""

from itertools import islice

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure import setups
from samplerspec.measure.gentle import Gentle
from samplerspec.measure.relaxation import (
    MOST_STEPS,
    Course,
    first_run,
    probe,
    refinements,
)
from samplerspec.targets.target import Target

_FEW_CHAINS = 16
_NUMBERS = 3.0  # over the tolerance squared, which give a variance to about one tolerance
_ERRORS = 4  # standard errors, within which two readings agree
_STEP_BIAS = 0.02  # what a fine run may still be off by
_TINY = 1e-3  # of a run's step: one at which the noise outweighs the drift
_SHAPE_SD = 0.22  # of a normal draw's part in the mean size over the root mean square
_POWERS = np.linspace(1, 0.3, 15)
_COOLING = 1.8  # from one run to the next: such noise gives 4 if the step is a time, 2 at least


def diagnose(trial: Trial) -> str | None:
    target = setups.plain(trial.dim(3))
    start = np.tile(target.draw(trial.rng, 1), (_FEW_CHAINS, 1))
    if not np.ptp(probe(trial, target).advance(trial, start), axis=0).any():
        return "no-noise"
    if ignores_step(trial):
        return "step-ignored"
    runs = _two_runs(trial, target)
    return _from_law(trial, *runs) if runs else None


def ignores_step(trial: Trial) -> bool:
    """Whether one seed gives the same moves at two step sizes."""
    call = Gentle(trial)
    start, seed = call.draw(_FEW_CHAINS), trial.seed(_FEW_CHAINS)
    large, small = (call.run(start, seed=seed, step_size=h) for h in (0.05, 0.02))
    return np.array_equal(large, small)


def _two_runs(trial: Trial, target: Target) -> tuple[Course, Course] | None:
    first = first_run(trial, probe(trial, target))
    if first is None:
        return None
    runs = list(islice(refinements(trial, first, MOST_STEPS), 1, 3))  # the first is too biased
    return (runs[0], runs[1]) if len(runs) == 2 else None


def _ends(trial: Trial, run: Course) -> Array:
    chains = int(_NUMBERS / trial.tolerance**2 / run.target.dim)
    return run.longer(2).advance(trial, run.target.draw(trial.rng, chains))


def _from_law(trial: Trial, coarse: Course, fine: Course) -> str | None:
    target, ends = fine.target, _ends(trial, fine)
    z = target.scores(ends)
    noise = _ERRORS / z.size**0.5
    slack = 2**0.5 * noise + _STEP_BIAS
    kT, shift = float(np.mean(z * z)), float(abs(z.mean(axis=0)).max())
    error = max(abs(kT - 1), shift)
    if error < slack:
        return None
    bell = abs(np.mean(abs(z)) / kT**0.5 - (2 / np.pi) ** 0.5) < _SHAPE_SD * noise
    # A preconditioner that averages over past steps follows the position only in part.
    powers = _POWERS[:1] if bell else _POWERS
    mobility = _mobility(trial, fine, ends)
    if any(_weighted_error(z, mobility**power) < min(slack, error / 2) for power in powers):
        return "missing-divergence"
    if not bell or shift > slack * kT**0.5 or np.ptp(z.var(axis=0)) > 2 * slack * kT:
        return None
    if kT < 1 and np.mean(target.scores(_ends(trial, coarse)) ** 2) > _COOLING * kT:
        return "noise-scales-with-step"
    return _by_dimension(trial, target.dim, kT, slack)


def _by_dimension(trial: Trial, dim: int, kT: float, slack: float) -> str | None:
    wide = setups.plain(trial.dim(4 * dim))
    runs = _two_runs(trial, wide)
    if runs is None:
        return None
    wide_kT = float(np.mean(wide.scores(_ends(trial, runs[1])) ** 2))
    near = min(slack * max(kT, 1), abs(kT - 1) / 3)
    if abs(wide_kT - kT) < near:
        return "wrong-temperature"
    return "dimension-count" if abs(wide_kT - 1 - (kT - 1) * dim / wide.dim) < near else None


def _mobility(trial: Trial, run: Course, x: Array) -> Array:
    """The mean square of a tiny move from each point, in each coordinate."""
    tiny = Course(run.target, _TINY * run.step_size, trial.steps(1))
    return np.asarray(np.mean([(tiny.advance(trial, x) - x) ** 2 for _ in range(8)], axis=0))


def _weighted_error(z: Array, weights: Array) -> float:
    """Without its divergence a mobility M gives exp(−U)/M, which weights of M would mend."""
    centre, spread = (np.sum(weights * z**power) / weights.sum() for power in (1, 2))
    return float(max(abs(centre), abs(spread - 1)))
