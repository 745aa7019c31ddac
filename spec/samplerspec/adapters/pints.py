"""PINTS: its samplers through ask and tell.

Every scale is set, because the default ones are taken from the starting point.
"""

from typing import Any

import numpy as np
import pints
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from samplerspec import Sampler, sampler

_WALKERS = 12
# A step factorises a dense covariance, or sweeps the coordinates at several evaluations each.
_ONE_CHAIN = {"batched": False, "max_dim": 32}
_BITS = np.random.MT19937()


def _sample(method: Any, target: Any, samples: int, seed: int) -> Any:
    """The last of that many samples. The first reply is the start, and None is half-way."""
    # PINTS draws from NumPy's global generator, whose state takes longer to copy than a step does.
    outside = get_bit_generator()
    set_bit_generator(_BITS)
    np.random.seed(seed)
    try:
        while samples >= 0:
            x = method.ask()
            log_pdf = -target.energy(x)
            reply = method.tell(
                (log_pdf, -target.grad(x)) if method.needs_sensitivities() else log_pdf
            )
            samples -= reply is not None
    finally:
        set_bit_generator(outside)
    return reply[0]


@sampler("mcmc", scheme="rwm", reversible=True, **_ONE_CHAIN)
def pints_metropolis(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    method = pints.MetropolisRandomWalkMCMC(x, sigma0=np.full(target.dim, step_size**2))
    return _sample(method, target, steps, seed)


@sampler("mcmc", scheme="mala", reversible=True, **_ONE_CHAIN)
def pints_mala(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    method = pints.MALAMCMC(x)
    method.set_epsilon(np.full(target.dim, (2 * step_size) ** 0.5))
    return _sample(method, target, steps, seed)


@sampler("mcmc", scheme="hmc", reversible=True, **_ONE_CHAIN)
def pints_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, leapfrog_steps: int
) -> Any:
    method = pints.HamiltonianMCMC(x)
    method.set_epsilon(1)  # a factor on the step, 0.1 by default
    method.set_leapfrog_step_size(step_size)
    method.set_leapfrog_steps(leapfrog_steps)
    return _sample(method, target, steps, seed)


def _slice(name: str, kind: Any, scale_setter: str) -> Sampler:
    @sampler("mcmc", name=name, **_ONE_CHAIN)
    def advance(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
        method = kind(x)
        getattr(method, scale_setter)(step_size)
        return _sample(method, target, steps, seed)

    return advance


pints_slice_stepout = _slice("pints_slice_stepout", pints.SliceStepoutMCMC, "set_width")
pints_slice_doubling = _slice("pints_slice_doubling", pints.SliceDoublingMCMC, "set_width")
pints_slice_rank = _slice("pints_slice_rank", pints.SliceRankShrinkingMCMC, "set_sigma_c")


@sampler("mcmc", group_size=_WALKERS, batched=False)
def pints_emcee_hammer(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    """Each sample moves one walker, so a step is as many samples as there are walkers."""
    return _sample(pints.EmceeHammerMCMC(_WALKERS, x), target, steps * _WALKERS, seed)


@sampler("mcmc", group_size=_WALKERS, batched=False)
def pints_differential_evolution(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    method = pints.DifferentialEvolutionMCMC(_WALKERS, x)
    method.set_relative_scaling(False)
    return _sample(method, target, steps, seed)
