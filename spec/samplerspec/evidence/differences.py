"""Bounded differences whose mean should be zero."""

from dataclasses import dataclass
from math import log, log1p

import numpy as np

from samplerspec.arrays import Array
from samplerspec.evidence.observations import Observation

# Each stake, with what it costs for a unit of squared value. The grid loses at most 7% of the
# evidence of the best stake, and reaches the stakes that suit a hundred million values.
_BETS = [(stake, -log1p(-stake) - stake) for stake in (0.8 * 0.6**k for k in range(16))]


@dataclass
class CentredMean:
    """The mean of values of any law between ±`reach`, sharpest where that mean is near zero.

    For x ≥ −1 and 0 ≤ λ < 1, exp(λx − ψx²) ≤ 1 + λx with ψ = −ln(1 − λ) − λ. So the product of
    exp(λ(x − μ) − ψx²) is a supermartingale if each x has the mean μ given the earlier ones.
    `BoundedMean` centres on its running estimate, and so has to allow for twice the reach.
    """

    reach: float
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, values: Array) -> None:
        self.count += values.size
        self.total += float(values.sum())
        self.squares += float(np.einsum("i,i->", values, values))

    @property
    def estimate(self) -> float:
        return self.total / self.count

    def interval(self, alpha: float) -> tuple[float, float]:
        spent, squares = log(2 * len(_BETS) / alpha), self.squares / self.reach**2
        best = min([(spent + cost * squares) / stake for stake, cost in _BETS])
        radius = self.reach * best / self.count
        return max(self.estimate - radius, -self.reach), min(self.estimate + radius, self.reach)


def balanced(
    key: str, differences: Array, reach: float, tolerance: float, required: bool = True
) -> Observation:
    """Differences between ±`reach`, each of which should have mean zero given the earlier ones."""
    return Observation(key, differences, CentredMean(reach), 0.0, tolerance, required=required)
