"""Randomness in a Langevin sampler other than its thermal noise: a noisy force or a random step.

A pilot run looks at each sampler once. It has seeds of its own, so that no result depends on
which claim asked first.
"""

from functools import lru_cache

import numpy as np
from scipy.special import fdtrc

from samplerspec.checks.trial import Trial
from samplerspec.claims.short_runs import advance
from samplerspec.contract.sampler import Sampler
from samplerspec.errors import NotApplicable
from samplerspec.targets.product import flat, gaussian

MOST_HEATING = 0.1  # of kT: with more, a pass would say too little about the thermal noise

_CALLS = 16  # enough that a step drawn from two values differs between some of them
_FAR = 100.0  # a start from which the force moves a chain ten times as far as the noise does
_BY_CHANCE = 1e-6  # how often independent chains are taken to share something
_SMALL_STEP = 1e-3
_PILOT_ERRORS = 6  # standard errors, by which a pilot's variance is raised to make it a bound


def pilot(sampler: Sampler, name: str) -> Trial:
    return Trial(sampler, f"pilot: {name}", seed=0, profile="default")


@lru_cache(maxsize=8)
def shares_randomness(sampler: Sampler) -> bool:
    """Whether the numbers of one call move together: calls then differ more than numbers do."""
    if sampler.traits.scheme and not sampler.traits.gradient_noise:
        return False
    trial = pilot(sampler, "shared randomness")
    dim = trial.dim(256 if trial.slow else 1)
    numbers = dim if trial.slow else 1024
    if numbers == 1:
        return False
    start = np.zeros((len(sampler.kind.states), numbers))
    start[0] = _FAR
    runs = [(gaussian(dim), start)]
    ends = np.array([advance(trial, runs, steps=2, step_size=0.01)[0][-1] for _ in range(_CALLS)])
    between, within = numbers * ends.mean(axis=1).var(ddof=1), ends.var(axis=1, ddof=1).mean()
    if not between > trial.rounding**2:  # nothing is random, or nothing is finite
        return False
    return bool(fdtrc(_CALLS - 1, _CALLS * (numbers - 1), between / within) < _BY_CHANCE)


def require_independent_chains(trial: Trial) -> None:
    if shares_randomness(trial.sampler):
        raise NotApplicable(
            "the numbers of one call share a random step, force or noise, which short runs "
            "cannot average away; a batched adapter that draws them for each chain would run it"
        )


@lru_cache(maxsize=8)
def _gradient_variance(sampler: Sampler) -> float:
    """A bound on σ², the variance of the gradient's noise.

    With one seed, four times the step doubles the thermal noise and quadruples the gradient's.
    """
    trial = pilot(sampler, "gradient noise")
    dim = trial.dim(256 if trial.slow else 1)
    chains, steps = max((512 if trial.slow else 8192) // dim, 1), trial.steps(2)
    origin = np.zeros((len(sampler.kind.states), chains, dim))
    given = {"steps": steps, "seed": trial.seed(chains)}
    short = np.array(trial.run(flat(dim), *origin, step_size=_SMALL_STEP / steps, **given))
    long = np.array(trial.run(flat(dim), *origin, step_size=4 * _SMALL_STEP / steps, **given))
    unmatched = (long - 2 * short).reshape(origin.shape)[-1]
    variance = unmatched.var() * steps / (2 * _SMALL_STEP) ** 2  # a bias is no part of it
    return float(variance * (1 + _PILOT_ERRORS * (2 / unmatched.size) ** 0.5))


def heating(trial: Trial, step_size: float, kT: float = 1.0, friction: float = 1.0) -> float:
    """The share of kT that declared gradient noise adds, which is h σ²/(2 ζ kT)."""
    if not trial.traits.gradient_noise:
        return 0.0
    require_independent_chains(trial)
    share = step_size * _gradient_variance(trial.sampler) / (2 * friction * kT)
    if share > MOST_HEATING:
        raise NotApplicable(
            f"at a step of {step_size:.3g} its gradient noise would add up to {share:.2g} "
            f"times the kT of {kT:.3g}"
        )
    return share if np.isfinite(share) else 0.0
