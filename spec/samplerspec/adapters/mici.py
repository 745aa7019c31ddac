"""Mici: its explicit integrators, and static and dynamic Hamiltonian Monte Carlo."""

from functools import lru_cache
from typing import Any

import mici
import numpy as np
from mici import integrators, samplers

from samplerspec import Sampler, sampler


def _system(target: Any, mass: Any) -> Any:
    metric = _metric(mass.shape, mass.astype(float).tobytes()) if np.ndim(mass) == 2 else mass
    return mici.systems.EuclideanMetricSystem(
        target.energy, metric=metric, grad_neg_log_dens=target.grad
    )


@lru_cache(maxsize=64)
def _metric(shape: tuple[int, ...], entries: bytes) -> Any:
    """Kept from chain to chain, since Mici factorises and inverts each new one."""
    return mici.matrices.DensePositiveDefiniteMatrix(np.frombuffer(entries).reshape(shape))


def _integrator(name: str, method: Any, **traits: Any) -> Sampler:
    traits |= {"order": 2, "symplectic": True, "reversible": True, "mass": "dense"}

    @sampler("integrator", name=name, batched=False, **traits)
    def integrate(target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: Any) -> Any:
        integrator = method(_system(target, mass), step_size)
        state = mici.states.ChainState(pos=q, mom=p, dir=1)
        for _ in range(steps):
            state = integrator.step(state)
        return state.pos, state.mom

    return integrate


mici_leapfrog = _integrator("mici_leapfrog", integrators.LeapfrogIntegrator, scheme="leapfrog")
mici_bcss2 = _integrator("mici_bcss2", integrators.BCSSTwoStageIntegrator)
mici_bcss3 = _integrator("mici_bcss3", integrators.BCSSThreeStageIntegrator)
mici_bcss4 = _integrator("mici_bcss4", integrators.BCSSFourStageIntegrator)


def _sample(
    method: Any, system: Any, x: Any, steps: int, seed: int, h: float, **options: Any
) -> Any:
    """Apply the transitions as `sample_chains` does, without its costly traces and statistics."""
    rng = np.random.default_rng(seed)
    chain = method(system, integrators.LeapfrogIntegrator(system, h), rng, **options)
    state = mici.states.ChainState(pos=x, mom=None, dir=1)
    for _ in range(steps):
        for transition in chain.transitions.values():
            state, _ = transition.sample(state, rng)
    return state.pos


@sampler("mcmc", scheme="hmc", reversible=True, mass="dense", batched=False)
def mici_static_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, mass: Any, leapfrog_steps: int
) -> Any:
    method, system = samplers.StaticMetropolisHMC, _system(target, mass)
    return _sample(method, system, x, steps, seed, step_size, n_step=leapfrog_steps)


@sampler("mcmc", scheme="nuts", reversible=True, mass="dense", batched=False)
def mici_multinomial_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, mass: Any
) -> Any:
    return _sample(samplers.DynamicMultinomialHMC, _system(target, mass), x, steps, seed, step_size)


@sampler("mcmc", reversible=True, mass="dense", batched=False)
def mici_slice_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, mass: Any
) -> Any:
    return _sample(samplers.DynamicSliceHMC, _system(target, mass), x, steps, seed, step_size)
