"""The pendulum H = p²/2 − cos θ, solved by Jacobi's elliptic functions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ellipj, ellipk, ellipkinc

from samplerspec.arrays import Array


def energy(angle: ArrayLike, p: ArrayLike) -> Array:
    """p²/2 − cos θ."""
    return np.asarray(np.square(p) / 2 - np.cos(angle))


def period(energy: ArrayLike) -> Array:
    """Of a swing, whose energy lies between −1 and 1."""
    return np.asarray(4 * ellipk(np.add(energy, 1) / 2))


def swing(angle: ArrayLike, p: ArrayLike, time: float) -> Array:
    """The rows θ and p after `time`: sin(θ/2) = k sn u and p = 2k cn u, with k² = (H + 1)/2."""
    k2 = (energy(angle, p) + 1) / 2
    phase = ellipkinc(np.arctan2(2 * np.sin(np.divide(angle, 2)), p), k2)
    sn, cn, _, _ = ellipj(phase + time, k2)
    return np.array([2 * np.arcsin(np.sqrt(k2) * sn), 2 * np.sqrt(k2) * cn])
