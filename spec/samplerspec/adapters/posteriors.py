"""posteriors: its stochastic-gradient samplers, with every chain in one tensor of parameters."""

from typing import Any

import torch
from posteriors import sgmcmc

from samplerspec import Sampler, sampler
from samplerspec.adapters.torch_glue import on_tensors


def _advance(method: Any, target: Any, x: Any, steps: int, **options: Any) -> Any:
    transform = method.build(lambda x, _: (-target.energy(x).sum(), torch.empty(0)), **options)
    state = transform.init(x)
    for _ in range(steps):
        state, _ = transform.update(state, None)
    return state


@sampler("overdamped", scheme="euler-maruyama", order=1)
@on_tensors
def posteriors_sgld(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, kT: float, friction: float
) -> Any:
    return _advance(sgmcmc.sgld, target, x, steps, lr=step_size / friction, temperature=kT).params


def _underdamped(name: str, **traits: Any) -> Sampler:
    @sampler("underdamped", name=f"posteriors_{name}", **traits)
    @on_tensors
    def advance(
        target: Any,
        q: Any,
        p: Any,
        *,
        steps: int,
        seed: int,
        step_size: float,
        kT: float,
        friction: float,
        mass: float,
    ) -> Any:
        options = {"lr": step_size, "alpha": friction, "sigma": mass**0.5, "temperature": kT}
        state = _advance(getattr(sgmcmc, name), target, q, steps, momenta=p, **options)
        return state.params, state.momenta

    return advance


posteriors_sghmc = _underdamped("sghmc", scheme="euler-maruyama", order=1)
# Its coefficients are float32, whatever the parameters are.
posteriors_baoa = _underdamped(
    "baoa", scheme="BAOAB", order=2, velocities="half-step", dtype="float32"
)
