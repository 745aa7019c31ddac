"""Diffusers' schedulers, with the exact network for data that are normal with mean 2 and sd 1."""

import torch
from diffusers import (
    DDIMScheduler,
    DPMSolverMultistepScheduler,
    UniPCMultistepScheduler,
)


def mean(kind, steps, **config):
    torch.manual_seed(0)
    scheduler, x = kind(**config), torch.randn(5000, 1)
    scheduler.set_timesteps(steps)
    for t in scheduler.timesteps:
        signal = scheduler.alphas_cumprod[t]
        noise = (1 - signal).sqrt() * (x - 2 * signal.sqrt())
        x = scheduler.step(noise, t, x).prev_sample
    print(f"{kind.__name__}, {steps} steps, {config}: mean {x.mean():.2f}")
    return x.mean()


# DDIM steps back by 1000 // steps, and not to the next timestep of its own schedule.
trailing = {"clip_sample": False, "timestep_spacing": "trailing"}
assert abs(mean(DDIMScheduler, 500, **trailing) - 2) < 0.1
assert mean(DDIMScheduler, 501, **trailing) < 1.4


def slip(steps):
    """How far the steps end from the next timestep, on data at 0 with a noise of 1."""
    scheduler = DDIMScheduler(**trailing)
    scheduler.set_timesteps(steps)
    sigmas = (1 - scheduler.alphas_cumprod[scheduler.timesteps]).sqrt()
    moves = zip(scheduler.timesteps, sigmas, sigmas[1:], strict=False)
    ratios = [scheduler.step(torch.ones(1), t, now).prev_sample / then for t, now, then in moves]
    worst = (torch.cat(ratios) - 1).abs().max()
    print(f"DDIMScheduler, {steps} steps: a step's noise is up to {worst:.2%} off its next level's")
    return worst


assert slip(25) < 1e-4 and slip(30) > 5e-3

# 1,001 points rounded onto 1,000 timesteps repeat one, and the solvers divide by the gap.
for kind in (DPMSolverMultistepScheduler, UniPCMultistepScheduler):
    assert mean(kind, 1000).isnan() and abs(mean(kind, 999) - 2) < 0.1
    assert abs(mean(kind, 1000, timestep_spacing="trailing") - 2) < 0.1
