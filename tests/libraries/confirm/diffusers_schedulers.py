"""Diffusers' schedulers, with the exact network for data that are normal with mean 2 and sd 1."""

import torch
from diffusers import (
    DDIMScheduler,
    DDPMScheduler,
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


# The default clips samples to ±1, as the documentation says.
for kind in (DDPMScheduler, DDIMScheduler):
    assert mean(kind, 100) < 1 and abs(mean(kind, 100, clip_sample=False) - 2) < 0.1

# DDIM steps back by 1000 // steps, and not to the next timestep of its own schedule.
trailing = {"clip_sample": False, "timestep_spacing": "trailing"}
assert abs(mean(DDIMScheduler, 500, **trailing) - 2) < 0.1
assert mean(DDIMScheduler, 501, **trailing) < 1.4

# 1,001 points rounded onto 1,000 timesteps repeat one, and the solvers divide by the gap.
for kind in (DPMSolverMultistepScheduler, UniPCMultistepScheduler):
    assert mean(kind, 1000).isnan() and abs(mean(kind, 999) - 2) < 0.1
    assert abs(mean(kind, 1000, timestep_spacing="trailing") - 2) < 0.1
