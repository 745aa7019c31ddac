"""Targets with much of their probability at a wall, whose laws are known exactly."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array
from samplerspec.targets.namespace import namespace
from samplerspec.targets.prior import Posterior

_CENTRE, _SCALE = 0.7, 0.55  # of the logistic law that the walls cut
_NO_WALL = 1e4  # stands for infinity in a formula, where that would give NaN
_EXTENT_DRAWS = 4096

ABOVE, BELOW, BETWEEN = (0.4, inf), (-inf, 1.1), (0.2, 2.1)
"""Half-lines of either direction and a box. None has a wall at 0, or a width of 1."""


@dataclass(frozen=True)
class Walled(Posterior):
    """Each coordinate is logistic, about a centre that follows the one before, and cut at `walls`.

    The coordinates take the pairs in `walls` in turn. The energy is +inf outside them.
    """

    name: str
    dim: int
    walls: tuple[tuple[float, float], ...]
    coupling: float = 0.0
    curvature = 1 / _SCALE**2

    @property
    def bounds(self) -> tuple[Array, Array]:
        low, high = np.resize(self.walls, (self.dim, 2)).T
        return low.copy(), high.copy()

    @cached_property
    def _finite_walls(self) -> Array:
        return np.clip(self.bounds, -_NO_WALL, _NO_WALL)

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        x = self.place(np.random.default_rng(0).random((_EXTENT_DRAWS, self.dim)))
        return x.mean(axis=0), x.std(axis=0)

    def energy(self, x: Any) -> Any:
        xp, x = namespace(x)
        t, low, high = self._standardised(xp, x)
        log_density = -_softplus(xp, t) - _softplus(xp, -t)
        # The logistic law's share between the walls is σ(high) σ(−low) (1 − exp(low − high)).
        log_share = xp.log(-xp.expm1(low - high)) - _softplus(xp, -high) - _softplus(xp, low)
        terms = log_share - log_density + float(np.log(_SCALE))
        return xp.sum(xp.where((low <= t) & (t <= high), terms, xp.full_like(t, inf)), axis=-1)

    def grad(self, x: Any) -> Any:
        xp, x = namespace(x)
        t, low, high = self._standardised(xp, x)
        own = xp.tanh(t / 2) / _SCALE
        by_centre = (xp.tanh(low / 2) + xp.tanh(high / 2)) / (2 * _SCALE) - own
        from_next = xp.concat([by_centre[..., 1:], xp.zeros_like(x[..., :1])], axis=-1)
        return own + self.coupling * from_next

    def draw(self, rng: np.random.Generator, count: int, kT: float = 1.0) -> Array:
        assert kT == 1, "its law is known at no other temperature"
        return self.place(rng.random((count, self.dim)))

    def place(self, shares: Array) -> Array:
        """The points whose coordinates have these shares of their conditional laws below them."""
        x = np.zeros(shares.shape)
        for i in range(self.dim):
            t, low, high = (part[:, i] for part in self._standardised(np, x))
            below, above = scipy.special.expit([low, high])
            x[:, i] = _SCALE * (scipy.special.logit(below + shares[:, i] * (above - below)) - t)
        return np.asarray(np.clip(x, *self.bounds))

    def scores(self, x: Array, kT: float = 1.0) -> Array:
        here, below, above = scipy.special.expit(self._standardised(np, x))
        shares = np.clip((here - below) / (above - below), 1e-16, 1 - 1e-16)
        return np.asarray(scipy.special.ndtri(shares))

    def _standardised(self, xp: Any, x: Any) -> tuple[Any, Any, Any]:
        """Each coordinate and its two walls, from its centre and in units of the scale."""
        before = xp.concat([xp.full_like(x[..., :1], _CENTRE), x[..., :-1]], axis=-1)
        centre = _CENTRE + self.coupling * (before - _CENTRE)
        low, high = xp.asarray(self._finite_walls, dtype=x.dtype)
        return (x - centre) / _SCALE, (low - centre) / _SCALE, (high - centre) / _SCALE


def _softplus(xp: Any, t: Any) -> Any:
    return xp.logaddexp(xp.zeros_like(t), t)
