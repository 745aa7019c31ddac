"""TorchEBM: Langevin dynamics, Hamiltonian Monte Carlo and the leapfrog integrator."""

from typing import Any

import torch
from torchebm.core import BaseModel
from torchebm.integrators import LeapfrogIntegrator
from torchebm.samplers import HamiltonianMonteCarlo, LangevinDynamics

from samplerspec import sampler
from samplerspec.adapters.torch_glue import on_tensors


class _Model(BaseModel):
    def __init__(self, target: Any) -> None:
        super().__init__(dtype=torch.float64)
        self.target = target

    def forward(self, x: Any) -> Any:
        return self.target.energy(x)


@sampler("overdamped", scheme="euler-maruyama", order=1)
@on_tensors
def torchebm_langevin(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, kT: float, friction: float
) -> Any:
    dynamics = LangevinDynamics(_Model(target), step_size / friction, kT**0.5, dtype=x.dtype)
    return dynamics.sample(x, n_steps=steps)


@sampler("mcmc", scheme="hmc", reversible=True, mass="diagonal")
@on_tensors
def torchebm_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, mass: Any, leapfrog_steps: int
) -> Any:
    hmc = HamiltonianMonteCarlo(_Model(target), step_size, leapfrog_steps, mass, dtype=x.dtype)
    return hmc.sample(x, n_steps=steps)


@sampler(
    "integrator", scheme="leapfrog", order=2, symplectic=True, reversible=True, mass="diagonal"
)
@on_tensors
def torchebm_leapfrog(
    target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: Any
) -> Any:
    end = LeapfrogIntegrator(dtype=q.dtype).integrate(
        {"x": q, "p": p}, step_size, steps, mass, drift=lambda q, _: -target.grad(q)
    )
    return end["x"], end["p"]
