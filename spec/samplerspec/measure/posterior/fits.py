"""The ranks of true parameters among a fit's draws, beside ranks that should have their law."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.posterior.quantities import Quantities
from samplerspec.measure.posterior.ranks import ranks
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, count, take

DRAWS = 128
"""What a fit is asked for: cheap beside its warm-up, and several autocorrelation times."""

KEPT = 32
"""How many of those are ranked. All of them would sharpen a mean rank by under 3%."""


class Fits:
    """Fits simulated data sets, until none of the `left` fits remain."""

    def __init__(self, runs: Runs, left: float) -> None:
        self._runs, self.left = runs, left

    def untied(self, data_sets: int) -> Array:
        """For each element, the chance that a draw differs from the truth, from a pilot."""
        runs = self._runs
        data_sets = int(min(data_sets, self.left / 4))  # the pilot must leave most of the fits
        if not runs.tied.any() or not data_sets:
            return np.ones(len(runs.tied))
        theta, data = runs.draw(data_sets)
        draws = runs.elements(self._kept(data, KEPT), leading=2)
        untied = np.mean(draws != runs.elements(theta)[:, None], axis=(0, 1))
        return np.where(runs.tied, untied, 1.0)

    def ranked(
        self, quantities: Quantities, data_sets: int, twice: bool
    ) -> tuple[Array, Array, Batch] | None:
        """The ranks of the truth in each of two sets of draws, those of each set in the other,
        and the data. The sets are from two fits, or else are the halves of one.
        """
        data_sets = int(min(data_sets, self.left / (2 if twice else 1)))
        if not data_sets:
            return None
        theta, data = self._runs.draw(data_sets)
        sizes = [KEPT // 2] * 2 if twice else [KEPT]
        parts = [take(theta, np.s_[:, None]), *(self._kept(data, size) for size in sizes)]
        if self._runs.trial.failed:
            return None
        points = {name: np.concatenate([part[name] for part in parts], axis=1) for name in theta}
        truth, first, second = np.split(quantities.of(points, data), [1, 1 + KEPT // 2], axis=1)
        exact = np.concatenate([ranks(truth, first), ranks(truth, second)], axis=1)
        return exact, np.concatenate([ranks(first, second), ranks(second, first)], axis=1), data

    def _kept(self, data: Batch, size: int) -> Batch:
        """Draws at random places, so that no place in a run goes unseen, in their order."""
        self.left -= count(data)
        places = np.sort(self._runs.trial.rng.choice(DRAWS, size, replace=False))
        return take(self._runs.fit(data, DRAWS), np.s_[:, places])
