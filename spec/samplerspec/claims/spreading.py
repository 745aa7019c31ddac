"""How far a sampler's free particles spread, which many claims ask in their own units."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.claims.fairness import heating, narrowed, require_independent_chains
from samplerspec.errors import NotApplicable
from samplerspec.evidence.intervals import NormalVariance
from samplerspec.evidence.observations import Observation, variance
from samplerspec.targets.product import flat

SMALL_STEP = 0.01
"""A step over the friction, at which no time scale of an unnamed scheme's own shows."""


class _NormalSpread(NormalVariance):
    @property
    def estimate(self) -> float:
        return sqrt(super().estimate)

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = super().interval(alpha)
        return sqrt(low), sqrt(high)


def rms(
    key: str, values: Array, expected: float, tolerance: float, allowance: float = 0.0
) -> Observation:
    """The root mean square of centred normals. The margins are shares of their variance."""
    margins = expected * (tolerance + allowance) / 2, expected * allowance / 2
    seen = Observation(key, values.ravel(), _NormalSpread(1.5 * tolerance), expected, *margins)
    return seen.bounding(gain=2)


def pooled(trial: Trial, wanted: int = 128) -> int:
    """How many independent coordinates to pack into a chain."""
    dim = trial.dim(wanted)
    if trial.slow and dim < max(wanted / 4, 8):
        raise NotApplicable(f"one chain at a time in {dim} dimension(s) is too slow for this")
    return dim


def pool(trial: Trial, dim: int, observe: Callable[[int], Observation]) -> None:
    """Measure one quantity in batches of one shape, so that an adapter compiles once."""
    require_independent_chains(trial)
    draws = 2**10 if trial.slow else 2**15
    trial.measure(lambda chains: [observe(chains)], dim, Budget(first=max(draws // dim, 2)))


def free_steps(trial: Trial) -> int:
    """Enough steps to outlast whatever a sampler remembers."""
    return max(2 if trial.traits.scheme else 16, 4 * trial.traits.warmup)


def free_spread(
    trial: Trial,
    key: str,
    expected: float,
    *,
    time: float,
    unit: float = 1.0,
    squared: bool = False,
    finer: int = 1,
    **bath: float,
) -> None:
    """Observe the rms displacement (or its square) of free overdamped particles, times `unit`.

    Noise that is shared between steps, or a hidden state, loses a little of the variance at the
    start. Without a scheme, two steps' worth is allowed for, or half of the warm-up's.
    """
    dim, steps = pooled(trial), finer * free_steps(trial)
    exact = trial.traits.scheme and not trial.traits.warmup
    allowance = 0.0 if exact else 1 / (8 * finer)

    if not trial.traits.scheme:
        # A scheme may have a time scale of its own, so go for a shorter time and scale up.
        shorter = min(1.0, SMALL_STEP * steps * bath.get("friction", 1.0) / time)
        time, unit = time * shorter, unit / sqrt(shorter)
    allowance += heating(trial, time / steps, **bath)
    tolerance = narrowed((2 if exact else 5) * trial.tolerance, allowance)

    def observe(chains: int) -> Observation:
        start = np.zeros((chains, dim))
        x = unit * trial.run(flat(dim), start, steps=steps, step_size=time / steps, **bath)
        if squared:
            most = (tolerance + allowance) * expected
            return variance(key, x, expected, most, allowance * expected)
        return rms(key, x, expected, tolerance, allowance)

    pool(trial, dim, observe)
