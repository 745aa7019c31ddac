"""The words in which a check says what it saw and what it should have seen.

`tolerance` is the largest error that a pass leaves possible. `allowance` is the part of it that a
correct sampler may really have. Both are absolute, and sampling stops sooner the further apart
they are.
"""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.evidence import intervals
from samplerspec.evidence.measurement import Side


@dataclass(frozen=True)
class Observation:
    """One batch of values that bear on the quantity named `key`."""

    key: str
    values: Array
    estimator: intervals.Estimator
    expected: float
    tolerance: float
    allowance: float = 0.0
    side: Side = "both"
    required: bool = True
    wording: str = "{key} is {measured}, but should be {expected}"
    gain: float = 0.0  # see `bounding`

    def optional(self, optional: bool = True) -> "Observation":
        """It can fail the check, but a pass does not wait for it."""
        return replace(self, required=not optional)

    def saying(self, wording: str) -> "Observation":
        """Word a failure, with the fields {key}, {measured} and {expected}."""
        return replace(self, wording=wording)

    def bounding(self, gain: float = 1.0) -> "Observation":
        """Mark a variance or a temperature, whose relative error the result states as its bound.

        A run that shows only a share of the sampler's error has the inverse of it as its `gain`.
        """
        return replace(self, gain=gain)

    def one_sided(self, side: Side) -> "Observation":
        return replace(self, side=side)


def _flat(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float).ravel()


def variance(
    key: str, values: ArrayLike, expected: float, tolerance: float, allowance: float = 0.0
) -> Observation:
    """The variance of independent normal values of mean zero."""
    estimator = intervals.NormalVariance(1.5 * (tolerance - allowance) / expected)
    return Observation(key, _flat(values), estimator, expected, tolerance, allowance).bounding()


def mean(
    key: str,
    values: ArrayLike,
    expected: float,
    tolerance: float,
    allowance: float = 0.0,
    *,
    sd: float | None = None,
    bounds: tuple[float, float] | None = None,
    least_sd: float = 0.0,
) -> Observation:
    """The mean of independent values.

    The error rates are proved for normal values of known `sd`, and for any values within
    `bounds`. With neither they are approximate, and `least_sd` keeps values that are mostly zero
    from being taken for precise.
    """
    estimator: intervals.Estimator
    if sd is not None:
        estimator = intervals.NormalMean(sd=sd, resolution=1.5 * (tolerance - allowance))
    elif bounds is not None:
        guess = min(max(expected, bounds[0]), bounds[1])
        estimator = intervals.BoundedMean(least=bounds[0], most=bounds[1], estimate=guess)
    else:
        estimator = intervals.StudentMean(least_sd=least_sd)
    return Observation(key, _flat(values), estimator, expected, tolerance, allowance)


def share(
    key: str, events: ArrayLike, expected: float, tolerance: float, allowance: float = 0.0
) -> Observation:
    """The probability of an event, from independent trials of it."""
    return mean(key, events, expected, tolerance, allowance, bounds=(0.0, 1.0))


def fair(key: str, heads: ArrayLike, tolerance: float) -> Observation:
    """Independent tosses of a coin that should be fair."""
    return Observation(key, _flat(heads), intervals.Proportion(), 0.5, tolerance)


def agreement(left: Array, right: Array) -> Array:
    """For each row, the mean product of signs."""
    return np.asarray(np.mean(np.sign(left) * np.sign(right), axis=1))


def unrelated(key: str, agreements: Array, tolerance: float) -> Observation:
    """Independent values between −1 and 1 whose mean is zero, as products of unrelated signs."""
    return mean(key, agreements, 0.0, tolerance, bounds=(-1.0, 1.0))


def equal(
    key: str, values: ArrayLike, expected: float, rounding: float = 1e-9, allowance: float = 0.0
) -> Observation:
    """Computed numbers, each of which equals `expected` to within rounding and the allowance."""
    estimator = intervals.Computed(lambda seen: np.abs(seen - expected), rounding)
    return Observation(key, _flat(values), estimator, expected, allowance + 2 * rounding, allowance)


def at_least(key: str, values: ArrayLike, bound: float) -> Observation:
    """Computed numbers, none of which is below `bound`."""
    return Observation(key, _flat(values), intervals.Computed(np.negative), bound, 0, 0, "at least")


def at_most(key: str, values: ArrayLike, bound: float) -> Observation:
    """Computed numbers, none of which is above `bound`."""
    return Observation(key, _flat(values), intervals.Computed(np.positive), bound, 0, 0, "at most")


def reported(key: str, value: float, expected: float) -> Observation:
    """A number shown beside its ideal, which nothing that the sampler declared holds it to."""
    return equal(key, value, expected, 0.0, allowance=inf)
