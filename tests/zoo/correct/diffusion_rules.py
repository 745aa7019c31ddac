"""Samplers that follow a scheme's rule, and are written to fool its replay."""

from itertools import pairwise

import numpy as np

from samplerspec import sampler
from zoo.correct.diffusion import LINEAR, SCALED_LINEAR, karras, noise_in, strided
from zoo.correct.overdamped import normal

COSINE = np.minimum(-np.diff(np.log(np.cos(np.linspace(0.0125, np.pi / 2, 1001)) ** 2)), 0.999)


def levels_of(betas, timesteps):
    return [*np.sqrt(1 / np.cumprod(1 - betas)[timesteps] - 1), 0.0]


@sampler("diffusion", scheme="euler", max_steps=4, start_snr=0.0)
def guided_flow(model, z, *, steps):
    """Starts at alpha = 0, probes the model's shapes, and calls it twice a level."""
    model.predict("flow", np.zeros_like(z[:1]), 0.5, 0.5)
    for now, then in pairwise(np.linspace(1, 0, steps + 1)):
        plain, prompted = (model.predict("flow", z, 1 - now, now) for _ in range(2))
        z = z + (then - now) * (plain + 7.5 * (prompted - plain))
    return z


@sampler("diffusion", scheme="ddim", max_steps=12)
def doubled_images(model, z, *, steps):
    """Guidance in one call, on a batch of another shape, with a level for each image."""
    x = z[:, None, :, None]
    for now, then in strided(LINEAR, steps):
        alpha = np.full((2 * len(x), 1, 1, 1), now**0.5)
        noise = model.predict("epsilon", np.concatenate([x, x]), alpha, np.sqrt(1 - alpha**2))
        noise = noise[len(x) :]
        x = (then / now) ** 0.5 * (x - (1 - now) ** 0.5 * noise) + (1 - then) ** 0.5 * noise
    return x[:, 0, :, 0]


@sampler("diffusion", scheme="euler", max_steps=10)
def leading_in_pieces(model, z, *, steps):
    """Starts a stride below the top, above `start_snr`, and shows the model half a batch a call."""
    levels = levels_of(SCALED_LINEAR, np.arange(steps)[::-1] * (1000 // steps) + 1)
    x = np.hypot(1, levels[0]) * z
    for now, then in pairwise(levels):
        slope = np.concatenate([noise_in(model, half, now) for half in np.array_split(x, 2)])
        x = x + (then - now) * slope
    return x


@sampler("diffusion", scheme="heun", max_steps=8, data_range=(0, 1))
def clipped_single_heun(model, z, *, steps):
    """Its first step, from 20,000, magnifies float32 rounding and throws predictions off range."""

    def slope(x, sigma):
        return (x - model.predict("sample", x, 1.0, sigma).clip(0, 1)) / sigma

    levels = np.float32(levels_of(COSINE, np.linspace(999, 0, steps).round().astype(int)))
    x = levels[0] * np.float32(z)
    for now, then in pairwise(levels):
        first = slope(x, now)
        second = slope(x + (then - now) * first, then) if then else first
        x = x + (then - now) * (first + second) / 2
    return x


def multistep(model, x, levels):
    earlier = None
    for now, then in pairwise(levels):
        clean = aim = model.predict("sample", x, 1.0, now)
        if earlier and earlier[0] != now and then:
            aim = clean + (clean - earlier[1]) * np.log(now / then) / np.log(earlier[0] / now) / 2
        x, earlier = aim + then / now * (x - aim), (now, clean)
    return x


@sampler("diffusion", max_steps=50)
def far_from_its_limit(model, z, *, steps):
    """Its error is not yet a power of the steps, and extrapolates to a variance of 0.94."""
    levels = levels_of(LINEAR, np.linspace(999, 0, steps).round().astype(int))
    return multistep(model, levels[0] * z, levels)


@sampler("diffusion", scheme="dpmpp-2m", max_steps=12, batched=False)
def repeating_multistep(model, z, *, steps):
    """One chain a call. A level comes twice, after which it has nothing to extrapolate from."""
    levels = [now for now, _ in karras(steps)]
    return multistep(model, 80 * z, sorted([*levels, levels[steps // 2], 0.0], reverse=True))


@sampler("diffusion", scheme="euler-ancestral", max_steps=6)
def reflected_ancestral(model, z, *, steps, seed):
    """Its noise depends on the state, though its law does not, and some is left in at the end."""
    x, draw = 80 * z, normal(seed)
    for now, then in pairwise(np.geomspace(80, 0.04, steps + 1)):
        down, kick = then**2 / now, np.sign(x) * draw(x.shape)
        x = x + (down - now) * noise_in(model, x, now) + np.sqrt(then**2 - down**2) * kick
    return x


@sampler("diffusion", scheme="ddpm", max_steps=6)
def ddpm_with_its_own_start(model, z, *, steps, seed):
    """Draws its start from the seed, as pipelines do, and in single precision."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(z.shape, np.float32)
    for now, then in np.float32(list(strided(LINEAR, steps))):
        beta, sigma = 1 - now / then, np.sqrt(1 - now)
        x = x - beta / sigma * model.predict("epsilon", x, np.sqrt(now), sigma)
        spread = np.sqrt(beta * (1 - then) / (1 - now))
        x = x / np.sqrt(1 - beta) + spread * rng.standard_normal(z.shape, np.float32)
    return x


@sampler("diffusion", scheme="euler")
def transposed_euler(model, z, *, steps):
    """The record does not line up with the draws, so it is judged by its limit."""
    x = 80 * z.T
    for now, then in karras(steps):
        x = x + (then - now) * noise_in(model, x, now)
    return x.T


@sampler("diffusion", data_range=(-1, 1))
def clipped_with_forward_variance(model, z, *, steps, seed):
    """Follows no rule, so its limit is extrapolated, on data narrow enough for its range."""
    draw = normal(seed)
    for now, then in strided(LINEAR, steps):
        beta, clean = 1 - now / then, model.predict("sample", z, now**0.5, (1 - now) ** 0.5)
        z = (then**0.5 * beta * clean.clip(-1, 1) + (1 - beta) ** 0.5 * (1 - then) * z) / (1 - now)
        z += (then < 1) * beta**0.5 * draw(z.shape)
    return z
