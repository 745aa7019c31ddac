"""Faults in samplers of a diffusion model that was trained on 1,000 levels of noise."""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np

from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.twin import WRONG_HEAT, Change, Twin, fixed, same
from samplerspec_reference.types import Array

LEVELS = 1000
# Level 0 is the clean data.
ALPHA = np.sqrt(np.append(1.0, np.cumprod(1 - np.linspace(1e-4, 0.02, LEVELS))))
SIGMA = np.sqrt(1 - ALPHA**2)

Schedule = Callable[[int], list[tuple[int, int]]]


class Model(Protocol):
    def predict(self, what: str, x: Array, alpha: float, sigma: float) -> Array: ...


def even(steps: int) -> list[tuple[int, int]]:
    """For each step, the level that it leaves and the one that it reaches."""
    return list(pairwise(round(LEVELS * n / steps) for n in range(steps, -1, -1)))


def stride_ignored(steps: int) -> list[tuple[int, int]]:
    return [(now, now - 1) for now, _ in even(steps)]


def stride_rounded_down(steps: int) -> list[tuple[int, int]]:
    return [(now, now - LEVELS // steps) for now, _ in even(steps)]


def one_level_short(steps: int) -> list[tuple[int, int]]:
    """Spread over 999 intervals, so that 1,000 steps visit one level twice."""
    return list(pairwise([*(1 + round((LEVELS - 1) * n / steps) for n in range(steps, 0, -1)), 0]))


def stalls_at_seven(steps: int) -> list[tuple[int, int]]:
    """At one small count the first level comes twice."""
    return [(LEVELS, LEVELS)] * (steps == 7) + even(steps)


def ddpm(
    model: Model,
    z: Array,
    *,
    steps: int,
    seed: int,
    schedule: Schedule = even,
    spread: Change = np.sqrt,
    pull: float = 1.0,
    noise: streams.Noise = streams.fresh,
) -> Array:
    """The reverse SDE. With half the `pull` and no noise it is the probability-flow ODE."""
    for (now, then), kick in zip(schedule(steps), noise(seed, z.shape), strict=False):
        beta = 1 - (ALPHA[now] / ALPHA[then]) ** 2
        score = model.predict("score", z, ALPHA[now], SIGMA[now])
        z = (z + pull * beta * score) / np.sqrt(1 - beta) + spread(beta) * kick
    return z


def ddim(
    model: Model,
    z: Array,
    *,
    steps: int,
    schedule: Schedule = even,
    direction: str = "epsilon",
    limit: float = np.inf,
) -> Array:
    for now, then in schedule(steps):
        clean, noise = (model.predict(p, z, ALPHA[now], SIGMA[now]) for p in ("sample", direction))
        z = ALPHA[then] * clean.clip(-limit, limit) + SIGMA[then] * noise
    return z


def multistep(model: Model, z: Array, *, steps: int, schedule: Schedule = even) -> Array:
    """DPM-Solver++ of order two, which extrapolates the clean data in ln(alpha/sigma)."""
    earlier: tuple[Array, float] | None = None
    for now, then in schedule(steps):
        clean = guess = model.predict("sample", z, ALPHA[now], SIGMA[now])
        if then == 0:
            return clean
        h = np.log(ALPHA[then] * SIGMA[now] / (ALPHA[now] * SIGMA[then]))
        if earlier:
            guess = clean + h / 2 * (clean - earlier[0]) / earlier[1]
        z = SIGMA[then] / SIGMA[now] * z - ALPHA[then] * np.expm1(-h) * guess
        earlier = clean, h
    return z


def smooth_multistep(model: Model, z: Array, *, steps: int, weight: float = 0.5) -> Array:
    """The same on levels that are evenly spaced in ln sigma, and not rounded to a grid."""
    levels = np.geomspace(80, 0.002, steps)
    x, earlier = levels[0] * z, None
    for now, then in pairwise(levels):
        clean = guess = model.predict("sample", x, 1.0, now)
        if earlier is not None:
            guess = clean + weight * (clean - earlier)
        x, earlier = guess + then / now * (x - guess), clean
    return np.asarray(x)


ancestral = Twin("diffusion", "ancestral", ddpm)
implicit = Twin("diffusion", "implicit", ddim)
long_implicit = Twin("diffusion", "long_implicit", ddim, max_steps=LEVELS)
second_order = Twin("diffusion", "multistep", multistep, max_steps=LEVELS)
declared_second = Twin("diffusion", "smooth_multistep", smooth_multistep, order=2)

FAULTS = [
    # diffusers' DDPM
    ancestral.fault("stride_ignored", "step-count", schedule=stride_ignored),
    ancestral.fault("ode_with_noise", *WRONG_HEAT, "force-off-by-factor", pull=0.5),
    ancestral.fault(
        "without_noise", "no-noise", "wrong-temperature", "force-off-by-factor", spread=fixed(0.0)
    ),
    ancestral.fault(
        "variance_as_sd",
        *("variance-as-sd", "noise-scales-with-step", "wrong-temperature"),
        spread=same,
    ),
    ancestral.fault("same_noise_each_step", "shared-noise", noise=streams.same_each_step),
    ancestral.fault("same_noise_each_chain", "shared-noise", noise=streams.same_each_chain),
    # diffusers' DDIM, when the model predicts the sample
    implicit.fault("sample_for_epsilon", direction="sample"),
    implicit.fault("clips", "clips-output", limit=1.0),
    # diffusers' DDIM with trailing spacing
    implicit.fault("stride_rounded_down", "step-count", schedule=stride_rounded_down),
    long_implicit.fault("stride_rounded_down", "step-count", schedule=stride_rounded_down),
    ancestral.fault("noise_strong", *WRONG_HEAT, spread=lambda beta: 1.05 * np.sqrt(beta)),
    implicit.fault("constant_output", "clips-output", limit=0.0),
    second_order.fault("nan_at_seven_steps", "diverges", "step-count", schedule=stalls_at_seven),
    declared_second.fault("weight_high", "declared-order", weight=0.7),
    implicit.boast("as_second_order", "declared-order", order=2),
    # diffusers' DPM-Solver and UniPC
    second_order.fault("repeats_a_level", "step-count", "diverges", schedule=one_level_short),
]
