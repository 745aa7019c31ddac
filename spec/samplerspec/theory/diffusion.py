"""The laws that score-driven samplers reach in finitely many steps, on the two-mode mixture."""

from collections.abc import Sequence
from functools import partial
from math import exp, expm1, hypot, sqrt

import numpy as np
from scipy.special import ndtr

from samplerspec.arrays import Array
from samplerspec.targets.shapes import Mixture
from samplerspec.theory.grid import Density, cells

DATA = Mixture()


def noised(alpha: float, sigma: float) -> Mixture:
    """The law of alpha·data + sigma·noise."""
    return Mixture(DATA.right, alpha * DATA.offset, hypot(alpha * DATA.width, sigma))


def marginal(time: float) -> Mixture:
    """What dx = −x dt + √2 dB makes of the data."""
    return noised(exp(-time), sqrt(-expm1(-2 * time)))


def score(x: Array, alpha: float, sigma: float) -> Array:
    """∇ ln p of `noised(alpha, sigma)`."""
    return np.asarray(-noised(alpha, sigma).slope(np, x))


def annealed(start: Density, levels: Sequence[float], steps: int, rate: float) -> Density:
    """After `steps` Langevin steps of size rate·σ² at each noise level σ."""

    def move(x: Array, sigma: float) -> Array:
        return x + rate * sigma**2 * score(x, 1.0, sigma)

    law = start
    for sigma, following in zip(levels, [*levels[1:], levels[-1]], strict=True):
        # The next level starts from this grid, which must resolve its narrower noise too.
        sd, spacing = sigma * sqrt(2 * rate), 0.7 * following * sqrt(2 * rate)
        # Too few steps leave the law as wide as an earlier level made it.
        reach = max(DATA.offset + 6 * noised(1.0, sigma).width, 6 * sqrt(law.mean(np.square)))
        law = law.steps(partial(move, sigma=sigma), sd, steps, cells(-reach, reach, spacing))
    return law


def reversed_law(time: float, steps: int, pull: float, noise: float) -> Density:
    """A standard normal after Euler steps of dx = (x + pull·score) dτ + noise dB back to time 0."""
    h = time / steps
    moves = [partial(_move, law=marginal(k * h), h=h, pull=pull) for k in range(steps, 0, -1)]
    if not noise:
        return _transported(moves)
    # With no more pull than the flow's, nothing holds back the noise.
    reach = 7.0 if pull >= 1 + noise**2 / 2 else 6 * sqrt(1 + noise**2 * time)
    sd = noise * sqrt(h)
    law = Density.of(lambda z: np.exp(-z * z / 2), cells(-reach, reach, sd))
    for move in moves:
        law = law.step(move, sd)
    return law


def _move(x: Array, law: Mixture, h: float, pull: float) -> Array:
    return np.asarray((1 + h) * x - h * pull * law.slope(np, x))


def _transported(moves: list[partial[Array]]) -> Density:
    """Increasing maps keep quantiles, so trace the edges of the final cells back to the start."""
    ends = np.array([-6.0, 6.0])
    for move in moves:
        ends = move(ends)
    edges = np.linspace(ends[0], ends[1], 601)
    z, shift = edges, np.zeros_like(edges)
    for move in reversed(moves):
        for _ in range(2):  # a contraction, which starts from the step before's answer
            shift = shift + z - move(z + shift)
        z = z + shift
    return Density((edges[1:] + edges[:-1]) / 2, np.diff(ndtr(z)))


def predicted_and_corrected(mean: float, sd: float, time: float, steps: int) -> tuple[float, float]:
    """Mean and variance of predictor–corrector draws of normal data, whose score is linear."""
    h, centre, variance = time / steps, 0.0, 1.0
    for k in range(steps, 0, -1):
        signal = exp(-k * h)
        pull = h / (1 + signal**2 * (sd**2 - 1))
        centre += pull * (signal * mean - centre)
        centre += pull * (signal * mean - centre) + h * centre
        variance = ((1 - pull) ** 2 * variance + 2 * h) * (1 + h - pull) ** 2
    return centre, variance
