"""BlackJAX: Metropolis kernels, MCLMC, stochastic-gradient samplers, integrators and SMC."""

from collections.abc import Callable
from typing import Any

import blackjax
import jax
import numpy as np
from blackjax.mcmc import integrators, metrics
from blackjax.sgmcmc import diffusions
from blackjax.smc import resampling

from samplerspec import Draws, Sampler, sampler
from samplerspec.adapters.jax_glue import inverse, iterate, vectorized


def _log_density(target: Any) -> Callable[[Any], Any]:
    return lambda x: -target.energy(x)


def _sample(algorithm: Any, x: Any, steps: Any, key: Any) -> Any:
    first, rest = jax.random.split(key)
    start = algorithm.init(x, first)
    return iterate(lambda key, state: algorithm.step(key, state)[0], start, steps, rest).position


@sampler("mcmc", scheme="rwm", reversible=True)
@vectorized
def blackjax_rmh(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    walk = blackjax.normal_random_walk(_log_density(target), step_size)
    return _sample(walk, x, steps, seed)


@sampler("mcmc", scheme="mala", reversible=True)
@vectorized
def blackjax_mala(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    return _sample(blackjax.mala(_log_density(target), step_size), x, steps, seed)


@sampler("mcmc", reversible=True)
@vectorized
def blackjax_barker(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    return _sample(blackjax.barker(_log_density(target), step_size), x, steps, seed)


@sampler("mcmc", scheme="hmc", reversible=True, mass="dense")
@vectorized
def blackjax_hmc(
    target: Any, x: Any, *, steps: int, seed: Any, step_size: float, mass: Any, leapfrog_steps: int
) -> Any:
    hmc = blackjax.hmc(_log_density(target), step_size, inverse(mass), leapfrog_steps)
    return _sample(hmc, x, steps, seed)


@sampler("mcmc", reversible=True, mass="dense")
@vectorized
def blackjax_nuts(
    target: Any, x: Any, *, steps: int, seed: Any, step_size: float, mass: Any
) -> Any:
    return _sample(blackjax.nuts(_log_density(target), step_size, inverse(mass)), x, steps, seed)


@sampler("mcmc")
@vectorized
def blackjax_ghmc(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    """At unit mass `init` draws the kept momentum from equilibrium, so nothing has to settle."""
    scale = jax.numpy.ones_like(x)
    ghmc = blackjax.ghmc(_log_density(target), step_size, scale, alpha=0.4, delta=0.2)
    return _sample(ghmc, x, steps, seed)


@sampler("unadjusted", order=2, min_dim=2)
@vectorized
def blackjax_mclmc(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    """The velocity is forgotten over a length of √d, where BlackJAX's own tuning starts."""
    mclmc = blackjax.mclmc(_log_density(target), L=target.dim**0.5, step_size=step_size)
    return _sample(mclmc, x, steps, seed)


@sampler("overdamped", scheme="euler-maruyama", order=1)
@vectorized
def blackjax_sgld(
    target: Any, x: Any, *, steps: int, seed: Any, step_size: float, kT: float, friction: float
) -> Any:
    sgld = blackjax.sgld(lambda x, _: -target.grad(x))
    return iterate(lambda key, x: sgld.step(key, x, None, step_size / friction, kT), x, steps, seed)


@sampler("overdamped")
@vectorized
def blackjax_sghmc(
    target: Any, x: Any, *, steps: int, seed: Any, step_size: float, kT: float, friction: float
) -> Any:
    """Each step draws a momentum afresh, so the positions alone follow an overdamped equation.

    Its ten Euler steps of size ε move a chain by −(10·9/2) ε² ∇U, which is to be −h∇U/ζ.
    """
    sghmc = blackjax.sghmc(lambda x, _: -target.grad(x), num_integration_steps=10)
    epsilon = (step_size / friction / 45) ** 0.5
    return iterate(lambda key, x: sghmc.step(key, x, None, epsilon, kT), x, steps, seed)


@sampler("underdamped", scheme="euler-maruyama", order=1)
@vectorized
def blackjax_sghmc_diffusion(
    target: Any, q: Any, p: Any, *, steps: int, seed: Any, step_size: Any, kT: Any, friction: Any
) -> Any:
    """The update inside `sghmc`, with the momentum kept."""
    update = diffusions.sghmc(alpha=friction)

    def step(key: Any, state: Any) -> Any:
        return update(key, *state, -target.grad(state[0]), step_size, kT)

    return iterate(step, (q, p), steps, seed)


def _integrator(name: str, **traits: Any) -> Sampler:
    @sampler("integrator", name=f"blackjax_{name}", mass="dense", **traits)
    @vectorized
    def integrate(target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: Any) -> Any:
        kinetic_energy = metrics.default_metric(inverse(mass)).kinetic_energy
        step = getattr(integrators, name)(_log_density(target), kinetic_energy)
        start = integrators.new_integrator_state(_log_density(target), q, p)
        end = iterate(lambda state: step(state, step_size), start, steps)
        return end.position, end.momentum

    return integrate


_SPLITTING = {"symplectic": True, "reversible": True}
blackjax_velocity_verlet = _integrator("velocity_verlet", scheme="leapfrog", order=2, **_SPLITTING)
blackjax_mclachlan = _integrator("mclachlan", order=2, **_SPLITTING)
blackjax_yoshida = _integrator("yoshida", order=2, **_SPLITTING)  # three stages, tuned to be stable
blackjax_omelyan = _integrator("omelyan", order=4, **_SPLITTING)
# Symplectic and reversible only to its solver's tolerance, so neither is declared.
blackjax_implicit_midpoint = _integrator("implicit_midpoint", order=2)


_TEMPERATURES = np.linspace(0, 1, 11)[1:] ** 2


@vectorized
def _temper(target: Any, particles: Any, *, seed: Any) -> Any:
    """One population, from the prior to the target, with two steps of HMC at each temperature."""
    given = {
        "step_size": 0.45,
        "inverse_mass_matrix": np.ones(target.dim),
        "num_integration_steps": 3,
    }
    smc = blackjax.tempered_smc(
        target.prior.log_density,
        target.log_likelihood,
        blackjax.hmc.build_kernel(),
        blackjax.hmc.init,
        blackjax.smc.extend_params(given),
        resampling.systematic,
        num_mcmc_steps=2,
    )

    def stage(state: Any, key_and_temperature: Any) -> Any:
        key, temperature = key_and_temperature
        state, info = smc.step(key, state, temperature)
        return state, info.log_likelihood_increment

    stages = jax.random.split(seed, len(_TEMPERATURES)), _TEMPERATURES
    state, increments = jax.lax.scan(stage, smc.init(particles), stages)
    return state.particles, jax.numpy.log(state.weights), increments.sum()


@sampler("driver")
def blackjax_tempered_smc(target: Any, *, chains: int, draws: int, seed: int) -> Draws:
    start = target.prior.draw(np.random.default_rng(seed), chains * draws)
    return Draws(*_temper(target, start.reshape(chains, draws, -1), seed=seed))
