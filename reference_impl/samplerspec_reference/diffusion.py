"""Samplers that follow a score, s(x, α, σ) = ∇ ln p(x) for x = α·data + σ·noise.

The forward process is dx = −x dt + √2 dB, so that α = exp(−t) and σ² = 1 − α².
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

import numpy as np
from numpy.random import Generator

from samplerspec import sampler
from samplerspec_reference.types import Array

Score = Callable[[Array, float, float], Array]

TIME = 5.0
START_SNR = 0.0068  # α/σ at that time


class Model(Protocol):
    def predict(self, what: str, x: Array, alpha: float, sigma: float) -> Array: ...


def ddpm_forward(rng: Generator, x: Array, schedule: Iterable[float]) -> Array:
    """x′ = √(1 − ε) x + √ε z, for each ε of the schedule."""
    for eps in schedule:
        x = np.sqrt(1 - eps) * x + np.sqrt(eps) * rng.standard_normal(x.shape)
    return x


def annealed_langevin(
    rng: Generator, score: Score, x: Array, levels: Iterable[float], steps: int, rate: float
) -> Array:
    """At each noise level σ, `steps` Langevin steps of size rate·σ² on the data blurred by σ."""
    for sigma in levels:
        for _ in range(steps):
            x = _langevin(rng, x, score(x, 1.0, sigma), rate * sigma**2)
    return x


def backwards(
    rng: Generator, score: Score, x: Array, time: float, steps: int, pull: float, noise: float
) -> Array:
    """Euler steps of dx = (x + pull·s) dτ + noise dB from `time` to 0, with any coefficients."""
    h = time / steps
    for t in np.linspace(time, h, steps):
        x = x + h * (x + pull * _at(t, score, x))
        if noise:
            x = x + noise * np.sqrt(h) * rng.standard_normal(x.shape)
    return x


def reverse(rng: Generator, score: Score, x: Array, time: float, steps: int, pair: float) -> Array:
    """dx = (x + (1 + c) s) dτ + √(2c) dB: the flow, and c times a Langevin pair that keeps pₜ."""
    return backwards(rng, score, x, time, steps, 1 + pair, np.sqrt(2 * pair))


@sampler("diffusion", order=1, start_snr=START_SNR)
def reverse_sde(model: Model, z: Array, *, steps: int, seed: int) -> Array:
    """dx = (x + 2s) dτ + √2 dB."""
    return reverse(np.random.default_rng(seed), partial(model.predict, "score"), z, TIME, steps, 1)


@sampler("diffusion", order=1, start_snr=START_SNR)
def probability_flow(model: Model, z: Array, *, steps: int) -> Array:
    """dx = (x + s) dτ."""
    return reverse(np.random.default_rng(0), partial(model.predict, "score"), z, TIME, steps, 0)


@sampler("diffusion", order=1, start_snr=START_SNR)
def predictor_corrector(model: Model, z: Array, *, steps: int, seed: int) -> Array:
    """At each time a Langevin step on pₜ corrects, and then a step of the flow predicts."""
    rng, score = np.random.default_rng(seed), partial(model.predict, "score")
    x, h = z, TIME / steps
    for t in np.linspace(TIME, h, steps):
        x = _langevin(rng, x, _at(t, score, x), h)
        x = x + h * (x + _at(t, score, x))
    return x


def _langevin(rng: Generator, x: Array, score: Array, h: float) -> Array:
    return np.asarray(x + h * score + np.sqrt(2 * h) * rng.standard_normal(x.shape))


def _at(t: float, score: Score, x: Array) -> Array:
    return score(x, np.exp(-t), np.sqrt(1 - np.exp(-2 * t)))
