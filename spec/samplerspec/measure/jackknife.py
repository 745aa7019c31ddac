"""Curved functions of a mean, without the bias that scatter would give them."""

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array


def leave_one_out(replicates: Array) -> Array:
    """The mean of all replicates along the first axis, and then the mean without each in turn."""
    total, count = replicates.sum(axis=0), len(replicates)
    return np.concatenate([total[None] / count, (total - replicates) / (count - 1)])


def jackknife(readings: ArrayLike) -> Array:
    """From readings of `leave_one_out`, values that stand in for the replicates' own.

    A reading is a curved function, so scatter in the force or the step would bias those.
    """
    whole, *parts = np.asarray(readings)
    return np.asarray(len(parts) * whole - (len(parts) - 1) * np.array(parts))
