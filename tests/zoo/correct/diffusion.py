"""Samplers of a diffusion model, each with its own schedule."""

from itertools import pairwise

import numpy as np

from samplerspec import sampler
from zoo.correct.overdamped import normal

LINEAR = np.linspace(1e-4, 0.02, 1000)
SCALED_LINEAR = np.linspace(0.00085**0.5, 0.012**0.5, 1000) ** 2


def strided(betas, steps):
    """Pairs of successive alpha², from the last level of training down to clean data."""
    levels = np.append(1.0, np.cumprod(1 - betas))
    return pairwise(levels[np.linspace(len(betas), 0, steps + 1).round().astype(int)].tolist())


def karras(steps, top=80.0):
    """Pairs of successive sigma, at alpha = 1."""
    return pairwise([*np.linspace(top ** (1 / 7), 0.002 ** (1 / 7), steps) ** 7, 0.0])


def noise_in(model, x, sigma):
    return model.predict("epsilon", x, 1.0, sigma)


@sampler("diffusion", max_steps=1000)
def ddpm(model, z, *, steps, seed):
    draw = normal(seed)
    for now, then in strided(LINEAR, steps):
        beta, sigma = 1 - now / then, (1 - now) ** 0.5
        z = (z - beta / sigma * model.predict("epsilon", z, now**0.5, sigma)) / (1 - beta) ** 0.5
        z += (beta * (1 - then) / (1 - now)) ** 0.5 * draw(z.shape)
    return z


@sampler("diffusion")
def ddim(model, z, *, steps):
    """Its first level keeps a signal-to-noise ratio of 0.068."""
    for now, then in strided(SCALED_LINEAR, steps):
        clean = model.predict("sample", z, now**0.5, (1 - now) ** 0.5)
        z = then**0.5 * clean + ((1 - then) / (1 - now)) ** 0.5 * (z - now**0.5 * clean)
    return z


@sampler("diffusion", start_snr=0.0, order=1, dtype="float32")
def angular_ddim(model, z, *, steps):
    z, turn = np.float32(z), np.pi / 2 / steps
    for angle in turn * np.arange(steps, 0, -1):
        v = model.predict("v", z, float(np.cos(angle)), float(np.sin(angle)))
        z = np.float32(np.cos(turn) * z - np.sin(turn) * v)
    return z


@sampler("diffusion")
def reverse_sde(model, z, *, steps, seed):
    """Euler–Maruyama on the variance-preserving SDE, with β from 0.1 to 20."""
    draw = normal(seed)
    for t in np.arange(steps, 0, -1) / steps:
        alpha, beta = np.exp(-(0.1 * t + 9.95 * t * t) / 2), (0.1 + 19.9 * t) / steps
        score = model.predict("score", z, alpha, np.sqrt(1 - alpha**2))
        z = z + beta * (z / 2 + score) + np.sqrt(beta) * draw(z.shape)
    return z


@sampler("diffusion")
def karras_euler(model, z, *, steps):
    x = 80 * z
    for now, then in karras(steps):
        x = x + (then - now) * noise_in(model, x, now)
    return x


@sampler("diffusion", order=2, start_snr=1 / 80)
def karras_heun(model, z, *, steps):
    x = 80 * z
    for now, then in karras(steps):
        slope = noise_in(model, x, now)
        if then:
            slope = (slope + noise_in(model, x + (then - now) * slope, then)) / 2
        x = x + (then - now) * slope
    return x


@sampler("diffusion")
def karras_ancestral(model, z, *, steps, seed):
    x, draw = 80 * z, normal(seed)
    for now, then in karras(steps):
        down = then**2 / now
        x = x + (down - now) * noise_in(model, x, now) + np.sqrt(then**2 - down**2) * draw(x.shape)
    return x


@sampler("diffusion", start_snr=0.2, max_steps=100)
def short_schedule(model, z, *, steps):
    """Starts at a low level of noise, and says so."""
    x = np.hypot(1, 5) * z
    for now, then in karras(steps, top=5.0):
        x = x + (then - now) * noise_in(model, x, now)
    return x


@sampler("diffusion")
def rectified_flow(model, z, *, steps):
    for t in np.arange(steps, 0, -1) / steps:
        z = z - model.predict("flow", z, 1 - t, t) / steps
    return z


@sampler("diffusion")
def evenly_spaced_sigmas(model, z, *, steps):
    """A poor schedule, which converges all the same."""
    x = 80 * z
    for sigma, lower in pairwise(np.linspace(80, 0, steps + 1)):
        x = x + (lower - sigma) * noise_in(model, x, sigma)
    return x
