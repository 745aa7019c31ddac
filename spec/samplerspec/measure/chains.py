"""What is asked of long, autocorrelated chains. Each chain gives one independent value.

`z` holds the normal score of each coordinate, in the shape (chains, draws, dim).
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from samplerspec.arrays import Array
from samplerspec.evidence.observations import Observation, mean

ON_ONE, ON_PAIR, ON_QUANTILE = 1.5, 2, 0.6  # times the tolerance, which all take about as long
ALLOWED = 0.4  # of the tolerance, for what warm-up and adaptation leave behind
_FROZEN = 0.01  # standard deviations: a chain that spans less would need 10⁷ draws to cross
_STUCK_CHAINS = 0.05  # the share that a bad start may leave frozen
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
TAIL = 0.003  # the furthest that a few dozen good chains surely reach, in each coordinate
_FAR_TAILS = (1e-3, 1e-4)  # which only all coordinates together can show


def frozen(z: Array) -> Array:
    """For each chain and coordinate, whether it stands still, from the start or from halfway."""
    return np.asarray(np.ptp(z[:, z.shape[1] // 2 :], axis=1) < _FROZEN)


def movement(where: str, z: Array) -> Iterator[Observation]:
    """Exact draws that are repeated have the right law, and are of no use."""
    for i, stuck in enumerate(frozen(z).T):
        key = f"the share of chains that stand still in coordinate {i} {where}"
        yield mean(key, stuck, 0.0, 0.5, _STUCK_CHAINS).optional()


def moments(
    where: str, z: Array, tolerance: float, names: Sequence[str] = (), doubt: float = 0.0
) -> Iterator[Observation]:
    """The variance and the mean, of each coordinate and of all together.

    Other quantities have `names`. Scores that are themselves uncertain have their `doubt`.
    """
    allowance, means, squares = ALLOWED * tolerance + doubt, z.mean(axis=1), np.mean(z * z, axis=1)
    wider, tolerance = ON_ONE * tolerance + doubt, tolerance + doubt
    for i in range(z.shape[-1]):
        name = f"{names[i] if names else f'coordinate {i}'} {where}"
        key = f"the relative variance of {name}"
        yield mean(key, squares[:, i], 1.0, wider, allowance).bounding()
        yield mean(f"the mean, in standard deviations, of {name}", means[:, i], 0, wider, allowance)
    yield mean(f"the relative variance {where}", squares.mean(axis=1), 1.0, tolerance, allowance)
    key = f"the mean, in standard deviations, {where}"
    yield mean(key, means.mean(axis=1), 0.0, tolerance, allowance)


def dependence(where: str, z: Array, correlation: float, tolerance: float) -> Iterator[Observation]:
    """Each pair's correlation and, where there should be none, that of their sizes too."""
    margins = ON_PAIR * tolerance, ALLOWED * tolerance
    sizes = (abs(z) - (2 / np.pi) ** 0.5) / (1 - 2 / np.pi) ** 0.5
    products, size_products = (v.mT @ v / z.shape[1] for v in (z, sizes))
    for i, j in combinations(range(z.shape[-1]), 2):
        pair, expected = f"coordinates {i} and {j} {where}", correlation ** (j - i)
        yield mean(f"the correlation of {pair}", products[:, i, j], expected, *margins)
        if not correlation:
            key = f"the correlation of the sizes of {pair}"
            yield mean(key, size_products[:, i, j], 0.0, *margins)


def quantiles(where: str, z: Array, tolerance: float) -> Iterator[Observation]:
    """The shares of draws below fixed quantiles of the target, and in its tails."""
    # A sticky chain enters a tail seldom and stays long, so all of a batch may miss it. The share
    # is then known no better than from as many independent draws as the bulk is worth.
    worth = 2 / max(float(np.mean(z * z, axis=1).var(axis=0).max()), 2 / z.shape[1])

    def beyond(key: str, events: Array, due: float, margin: float, allowed: float) -> Observation:
        least_sd = (due * (1 - due) / worth / np.prod(events.shape[2:])) ** 0.5
        shares = events.reshape(len(events), -1).mean(axis=1)
        return mean(key, shares, due, margin, allowed, least_sd=least_sd)

    margin = ON_QUANTILE * tolerance
    for i, column in enumerate(np.ascontiguousarray(np.moveaxis(z, -1, 0))):
        name = f"coordinate {i} {where}"
        for due in _QUANTILES:
            key = f"the share below the {due:.0%} quantile of {name}"
            yield beyond(key, column < _score(due), due, margin, margin / 3)
        for side, sign in (("lowest", 1), ("highest", -1)):
            key = f"the share in the {side} {TAIL:.1%} of {name}"
            yield beyond(key, sign * column < _score(TAIL), TAIL, 0.9 * TAIL, 0.2 * TAIL)
    for due in _FAR_TAILS:
        key = f"the share in the outer {2 * due:.2%} of each coordinate {where}"
        yield beyond(key, -abs(z) < _score(due), 2 * due, due, 0.5 * due).optional()


def _score(share: float) -> float:
    return NormalDist().inv_cdf(share)
