"""torchdiffeq: its solvers, carrying a point and the change in its log density."""

from typing import Any

import torch
from torchdiffeq import odeint

from samplerspec import Sampler, sampler
from samplerspec.adapters.torch_glue import on_tensors


def _flow(field: Any, x: Any, times: Any, method: str) -> Any:
    def rates(t: Any, state: Any) -> Any:
        return field(state[0], t), -field.divergence(state[0], t)

    path, deltas = odeint(rates, (x, x.new_zeros(len(x))), times, method=method)
    return path[-1], deltas[-1]


@sampler("flow")
@on_tensors
def torchdiffeq_dopri5(field: Any, x: Any, *, time: float) -> Any:
    return _flow(field, x, torch.linspace(0, time, 2, dtype=x.dtype), "dopri5")


def _fixed_grid(method: str, order: int) -> Sampler:
    @sampler("flow", name=f"torchdiffeq_{method}", order=order)
    @on_tensors
    def solve(field: Any, x: Any, *, time: float, steps: int) -> Any:
        return _flow(field, x, torch.linspace(0, time, steps + 1, dtype=x.dtype), method)

    return solve


torchdiffeq_euler = _fixed_grid("euler", order=1)
torchdiffeq_midpoint = _fixed_grid("midpoint", order=2)
torchdiffeq_rk4 = _fixed_grid("rk4", order=4)
