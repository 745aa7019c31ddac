"""torchsde: its fixed-step solvers, on the overdamped Langevin equation."""

from types import SimpleNamespace
from typing import Any

import torch
import torchsde

from samplerspec import Sampler, sampler
from samplerspec.adapters.torch_glue import on_tensors


def _overdamped(method: str, calculus: str, levy_area: str = "none", **traits: Any) -> Sampler:
    """The noise is additive, so Itô's and Stratonovich's equations are the same."""

    @sampler("overdamped", name=f"torchsde_{method}", **traits)
    @on_tensors
    def solve(
        target: Any, x: Any, *, steps: int, seed: int, step_size: float, kT: float, friction: float
    ) -> Any:
        sde = SimpleNamespace(noise_type="diagonal", sde_type=calculus)
        sde.f = lambda t, x: -target.grad(x) / friction
        sde.g = lambda t, x: torch.full_like(x, (2 * kT / friction) ** 0.5)
        times = [0.0, steps * step_size]
        path = torchsde.BrownianInterval(
            *times, x.shape, x.dtype, entropy=seed, levy_area_approximation=levy_area
        )
        return torchsde.sdeint(sde, x, times, path, method, dt=step_size)[-1]

    return solve


torchsde_euler = _overdamped("euler", "ito", scheme="euler-maruyama", order=1)
torchsde_srk = _overdamped("srk", "ito", "space-time", order=1.5)
torchsde_midpoint = _overdamped("midpoint", "stratonovich", order=1)
torchsde_heun = _overdamped("heun", "stratonovich", order=1)
