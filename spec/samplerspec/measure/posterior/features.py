"""Tame numbers from parameters and data of any scale and tails, for a linear regression."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.batches import Batch

_HUGE = 1e100  # stands for infinity, and can still be squared
_TINY = 1e-100
_DECADES = 5.0  # a positive column whose outer percentiles differ by this factor is put in logs
_OUTLIER = 8.0  # scales from the centre, beyond which no normal sample reaches
_QUARTILE = 0.6745  # of the standard normal
_MOST_COLUMNS = 256  # of one array of data; neighbours are averaged beyond that
_RIDGE = 1e-8  # of the mean square, so that columns which repeat one another can be solved for


class Warp:
    """Maps each column, keeping its order, to about a standard normal. It is fitted to a sample."""

    def __init__(self, sample: Array) -> None:
        low, high = np.quantile(_finite(sample), [0.01, 0.99], axis=0)
        self._logs = (sample.min(axis=0) > 0) & (high > _DECADES * low)
        logged = self._logged(sample)
        self._centre = np.median(logged, axis=0)
        distances = np.abs(logged - self._centre)
        typical, average = np.median(distances, axis=0) / _QUARTILE, distances.mean(axis=0)
        self._scale = np.where(typical > 0, typical, np.where(average > 0, average, 1.0))
        self._heavy = distances.max(axis=0) > _OUTLIER * self._scale

    def __call__(self, values: Array) -> Array:
        scores = (self._logged(values) - self._centre) / self._scale
        scores[..., self._heavy] = np.arcsinh(scores[..., self._heavy])
        return np.asarray(scores)

    def _logged(self, values: Array) -> Array:
        values = _finite(values)
        values[..., self._logs] = np.log(np.maximum(values[..., self._logs], _TINY))
        return values


def _finite(values: Array) -> Array:
    """NaN, which a quantity may give outside the support, counts as the lowest value."""
    return np.asarray(np.fmin(np.fmax(values, -_HUGE), _HUGE))


def summaries(array: Array) -> list[Array]:
    """The mean and the spread along the last axis, on which a hierarchy's upper level depends."""
    return [array.mean(axis=-1), array.std(axis=-1)] if array.shape[-1] > 1 else []


def data_columns(data: Batch) -> Array:
    """A row for each data set: its entries, and the summaries of each of its arrays."""
    columns = []
    for array in data.values():
        entries = array.reshape(len(array), -1).astype(float)
        columns += summaries(entries)
        if entries.shape[1] > _MOST_COLUMNS:
            starts = np.arange(_MOST_COLUMNS) * entries.shape[1] // _MOST_COLUMNS
            entries = np.add.reduceat(entries, starts, axis=1)
        columns.append(entries)
    return np.column_stack(columns)


def ridged(gram: Array) -> Array:
    """A matrix of mean products of standardised columns, made safe to invert."""
    return np.asarray(gram + _RIDGE * np.eye(len(gram)))
