"""Pictures of the difference between two rank ECDFs, with a band."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure.posterior.quantities import Quantities

_LEVELS = np.linspace(0.025, 0.975, 20)
_BAND = 3.48  # standard errors, outside which one of the 20 levels falls once in a hundred
_MOST_NUMBERS = 2**22  # ranks that are kept: 16 MB
_POINTS = 4  # of a data set's draws; more would hardly narrow the band
_MOST_FIGURES = 4


class RankPlots:
    """Keeps the ranks of the first data sets of a comparison."""

    def __init__(self) -> None:
        self._exact: list[Array] = []
        self._drawn: list[Array] = []

    def keep(self, exact: Array, drawn: Array) -> None:
        if sum(ranks.size for ranks in self._exact + self._drawn) < _MOST_NUMBERS:
            # Batches may differ in their number of points, and each is brought to the same.
            for kept, ranks in ((self._exact, exact), (self._drawn, drawn)):
                points = np.arange(_POINTS) * ranks.shape[1] // _POINTS
                kept.append(ranks[:, points].astype(np.float32))

    def draw(self, trial: Trial, quantities: Quantities, first: list[int], where: str) -> None:
        """Plot the columns `first`, then the parameters and given quantities that differ most."""
        if not self._exact:
            return
        exact, drawn = np.concatenate(self._exact), np.concatenate(self._drawn)
        shifts, squares = (np.mean(drawn**k - exact**k, axis=(0, 1)) for k in (1, 2))
        named = np.r_[quantities.elements, quantities.given]
        worst = named[np.argsort(-np.hypot(shifts, squares)[named])].tolist()
        for column in list(dict.fromkeys(first + worst))[:_MOST_FIGURES]:
            excess = _ecdfs(exact[..., column]) - _ecdfs(drawn[..., column])
            band = _BAND * excess.std(axis=0) / np.sqrt(len(excess))
            outline = np.r_[_LEVELS, _LEVELS[::-1], _LEVELS[0]], np.r_[band, -band[::-1], band[0]]
            trial.plot(
                f"Rank ECDF of {quantities.labels[column]}{where}, from {len(excess):,} data sets",
                "fractional rank",
                "ECDF, less the draws' own",
                {
                    "true values": (_LEVELS, excess.mean(axis=0), "line"),
                    "99% band": (*outline, "line"),
                },
            )


def _ecdfs(ranks: Array) -> Array:
    """For each data set, the share of its ranks at or below each level."""
    return np.asarray(np.mean(ranks[..., None] <= 2 * _LEVELS - 1, axis=1))
