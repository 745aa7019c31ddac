"""What is random in a Langevin sampler: its seeds, a noisy force, a random step.

A pilot run looks at each sampler once. It has seeds of its own, so that no result depends on
which check asked first.
"""

from functools import lru_cache, partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.contract.sampler import Sampler
from samplerspec.measure import paired
from samplerspec.measure.packing import at_rest, run_packed
from samplerspec.targets.product import flat, gaussian
from samplerspec.theory import linear

_CALLS = 16  # enough that a step drawn from two values differs between some of them
_FAR = 100.0  # a start from which the force moves a chain ten times as far as the noise does
_BRIEF = 1e-3  # a time over which friction does nothing
_UNPAIRED = 0.1  # a longer one, for a gradient's noise to show beside noise that does not cancel
_ERRORS = 6  # standard errors, by which a pilot's variance is raised to make it a bound


def pilot(sampler: Sampler, name: str) -> tuple[Trial, int]:
    """A trial for the pilot run of that name, and the dimension in which to run it."""
    trial = Trial(sampler, f"pilot: {name}", seed=0, profile="default")
    return trial, trial.dim(256 if trial.slow else 1)


@lru_cache(maxsize=8)
def replays(sampler: Sampler) -> bool:
    """Whether a seed repeats its noise."""
    trial, dim = pilot(sampler, "replay")
    advance = partial(run_packed, trial, flat(dim), steps=2, step_size=0.01)
    return paired.replays(advance, at_rest(trial, 48), trial.seed(48))


@lru_cache(maxsize=8)
def shares_randomness(sampler: Sampler) -> bool:
    """Whether the numbers of one call share a random step, force or noise."""
    trial, dim = pilot(sampler, "shared randomness")
    numbers = dim if trial.slow else 1024
    if numbers == 1 or (sampler.traits.scheme and not sampler.traits.gradient_noise):
        return False
    start = at_rest(trial, numbers)
    start[0] = _FAR
    run = partial(run_packed, trial, gaussian(dim), start, steps=2, step_size=0.01)
    return paired.move_together(np.array([run()[-1] for _ in range(_CALLS)]), trial.rounding)


@lru_cache(maxsize=8)
def gradient_variance(sampler: Sampler) -> float:
    """A bound on σ², the variance of the gradient's noise, or 0 if none is declared.

    With one seed, four times the step doubles the thermal noise and quadruples the gradient's.
    Where seeds do not replay, it is what a run spreads beyond its thermal noise.
    """
    if not sampler.traits.gradient_noise:
        return 0.0
    trial, dim = pilot(sampler, "gradient noise")
    numbers, steps = 512 if trial.slow else 8192, trial.steps(2)
    start, seed = at_rest(trial, numbers), trial.seed(numbers)

    def after(time: float) -> Array:
        ends = run_packed(trial, flat(dim), start, seed, steps=steps, step_size=time / steps)
        return np.asarray(ends[-1])

    if replays(sampler):
        time, kicks, thermal = 2 * _BRIEF, after(4 * _BRIEF) - 2 * after(_BRIEF), 0.0
    else:
        free = linear.underdamped if len(start) == 2 else linear.overdamped
        time, kicks, thermal = _UNPAIRED, after(_UNPAIRED), free(None, 0, _UNPAIRED).noise[-1, -1]
    most = kicks.var() * (1 + _ERRORS * (2 / numbers) ** 0.5)  # a bias is no part of it
    variance = (most - thermal) * steps / time**2
    return float(variance) if 0 < variance < np.inf else 0.0


def heating(sampler: Sampler, step_size: float, kT: float, friction: float) -> float:
    """The share of kT that declared gradient noise adds at most, which is h σ²/(2 ζ kT)."""
    return step_size * gradient_variance(sampler) / (2 * friction * kT)
