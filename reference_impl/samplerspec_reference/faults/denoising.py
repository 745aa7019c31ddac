"""Faults in diffusion samplers that declare a scheme, and take the few steps that people use."""

from itertools import pairwise

import numpy as np

from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.diffusion import (
    ALPHA,
    LEVELS,
    SIGMA,
    Model,
    Schedule,
    even,
    stride_rounded_down,
)
from samplerspec_reference.faults.twin import Twin
from samplerspec_reference.types import Array


def last_step_dropped(steps: int) -> list[tuple[int, int]]:
    return even(steps)[:-1] or even(steps)


def jumps_from_a_fifth(steps: int) -> list[tuple[int, int]]:
    """However many steps there are, the last one covers a fifth of the levels."""
    return list(pairwise([*np.linspace(LEVELS, LEVELS / 5, steps).round().astype(int), 0]))


def from_half_way(steps: int) -> list[tuple[int, int]]:
    return [(now // 2, then // 2) for now, then in even(steps)]


def leaves_clean_data_at_ten(steps: int) -> list[tuple[int, int]]:
    """At one usual count the first step leaves clean data, and divides by their lack of noise."""
    return [(0, LEVELS)] * (steps == 10) + even(steps)


def implicit(
    model: Model,
    z: Array,
    *,
    steps: int,
    schedule: Schedule = even,
    offset: int = 0,
    start: float = 1.0,
    bound: float = np.inf,
) -> Array:
    """DDIM, with a model that is told the timestep plus `offset`."""
    x = start * z
    for now, then in schedule(steps):
        noise = model.predict("epsilon", x, ALPHA[now + offset], SIGMA[now + offset])
        clean = (x - SIGMA[now] * noise) / ALPHA[now]
        x = (ALPHA[then] * clean + SIGMA[then] * noise).clip(-bound, bound)
    return x


def posterior(
    model: Model,
    z: Array,
    *,
    steps: int,
    seed: int,
    schedule: Schedule = even,
    gain: float = 1.0,
    loud_at: int | None = None,
    forward: bool = False,
    noise: streams.Noise = streams.fresh,
) -> Array:
    """DDPM, whose noise has the variance of the earlier state given this one and the data."""
    kicks = noise(seed, z.shape)
    for step, (now, then) in enumerate(schedule(steps)):
        beta = 1 - (ALPHA[now] / ALPHA[then]) ** 2
        pull = beta / SIGMA[now] * model.predict("epsilon", z, ALPHA[now], SIGMA[now])
        spread = np.sqrt(beta) * (1 if forward and then else SIGMA[then] / SIGMA[now])
        z = (z - pull) / np.sqrt(1 - beta)
        z = z + (1.05 if step == loud_at else gain) * spread * next(kicks)
    return z


def trapezoid(model: Model, z: Array, *, steps: int, share: float = 0.5) -> Array:
    """Heun's rule, in which the slope at a step's end has that `share`."""
    levels = np.geomspace(80, 0.002, steps)
    x = levels[0] * z
    for now, then in pairwise(levels):
        slope = model.predict("epsilon", x, 1.0, now)
        later = model.predict("epsilon", x + (then - now) * slope, 1.0, then)
        x = x + (then - now) * ((1 - share) * slope + share * later)
    return model.predict("sample", x, 1.0, levels[-1])


def two_step(model: Model, z: Array, *, steps: int, weight: float = 0.5) -> Array:
    """DPM-Solver++(2M). Its levels are even in ln sigma, so every step has the same `weight`."""
    levels = np.geomspace(80, 0.002, steps)
    x = levels[0] * z
    clean = earlier = model.predict("sample", x, 1.0, levels[0])
    for now, then in pairwise(levels):
        x = then / now * x + (1 - then / now) * (clean + weight * (clean - earlier))
        earlier, clean = clean, model.predict("sample", x, 1.0, then)
    return clean


ddim = Twin("diffusion", "ddim", implicit, scheme="ddim", max_steps=30)
ddpm = Twin("diffusion", "ddpm", posterior, scheme="ddpm", max_steps=10)
heun = Twin("diffusion", "heun", trapezoid, scheme="heun", max_steps=20)
dpmpp = Twin("diffusion", "dpmpp", two_step, scheme="dpmpp-2m", max_steps=20)

FAULTS = [
    # diffusers' DDIM with trailing spacing
    ddim.fault("stride_rounded_down", "level-mismatch", schedule=stride_rounded_down),
    ddim.fault("timestep_off_by_one", "level-mismatch", offset=-1),
    ddim.fault("stops_early", "noise-left", schedule=last_step_dropped),
    ddim.fault("jumps_to_the_end", "levels-stall", schedule=jumps_from_a_fifth),
    ddim.fault("starts_half_way", "start-snr", schedule=from_half_way),
    ddim.fault("start_too_wide", "start-scale", start=1.02),
    ddim.fault("clips_the_state", "clips-state", bound=3.0),
    ddpm.fault("noise_strong", "noise-off-by-factor", gain=1.02),
    ddpm.fault("one_step_loud", loud_at=4),
    ddpm.fault("forward_variance", "forward-variance", forward=True),
    ddpm.fault("noise_repeats", "shared-noise", noise=streams.same_each_step),
    ddpm.fault("noise_in_blocks", "shared-noise", noise=streams.same_each_block),
    ddpm.fault("nan_at_ten_steps", "diverges", schedule=leaves_clean_data_at_ten),
    heun.fault("slopes_unequal", share=0.499),
    heun.boast("as_euler", "declared-scheme", scheme="euler"),
    dpmpp.fault("weight_low", "multistep-weight", weight=0.49),
]
