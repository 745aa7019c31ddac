"""A pilot run that finds how many steps a kernel needs to forget its start.

A kernel that barely moves keeps any law, so its bias shows only in the share that it forgets.
"""

from dataclasses import dataclass

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import Undecided
from samplerspec.measure.posterior.runs import Runs

LEAST_SHARE = 0.25
"""Of its start, what every element must forget in the steps that are chosen."""

SPAN = 16
"""How much longer a run is taken for the long run. A free walk then shows a share of 0.1."""

# Preferred where it can be had. A funnel relaxes at many rates, and hops that forgot a quarter
# showed only half of its bias.
_AMPLE_SHARE = 0.6
_GROWTH = 4  # from one length of hop to the next
_HOPS = 4  # of each length
_LEAST_LONGEST = 64  # steps, so that a slow drift can show beneath a quick jitter


@dataclass(frozen=True)
class Forgetting:
    """In `steps`, each element forgets `shares` of its start."""

    steps: int
    shares: Array
    untied: Array  # the chance that an element differs after the longest hop

    @property
    def cost(self) -> float:
        """In proportion to the work that a bound on every element takes."""
        return float(self.steps / self.shares.min() ** 2)


def find_forgetting(runs: Runs, chains: int, longest: int) -> Forgetting:
    """Lengthen the hops until their size stops growing, and choose the cheapest that will do."""
    theta, data = runs.draw(chains)
    sizes: dict[int, Array] = {}
    steps = 1
    while True:
        path = [theta]
        for _ in range(_HOPS):
            path.append(runs.advance(path[-1], data, steps))
        theta, hops = path[-1], np.diff([runs.elements(point) for point in path], axis=0)
        last = np.mean(hops**2, axis=0)
        untied = np.where(runs.tied, np.mean(hops != 0, axis=(0, 1)), 1.0)
        found = [Forgetting(k, _shares(size, last, runs.tied), untied) for k, size in sizes.items()]
        enough = [each for each in found if each.shares.min() >= LEAST_SHARE]
        if steps >= _LEAST_LONGEST and enough and enough[0].steps * SPAN <= steps:
            ample = [each for each in enough if each.shares.min() >= _AMPLE_SHARE]
            return min(ample or enough, key=lambda each: each.cost)
        if runs.trial.failed:
            raise Undecided("the pilot run failed")
        if steps >= longest:
            short = next(each for each in found if each.steps * SPAN == steps)
            raise Undecided(
                f"{runs.labels[np.argmin(short.shares)]} mixes too slowly for its bias to be "
                f"bounded: it has not settled in {steps:,} steps; "
                "make each step of the adapter several of the kernel, or reparametrise"
            )
        sizes[steps], steps = last, steps * _GROWTH


def _shares(short: Array, long: Array, tied: Array) -> Array:
    """The ratio of squared hops, in which each chain counts alike, whatever its scale.

    A real number that never moves is stuck, but the data may leave an integer only one value.
    """
    moved = short + long > 0
    fractions = np.divide(short, short + long, out=np.zeros_like(short), where=moved)
    fraction = fractions.sum(axis=0) / np.maximum(moved.sum(axis=0), 1)
    shares = fraction / np.maximum(1 - fraction, fraction)
    return np.asarray(np.where(tied, shares, shares * moved.mean(axis=0)))
