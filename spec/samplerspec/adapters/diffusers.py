"""Diffusers: its schedulers, in the loop that its pipelines run, around an exact model."""

from typing import Any

import diffusers
import numpy as np

from samplerspec import Sampler, sampler
from samplerspec.adapters.torch_glue import on_tensors

_PREDICTIONS = {"epsilon": "epsilon", "sample": "sample", "v_prediction": "v"}


def _network(model: Any, scheduler: Any, x: Any, timestep: Any) -> Any:
    """What a perfectly trained network returns. Like a real one, it is told only the timestep."""
    signal = scheduler.alphas_cumprod.double().numpy()
    ratio = float(np.interp(float(timestep), np.arange(len(signal)), np.sqrt(1 / signal - 1)))
    alpha = (1 + ratio**2) ** -0.5
    return model.predict(_PREDICTIONS[scheduler.config.prediction_type], x, alpha, alpha * ratio)


def _scheduler(
    name: str,
    kind: Any,
    scheme: str | None,
    max_steps: int | None = None,
    data_range: tuple[float, float] | None = None,
    **config: Any,
) -> Sampler:
    """Schedules are float32, whatever the samples are."""
    traits = {"scheme": scheme, "max_steps": max_steps, "data_range": data_range}

    @sampler("diffusion", name=f"diffusers_{name}", dtype="float32", **traits)
    @on_tensors
    def generate(model: Any, z: Any, *, steps: int, seed: int) -> Any:
        scheduler = kind(**config)
        scheduler.set_timesteps(steps)
        x = z * scheduler.init_noise_sigma
        for t in scheduler.timesteps:
            output = _network(model, scheduler, scheduler.scale_model_input(x, t), t)
            x = scheduler.step(output, t, x).prev_sample
        return x

    return generate


_DDPM, _DDIM = diffusers.DDPMScheduler, diffusers.DDIMScheduler
_DPM, _UNIPC = diffusers.DPMSolverMultistepScheduler, diffusers.UniPCMultistepScheduler
_ANCESTRAL = diffusers.EulerAncestralDiscreteScheduler
_PIXELS = (-1.0, 1.0)  # what DDPM and DDIM clip to by default
_UNCLIPPED: dict[str, Any] = {"clip_sample": False}
_TRAILING: dict[str, Any] = {"max_steps": 1000, "timestep_spacing": "trailing"}

diffusers_ddpm = _scheduler("ddpm", _DDPM, "ddpm", data_range=_PIXELS)
diffusers_ddpm_unclipped = _scheduler("ddpm_unclipped", _DDPM, "ddpm", **_UNCLIPPED)
diffusers_ddim = _scheduler("ddim", _DDIM, "ddim", data_range=_PIXELS)
diffusers_ddim_unclipped = _scheduler("ddim_unclipped", _DDIM, "ddim", **_UNCLIPPED)
diffusers_ddim_v = _scheduler("ddim_v", _DDIM, "ddim", prediction_type="v_prediction", **_UNCLIPPED)
diffusers_ddim_sample = _scheduler(
    "ddim_sample", _DDIM, "ddim", prediction_type="sample", **_UNCLIPPED
)
diffusers_ddim_trailing = _scheduler("ddim_trailing", _DDIM, "ddim", **_UNCLIPPED, **_TRAILING)
diffusers_euler = _scheduler("euler", diffusers.EulerDiscreteScheduler, "euler")
diffusers_euler_ancestral = _scheduler("euler_ancestral", _ANCESTRAL, "euler-ancestral")
diffusers_heun = _scheduler("heun", diffusers.HeunDiscreteScheduler, "heun")
diffusers_dpm_solver = _scheduler("dpm_solver", _DPM, "dpmpp-2m", max_steps=1000)
diffusers_dpm_solver_trailing = _scheduler("dpm_solver_trailing", _DPM, "dpmpp-2m", **_TRAILING)
diffusers_unipc = _scheduler("unipc", _UNIPC, None, max_steps=1000)
diffusers_unipc_trailing = _scheduler("unipc_trailing", _UNIPC, None, **_TRAILING)


@sampler("diffusion", scheme="euler", dtype="float32")
@on_tensors
def diffusers_flow_match_euler(model: Any, z: Any, *, steps: int) -> Any:
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    scheduler.set_timesteps(steps)
    for t in scheduler.timesteps:
        sigma = float(t) / scheduler.config.num_train_timesteps
        z = scheduler.step(model.predict("flow", z, 1 - sigma, sigma), t, z).prev_sample
    return z


@sampler("diffusion", max_steps=2000, dtype="float32")
@on_tensors
def diffusers_score_sde_ve_predictor(model: Any, z: Any, *, steps: int, seed: int) -> Any:
    """Without the corrector, whose step is set by the whole batch and so ties chains together."""
    scheduler = diffusers.ScoreSdeVeScheduler()
    scheduler.set_timesteps(steps)
    scheduler.set_sigmas(steps)
    x = z * scheduler.init_noise_sigma
    for t, sigma in zip(scheduler.timesteps, scheduler.sigmas.tolist(), strict=True):
        x, mean = scheduler.step_pred(model.predict("score", x, 1.0, sigma), t, x).to_tuple()
    return mean
