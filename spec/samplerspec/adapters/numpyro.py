"""NumPyro: its kernels on a potential function, with adaptation off."""

from typing import Any

import jax
from numpyro.infer import AIES, ESS, HMC, NUTS, BarkerMH

from samplerspec import Sampler, sampler
from samplerspec.adapters.jax_glue import inverse, iterate, vectorized

_FIXED = {"adapt_step_size": False, "adapt_mass_matrix": False}
_WALKERS = 12


def _sample(kernel: Any, x: Any, steps: Any, key: Any) -> Any:
    start = kernel.init(key, 0, x, (), {})
    return iterate(lambda state: kernel.sample(state, (), {}), start, steps).z


def _hmc(name: str, **options: Any) -> Sampler:
    @sampler("mcmc", name=name, scheme="hmc", reversible=True, mass="dense")
    @vectorized
    def hmc(
        target: Any,
        x: Any,
        *,
        steps: int,
        seed: Any,
        step_size: Any,
        mass: Any,
        leapfrog_steps: Any,
    ) -> Any:
        tuning = _tuning(step_size, mass) | options
        kernel = HMC(potential_fn=target.energy, num_steps=leapfrog_steps, **tuning)
        return _sample(kernel, x, steps, seed)

    return hmc


def _tuning(step_size: Any, mass: Any) -> dict[str, Any]:
    metric = {"inverse_mass_matrix": inverse(mass), "dense_mass": mass.ndim == 2}
    return {"step_size": step_size, **metric, **_FIXED}


numpyro_hmc = _hmc("numpyro_hmc")
numpyro_hmc_no_length = _hmc("numpyro_hmc_no_length", trajectory_length=None)


@sampler("mcmc", reversible=True, mass="dense")
@vectorized
def numpyro_nuts(target: Any, x: Any, *, steps: int, seed: Any, step_size: float, mass: Any) -> Any:
    return _sample(NUTS(potential_fn=target.energy, **_tuning(step_size, mass)), x, steps, seed)


@sampler("mcmc", reversible=True)
@vectorized
def numpyro_barker(target: Any, x: Any, *, steps: int, seed: Any, step_size: float) -> Any:
    kernel = BarkerMH(potential_fn=target.energy, step_size=step_size, **_FIXED)
    return _sample(kernel, x, steps, seed)


@sampler("mcmc", group_size=_WALKERS)
@vectorized
def numpyro_aies(target: Any, x: Any, *, steps: int, seed: Any) -> Any:
    return _sample(AIES(potential_fn=target.energy), x, steps, jax.random.split(seed, _WALKERS))


@sampler("mcmc", group_size=_WALKERS)
@vectorized
def numpyro_ess(target: Any, x: Any, *, steps: int, seed: Any) -> Any:
    """A random split would return the walkers in another order, which would pass for mixing."""
    kernel = ESS(potential_fn=target.energy, tune_mu=False, randomize_split=False)
    return _sample(kernel, x, steps, jax.random.split(seed, _WALKERS))
