"""Ranks that keep their ties, and what a shift in them means."""

from math import pi, sqrt

import numpy as np

from samplerspec.arrays import Array

SHIFT_SLOPE = 1 / sqrt(pi)
"""The mean rank, from −1 to 1, of a normal draw that is shifted by one standard deviation."""

WIDTH_SLOPE = 2 / (pi * sqrt(3))
"""The change in the mean squared rank of a normal draw for a unit of log width."""

LEAST_UNTIED = 0.05
"""The least chance counted that two draws differ, so that a certain value has a scale."""


def ranks(points: Array, references: Array) -> Array:
    """The share of the references below each point, less the share above.

    Both are (data sets, points, columns). Only a data set's own references count.
    """
    total = np.zeros(points.shape, np.int8)
    for reference in np.moveaxis(references[:, :, None], 1, 0):
        total += points > reference
        total -= points < reference
    return np.asarray(total / references.shape[1])


def slope_with_ties(untied: Array) -> Array:
    """`SHIFT_SLOPE` for elements whose independent draws differ with this chance.

    A shift of one standard deviation moves the mean rank of a coin by √(untied / 2), which is
    a little more than this gives.
    """
    return np.asarray(SHIFT_SLOPE * np.sqrt(np.maximum(untied, LEAST_UNTIED)))
