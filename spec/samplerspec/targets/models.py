"""A diffusion model that needs no training: its data are a mixture of normals."""

from dataclasses import dataclass, replace
from functools import reduce
from math import log
from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array
from samplerspec.targets.namespace import namespace

PREDICTIONS = ("score", "epsilon", "sample", "v", "flow")


@dataclass(frozen=True)
class Model:
    """Every coordinate of the data x₀ is an independent draw of one mixture."""

    weights: tuple[float, ...]
    means: tuple[float, ...]
    sds: tuple[float, ...]
    dim: int = 1

    @property
    def name(self) -> str:
        if len(self.weights) == 1:
            return f"Gaussian data about {self.means[0]:.3g} of width {self.sds[0]:.3g}"
        return f"mixture data about {' and '.join(f'{mean:.3g}' for mean in self.means)}"

    @property
    def mean(self) -> float:
        return float(np.dot(self.weights, self.means))

    @property
    def variance(self) -> float:
        squares = np.square(self.means) + np.square(self.sds)
        return float(np.dot(self.weights, squares)) - self.mean**2

    def inside(self, data_range: tuple[float, float] | None, widths: float) -> "Model":
        """These data, shrunk and moved until every mode is that many widths inside the range."""
        if data_range is None:
            return self
        low, high = data_range
        means, margins = np.array(self.means), widths * np.array(self.sds)
        if low <= min(means - margins) and max(means + margins) <= high:
            return self
        reach = max(abs(means) + margins)
        factor = min(1.0, (high - low) / (2 * reach))
        origin = np.clip(0.0, low + factor * reach, high - factor * reach)
        return replace(
            self,
            means=tuple(float(origin + factor * mean) for mean in self.means),
            sds=tuple(float(factor * sd) for sd in self.sds),
        )

    def predict(self, what: str, x: Any, alpha: Any, sigma: Any) -> Any:
        """The exact prediction at x = alpha·x₀ + sigma·ε."""
        if what not in PREDICTIONS:
            raise ValueError(f"unknown prediction {what!r}; use {', '.join(PREDICTIONS)}")
        xp, x = namespace(x)
        by_mode = []
        for weight, mean, sd in zip(self.weights, self.means, self.sds, strict=True):
            variance = (alpha * sd) ** 2 + sigma**2
            # Within one mode every prediction is linear in the distance from its centre.
            offset, slope = {
                "score": (0.0, -1.0),
                "epsilon": (0.0, sigma),
                "sample": (mean, alpha * sd**2),
                "v": (-sigma * mean, alpha * sigma * (1 - sd**2)),
                "flow": (-mean, sigma - alpha * sd**2),
            }[what]
            distance = x - alpha * mean
            prediction = distance * (slope / variance) + offset
            if len(self.weights) == 1:
                return xp.astype(prediction, x.dtype, copy=False)
            spread = xp.log(xp.ones_like(x[..., :1]) * variance) / 2
            by_mode.append((log(weight) - spread - distance**2 / (2 * variance), prediction))
        largest = reduce(xp.maximum, (log_odds for log_odds, _ in by_mode))
        odds = [xp.exp(log_odds - largest) for log_odds, _ in by_mode]
        total = sum(w * prediction for w, (_, prediction) in zip(odds, by_mode, strict=True))
        return xp.astype(total / sum(odds), x.dtype, copy=False)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        mode = rng.choice(len(self.weights), (count, self.dim), p=self.weights)
        return rng.normal(np.take(self.means, mode), np.take(self.sds, mode))

    def scores(self, x: Array) -> Array:
        """Independent standard normals if, and only if, `x` are draws of the data."""
        standard = (x[..., None] - self.means) / self.sds
        if len(self.weights) == 1:
            return np.asarray(standard[..., 0])
        return np.asarray(
            scipy.special.ndtri(
                np.clip(scipy.special.ndtr(standard) @ self.weights, 1e-16, 1 - 1e-16)
            )
        )


def usual(dim: int) -> Model:
    return Model((1.0,), (0.3,), (0.9,), dim)


def narrow(dim: int) -> Model:
    return Model((1.0,), (2.0,), (0.4,), dim)


def wide(dim: int) -> Model:
    return Model((1.0,), (-4.0,), (2.0,), dim)


def two_modes(dim: int) -> Model:
    return Model((0.3, 0.7), (-1.5, 1.0), (0.5, 0.6), dim)
