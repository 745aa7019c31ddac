"""Confidence sequences: intervals that cover the truth at every sample size at once.

Each inverts an e-value, so Ville's inequality bounds the chance that it ever misses by `alpha`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import expm1, inf, lgamma, log, log1p, pi, sqrt
from typing import Protocol

import numpy as np

from samplerspec.arrays import Array


class Estimator(Protocol):
    """Takes values in batches, and gives an interval that holds whenever one looks."""

    count: int

    def add(self, values: Array) -> None: ...

    @property
    def estimate(self) -> float: ...

    def interval(self, alpha: float) -> tuple[float, float]: ...


def _sum_of_squares(values: Array) -> float:
    # Not a BLAS dot product, whose rounding depends on the number of threads.
    return float(np.einsum("i,i->", values, values))


@dataclass
class NormalVariance:
    """The variance of independent centred normals, by a gamma mixture over the precision.

    With b = a + n/2, log E ≥ ½ ln(a/b) − 1/(12a) + b (u − 1 − ln u) for u = (a + Q/2σ²)/b,
    and u − 1 − ln u ≤ c confines u to [1 − √(2c), 1 + √(2c) + c].
    """

    resolution: float  # the relative error that the mixture is tuned to see
    count: int = 0
    squares: float = 0.0

    def add(self, values: Array) -> None:
        self.count += values.size
        self.squares += _sum_of_squares(values)

    @property
    def estimate(self) -> float:
        return self.squares / self.count

    def interval(self, alpha: float) -> tuple[float, float]:
        a = max(self.resolution**-2, 1.0)
        half = self.count / 2
        b = a + half
        c = log(b / a) / 2 + 1 / (12 * a) - log(alpha)
        most, least = half + sqrt(2 * b * c) + c, half - sqrt(2 * b * c)
        return self.squares / (2 * most), self.squares / (2 * least) if least > 0 else inf


@dataclass
class _Mean:
    count: int = 0
    estimate: float = 0.0

    def add(self, values: Array) -> None:
        self.count += values.size
        self.estimate += (float(values.mean()) - self.estimate) * values.size / self.count

    def interval(self, alpha: float) -> tuple[float, float]:
        radius = self.radius(alpha)
        return self.estimate - radius, self.estimate + radius

    def radius(self, alpha: float) -> float:
        raise NotImplementedError


@dataclass(kw_only=True)
class NormalMean(_Mean):
    """The mean of independent normals of known spread, by Robbins's normal mixture."""

    sd: float
    resolution: float

    def radius(self, alpha: float) -> float:
        r = (self.sd / self.resolution) ** 2
        spent = log1p(self.count / r) - 2 * log(alpha)
        return self.sd * sqrt((self.count + r) * spent) / self.count


@dataclass(kw_only=True)
class BoundedMean(_Mean):
    """The mean of independent values of any law on an interval, by empirical Bernstein bets."""

    least: float
    most: float
    surprise: float = 0.0  # squared distances from the estimate that stood before each batch

    BETS = tuple(0.9 * 0.4**k for k in range(16))

    def add(self, values: Array) -> None:
        self.surprise += _sum_of_squares(values - self.estimate)
        super().add(values)

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = super().interval(alpha)
        return max(low, self.least), min(high, self.most)

    def radius(self, alpha: float) -> float:
        spent, width = log(2 * len(self.BETS) / alpha), self.most - self.least
        variance = self.surprise / width**2
        best = min((spent - (log1p(-bet) + bet) * variance) / bet for bet in self.BETS)
        return width * best / self.count


@dataclass
class Proportion(_Mean):
    """The chance of independent events, by Jeffreys's beta mixture. It is sharp after very few."""

    HALVINGS = 30

    def interval(self, alpha: float) -> tuple[float, float]:
        hits, misses = self.count * self.estimate, self.count * (1 - self.estimate)
        mixture = lgamma(hits + 0.5) + lgamma(misses + 0.5) - lgamma(self.count + 1) - log(pi)

        def end(inside: float, outside: float) -> float:
            for _ in range(self.HALVINGS if inside != outside else 0):
                p = (inside + outside) / 2
                fits = hits * log(p) + misses * log1p(-p) > mixture + log(alpha)
                inside, outside = (p, outside) if fits else (inside, p)
            return outside

        estimate = round(hits) / self.count  # a running mean may stray past 0 or 1
        return end(estimate, 0.0), end(estimate, 1.0)


@dataclass
class StudentMean(_Mean):
    """The mean of independent values of unknown spread, by Lai's t mixture.

    Exact for normal values and asymptotic otherwise, so what rests on it is called approximate.
    """

    scatter: float = 0.0
    prior: float = 0.0
    least_sd: float = 0.0  # what is known of the spread, where rare values may not have shown it

    def add(self, values: Array) -> None:
        # The first batch's size, known before any data, says what sample sizes to tune to.
        self.prior = self.prior or max(values.size / 8, 0.1)
        centre = float(values.mean())
        between = self.count * values.size / (self.count + values.size)
        shift = centre - self.estimate
        self.scatter += _sum_of_squares(values - centre) + between * shift * shift
        super().add(values)

    def radius(self, alpha: float) -> float:
        n, total = self.count, self.count + self.prior
        share = -expm1((2 * log(alpha) + log(self.prior / total)) / n) * total / n
        variance = max(self.scatter / n, self.least_sd**2)
        return sqrt(variance * share / (1 - share)) if share < 1 else inf


@dataclass
class Computed:
    """Numbers without sampling error, of which the worst is kept."""

    badness: Callable[[Array], Array]
    rounding: float = 0.0
    count: int = 0
    estimate: float = 0.0

    def add(self, values: Array) -> None:
        seen = np.append(values, self.estimate) if self.count else values
        self.estimate = float(seen[np.argmax(np.where(np.isfinite(seen), self.badness(seen), inf))])
        self.count += values.size

    def interval(self, alpha: float) -> tuple[float, float]:
        return self.estimate - self.rounding, self.estimate + self.rounding
