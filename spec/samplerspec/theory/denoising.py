"""The rules by which diffusion samplers step from one level of noise to the next.

They are stated in x/alpha and sigma/alpha, and multiplied out here so that alpha may be 0.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.models import Model


class Level(NamedTuple):
    """The level of x = alpha·data + sigma·noise, scaled so that alpha² + sigma² = 1."""

    alpha: float
    sigma: float

    @property
    def noise(self) -> float:
        """sigma/alpha, which no scaling changes."""
        return self.sigma / self.alpha if self.alpha else inf

    @property
    def snr(self) -> float:
        return self.alpha / self.sigma


CLEAN = Level(1.0, 0.0)


class Point(NamedTuple):
    """A state at its level, with the data that the model predicts from it."""

    x: Array
    level: Level
    clean: Array

    @property
    def epsilon(self) -> Array:
        return (self.x - self.level.alpha * self.clean) / self.level.sigma


Denoise = Callable[[Array, Level], Point]
Step = Callable[[Denoise, Point | None, Point, Level], Array]
"""The state at the next level, from the model, the point before this one, and this one."""


def euler(denoise: Denoise, before: Point | None, now: Point, then: Level) -> Array:
    """DDIM: the predicted data and noise, mixed as the next level mixes them."""
    return then.alpha * now.clean + then.sigma * now.epsilon


def heun(denoise: Denoise, before: Point | None, now: Point, then: Level) -> Array:
    """The mean of the slopes at both ends of an Euler step. From alpha = 0 there is no slope."""
    guess = euler(denoise, before, now, then)
    if not now.level.alpha:
        return guess
    length = then.sigma - then.alpha * now.level.noise
    return np.asarray(guess + length * (denoise(guess, then).epsilon - now.epsilon) / 2)


def multistep(denoise: Denoise, before: Point | None, now: Point, then: Level) -> Array:
    """DPM-Solver++(2M): the predicted data are extrapolated in log SNR to the step's middle."""
    guess = euler(denoise, before, now, then)
    if before is None or not (before.level.alpha and now.level.alpha and then.alpha):
        return guess
    reach = log(then.snr / now.level.snr) / log(now.level.snr / before.level.snr) / 2
    weight = then.alpha - then.sigma * now.level.snr
    return np.asarray(guess + weight * reach * (now.clean - before.clean))


def ancestral_mean(now: Point, then: Level) -> Array:
    """DDPM: the mean of the next state, given this one and the predicted data."""
    return then.alpha * now.clean + then.sigma * _kept(now.level, then) * now.epsilon


def ancestral_sd(now: Level, then: Level) -> float:
    """Its standard deviation. The level must fall."""
    return then.sigma * sqrt(1 - _kept(now, then) ** 2)


def _kept(now: Level, then: Level) -> float:
    """The correlation between the noise in successive states."""
    return now.snr / then.snr


def ancestral_law(
    model: Model, levels: Sequence[Level], mean: float, variance: float
) -> tuple[float, float]:
    """The mean and variance at the last level, from those at the first, on Gaussian data."""
    for now, then in pairwise(levels):
        marginal = now.alpha**2 * model.variance + now.sigma**2
        gain = then.alpha * now.alpha * model.variance + then.sigma * now.sigma * _kept(now, then)
        slope = gain / marginal
        mean = then.alpha * model.mean + slope * (mean - now.alpha * model.mean)
        variance = slope**2 * variance + ancestral_sd(now, then) ** 2
    return mean, variance


ANCESTRAL = "ddpm"
STEPS: dict[str, Step] = {"ddim": euler, "dpmpp-2m": multistep, "heun": heun}
"""The deterministic rules."""

RULE_OF = {
    "ddim": "ddim",
    "ddpm": ANCESTRAL,
    "euler": "ddim",
    "euler-ancestral": ANCESTRAL,
    "heun": "heun",
    "dpmpp-2m": "dpmpp-2m",
}
"""Each scheme's rule. Two pairs differ only in how they scale x."""
