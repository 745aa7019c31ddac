"""Pyro: HMC and NUTS on a potential function, with adaptation off."""

from typing import Any

from pyro.infer import HMC, NUTS

from samplerspec import sampler
from samplerspec.adapters.torch_glue import on_tensors


def _sample(kind: Any, target: Any, x: Any, steps: int, **options: Any) -> Any:
    options |= {"adapt_step_size": False, "adapt_mass_matrix": False}
    kernel = kind(potential_fn=lambda point: target.energy(point["x"]), **options)
    point = kernel.initial_params = {"x": x}
    kernel.setup(warmup_steps=0)
    for _ in range(steps):
        point = kernel.sample(point)
    return point["x"]


@sampler("mcmc", scheme="hmc", reversible=True, batched=False)
@on_tensors
def pyro_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, leapfrog_steps: int
) -> Any:
    return _sample(HMC, target, x, steps, step_size=step_size, num_steps=leapfrog_steps)


@sampler("mcmc", scheme="hmc", reversible=True, batched=False)
@on_tensors
def pyro_hmc_by_length(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, leapfrog_steps: int
) -> Any:
    """Pyro rounds length/step down, so half a step to spare keeps it from losing a whole one."""
    length = step_size * (leapfrog_steps + 0.5)
    return _sample(HMC, target, x, steps, step_size=step_size, trajectory_length=length)


@sampler("mcmc", reversible=True, batched=False)
@on_tensors
def pyro_nuts(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    return _sample(NUTS, target, x, steps, step_size=step_size)
