"""Metropolis chains on N(0, I) in many dimensions, reduced by symmetry to the radius r = |q|.

The random walk and HMC both propose q′ = pull·q + sd·z there, and both accept with probability
min(1, exp(−weight·(r′² − r²))). So one small matrix over r holds all that either of them does.
"""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from scipy.special import chndtr, ive

from samplerspec.arrays import Array
from samplerspec.theory.oscillator import step_matrix


@dataclass(frozen=True)
class RadialChain:
    """A chain that proposes q′ = pull·q + sd·z, and accepts by `weight` × the rise in r²."""

    dim: int
    pull: float
    sd: float
    weight: float

    @cached_property
    def radii(self) -> Array:
        """The first stands for the origin."""
        return np.arange(0.01, sqrt(self.dim) + 4.5, min(self.sd, 0.25) / 2)

    @cached_property
    def stationary(self) -> Array:
        """The target's share at each radius."""
        weights = self.radii ** (self.dim - 1) * np.exp(-(self.radii**2) / 2)
        return np.asarray(weights / weights.sum())

    @cached_property
    def acceptance(self) -> Array:
        """From each radius: inward moves, plus outward ones under a tilted noncentral χ² law."""
        here = (self.radii / self.sd) ** 2
        shift, tilt = self.pull**2 * here, 1 + 2 * self.weight * self.sd**2
        outward = 1 - chndtr(here * tilt, self.dim, shift / tilt)
        scale = np.exp((tilt - 1) / 2 * (here - shift / tilt)) * tilt ** (-self.dim / 2)
        return np.asarray(chndtr(here, self.dim, shift) + scale * outward)

    @cached_property
    def _accepted(self) -> tuple[Array, Array]:
        """The chance of an accepted move between two radii, and the mean cosine of its turn."""
        r, onto = self.radii[:, None], self.radii
        alignment = self.pull * r * onto / self.sd**2
        near = np.abs(onto - self.pull * r) < (sqrt(self.dim) + 5) * self.sd
        bessel, following = np.zeros((2, *near.shape))
        bessel[near] = ive(self.dim / 2 - 1, alignment[near])
        following[near] = ive(self.dim / 2, alignment[near])
        gap = (onto - self.pull * r) / self.sd
        proposed = onto ** (self.dim / 2) * np.exp(-(gap**2) / 2) * bessel
        proposed /= proposed.sum(axis=1, keepdims=True)
        moves = proposed * np.exp(np.minimum(0, self.weight * (r**2 - onto**2)))
        # The grid errs only at the kink of the minimum, which lies on the diagonal.
        moves += np.diag(self.acceptance - moves.sum(axis=1))
        return moves, np.divide(following, bessel, out=following, where=bessel > 0)

    def occupancy(self, updates: int) -> Array:
        """The law of the radius before an update, averaged over a run from the origin."""
        kernel = self._accepted[0] + np.diag(1 - self.acceptance)
        one = np.eye(len(kernel))
        unsettled = one[0] - np.linalg.matrix_power(kernel, updates)[0]
        transient = np.linalg.solve((one - kernel + self.stationary).T, unsettled)
        shares = np.maximum(self.stationary + transient / updates, 0)
        return np.asarray(shares / shares.sum())

    def autocorrelation(self, lag: int) -> float:
        """Of any one coordinate, in equilibrium."""
        moves, cosine = self._accepted
        kernel = moves * cosine + np.diag(1 - self.acceptance)
        later = np.linalg.matrix_power(kernel, lag) @ self.radii
        return float(self.stationary @ (self.radii * later) / self.dim)


def random_walk(dim: int, step_size: float) -> RadialChain:
    """Random-walk Metropolis, whose steps have the standard deviation `step_size`."""
    return RadialChain(dim, 1.0, step_size, 0.5)


def hmc(dim: int, step_size: float, leapfrog_steps: int) -> RadialChain:
    """Leapfrog keeps H − h²|q|²/8. The trajectory must be shorter than a quarter period."""
    pull, sd = np.linalg.matrix_power(step_matrix("leapfrog", step_size), leapfrog_steps)[0]
    return RadialChain(dim, float(pull), float(sd), step_size**2 / 8)


def autocorrelation_error(lag1: float, lag: int, draws: int) -> float:
    """Bartlett's standard error of one chain's estimate, if correlations fall geometrically."""
    kept = lag1 ** (2 * lag)
    return sqrt(((1 + lag1**2) * (1 - kept) / (1 - lag1**2) - 2 * lag * kept) / draws)
