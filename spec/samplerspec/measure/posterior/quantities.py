"""What is judged of parameters and data: their elements, and functions of them.

The functions are fitted to simulations that the sampler never sees. A poor fit costs power, and
can raise no false alarm: any function of parameters and data must keep its law.
"""

from itertools import combinations

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.posterior.features import Warp, data_columns, ridged, summaries
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, stack, take

ALL_PAIRS = 12
"""Up to this many elements every pair is judged."""

PARTNERS = 2
"""Beyond that, each is paired with this many, those most correlated with it given the data."""

_AS_CDF = 0.85  # tanh(0.85 z) is within 0.02 of 2Φ(z) − 1


class Quantities:
    """Columns of values, each with a label and the name that owns it, in these groups of indices:

    - `elements`: each parameter, less what the data predict, which keeps its order in a data set;
    - `given`: the model's own quantities;
    - `conditionals`: each parameter, less what the data and the other parameters predict;
    - `distances`: how far each parameter is from what the data predict.
    """

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        theta, data = runs.simulated
        self.arrays = {
            name: np.flatnonzero(np.array(runs.names) == name) for name in dict.fromkeys(runs.names)
        }
        self._label(runs.labels, list(runs.joint.model.quantities or {}))
        self._warp_data = Warp(data_columns(data))
        self._warp_parameters = Warp(self._parameter_columns(runs.elements(theta)))
        self._regress(self._parameters(runs.elements(theta)), self.features(data))
        simulated = self.of(stack([theta], axis=1), data)[:, 0]
        self._warp_columns = Warp(simulated)
        self.pairs = _pairs(self.scores(simulated)[:, self.elements])

    def of(self, points: Batch, data: Batch) -> Array:
        """The columns (data sets, points, columns), from several points for each data set."""
        features, size = self.features(data), len(self.elements)
        parameters = self._parameters(self._runs.elements(points, leading=2))
        residuals = parameters[..., :size] - self.predicted(features)[:, None]
        conditionals = parameters @ self._on_others + (features @ self._on_data_too)[:, None]
        given = [
            self._runs.joint.quantities(take(points, np.s_[:, point]), data)
            for point in range(parameters.shape[1])
        ]
        # Sums round differently from row to row, which would break ties in a biased way.
        rounded = np.concatenate([np.stack(given, axis=1), conditionals], axis=-1, dtype=np.float32)
        rounded[np.isnan(rounded)] = -np.inf
        distances = np.abs(residuals)
        return np.concatenate([residuals, rounded[..., : self._rounded], distances], axis=-1)

    def scores(self, columns: Array) -> Array:
        """Each value's place among the model's own, from −1 to 1."""
        return np.asarray(np.tanh(_AS_CDF * self._warp_columns(columns)))

    def features(self, data: Batch) -> Array:
        """Standardised functions of each data set, and a constant."""
        warped = self._warp_data(data_columns(data))
        return np.column_stack([warped, np.ones(len(warped))])

    def predicted(self, features: Array) -> Array:
        """What the data predict of each element, in about its prior standard deviations."""
        return np.asarray(features @ self._on_data)

    def _label(self, elements: list[str], given: list[str]) -> None:
        others = elements if len(self.arrays) > 1 else []
        groups = [
            elements,
            given,
            [f"{label} relative to the other parameters" for label in others],
            [f"the distance of {label} from what the data predict" for label in elements],
        ]
        self.labels = [label for group in groups for label in group]
        names = self._runs.names
        self.owners = [*names, *given, *names[: len(others)], *names]
        ends = np.cumsum([len(group) for group in groups])
        indices = np.split(np.arange(ends[-1]), ends[:-1])
        self.elements, self.given, self.conditionals, self.distances = indices
        self._rounded = len(given) + len(others)

    def _parameter_columns(self, elements: Array) -> Array:
        extra = [part for own in self.arrays.values() for part in summaries(elements[..., own])]
        return np.concatenate([elements, *(part[..., None] for part in extra)], axis=-1)

    def _parameters(self, elements: Array) -> Array:
        return self._warp_parameters(self._parameter_columns(elements))

    def _regress(self, parameters: Array, features: Array) -> None:
        """Least squares for each parameter on the data, and on the data and the others."""
        both, split = np.hstack([parameters, features]), parameters.shape[1]
        gram = ridged(both.T @ both / len(both))
        self.precision = np.linalg.inv(gram[split:, split:])  # of the features
        self._on_data = self.precision @ gram[split:, self.elements]
        summarised = [name for name, own in self.arrays.items() for _ in summaries(both[:1, own])]
        owners = np.array([*self._runs.names, *summarised])
        weights = np.eye(len(gram), len(self.elements))
        for name, own in self.arrays.items():
            rest = np.r_[np.flatnonzero(owners != name), split : len(gram)]
            fitted = np.linalg.solve(gram[np.ix_(rest, rest)], gram[np.ix_(rest, own)])
            weights[np.ix_(rest, own)] = -fitted
        self._on_others, self._on_data_too = weights[:split], weights[split:]


def _pairs(scores: Array) -> list[tuple[int, int]]:
    size = scores.shape[1]
    if size <= ALL_PAIRS:
        return list(combinations(range(size), 2))
    strength = np.nan_to_num(np.abs(np.corrcoef(scores.T)))
    np.fill_diagonal(strength, -1)
    partners = np.argsort(-strength, axis=1)[:, :PARTNERS].tolist()
    return sorted({(min(a, b), max(a, b)) for a in range(size) for b in partners[a]})
