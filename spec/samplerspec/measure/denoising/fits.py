"""Least squares on the numbers of a batch."""

from typing import NamedTuple

import numpy as np

from samplerspec.arrays import Array


class Fit(NamedTuple):
    """The weight of each term, and what they leave unexplained."""

    weights: list[float]
    residual: Array

    @property
    def miss(self) -> float:
        return float(abs(self.residual).max())


def fit(values: Array, *terms: Array | float) -> Fit:
    """The weighted sum of the terms that is nearest to the values. All must be finite."""
    columns = np.stack([np.broadcast_to(term, values.shape).ravel() for term in terms], axis=1)
    weights = np.linalg.lstsq(columns, values.ravel())[0]
    return Fit(weights.tolist(), values - (columns @ weights).reshape(values.shape))


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
