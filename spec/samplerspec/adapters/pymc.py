"""PyMC: its step methods with tuning off, and `pm.sample` with all its defaults."""

from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from samplerspec import sampler

# Around a Python function, compiling C would cost seconds for each model and save nothing.
# Each node then costs more than the energy, so the graph is rewritten to lose the flat prior's.
_UNCOMPILED = {"cxx": "", "mode": pytensor.compile.Mode(linker="vm", optimizer="fast_run")}


class _Gradient(pt.Op):
    itypes, otypes = (pt.dvector,), (pt.dvector,)

    def __init__(self, target: Any) -> None:
        self.target = target

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = -self.target.grad(inputs[0])


class _LogDensity(_Gradient):
    otypes = (pt.dscalar,)

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = np.asarray(-self.target.energy(inputs[0]))

    def grad(self, inputs: Any, upstream: Any) -> Any:
        return [upstream[0] * _Gradient(self.target)(inputs[0])]


class _IntegerLogDensity(_LogDensity):
    itypes = (pt.lvector,)


@lru_cache(maxsize=64)
def _model(target: Any) -> Any:
    with pm.Model() as model:
        if hasattr(target, "levels"):
            x = pm.Categorical("x", np.ones(target.levels) / target.levels, shape=target.dim)
            pm.Potential("energy", _IntegerLogDensity(target)(x))
        else:
            pm.Potential("energy", _LogDensity(target)(pm.Flat("x", shape=target.dim)))
    return model


@lru_cache(maxsize=64)
def _method(kind: Any, target: Any, **options: Any) -> tuple[Any, Any]:
    """A step method, which is slow to build, and the state that each chain starts it in."""
    with pytensor.config.change_flags(**_UNCOMPILED), _model(target) as model:
        method = kind(model.free_RVs, **options)
    method.stop_tuning()
    return method, method.sampling_state


def _sample(kind: Any, target: Any, x: Any, steps: int, seed: int, **options: Any) -> Any:
    method, fresh = _method(kind, target, **options)
    if isinstance(method, pm.NUTS | pm.HamiltonianMC):
        # As `pm.sample` starts a chain. Copying their whole state would cost more than the steps.
        method.reset_tuning()
        method.stop_tuning()
    else:
        method.sampling_state = fresh
    method.set_rng(np.random.default_rng(seed))
    point = {"x": x}
    for _ in range(steps):
        point, _ = method.step(point)
    return point["x"]


@sampler("mcmc", scheme="nuts", reversible=True, batched=False)
def pymc_nuts(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    return _sample(pm.NUTS, target, x, steps, seed, step_scale=step_size * target.dim**0.25)


@sampler("mcmc", reversible=True, batched=False)
def pymc_hmc(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, leapfrog_steps: int
) -> Any:
    """No scheme is declared, because each step size is jittered by up to 15%."""
    scale, length = step_size * target.dim**0.25, step_size * leapfrog_steps
    return _sample(pm.HamiltonianMC, target, x, steps, seed, step_scale=scale, path_length=length)


# These two evaluate the whole energy for each coordinate.
@sampler("mcmc", reversible=True, batched=False, max_dim=32)
def pymc_metropolis(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    return _sample(pm.Metropolis, target, x, steps, seed, scaling=step_size)


@sampler("mcmc", batched=False, max_dim=32)
def pymc_slice(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    return _sample(pm.Slice, target, x, steps, seed, w=step_size)


def _on_bits(kind: Any, target: Any, x: Any, steps: int, seed: int) -> Any:
    """PyMC itself gives these steps only to variables of two levels."""
    if target.levels > 2:
        raise ValueError(f"{kind.__name__} takes only two levels")
    return _sample(kind, target, x, steps, seed)


@sampler("discrete", batched=False)
def pymc_binary_metropolis(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    return _on_bits(pm.BinaryMetropolis, target, x, steps, seed)


@sampler("discrete", batched=False)
def pymc_binary_gibbs(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    return _on_bits(pm.BinaryGibbsMetropolis, target, x, steps, seed)


@sampler("discrete", batched=False)
def pymc_categorical_gibbs(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    return _sample(pm.CategoricalGibbsMetropolis, target, x, steps, seed)


@sampler("discrete", batched=False)
def pymc_categorical_proportional(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    return _sample(pm.CategoricalGibbsMetropolis, target, x, steps, seed, proposal="proportional")


@sampler("discrete", batched=False)
def pymc_integer_metropolis(target: Any, x: Any, *, steps: int, seed: int) -> Any:
    return _sample(pm.Metropolis, target, x, steps, seed)


@sampler("driver")
def pymc_sample(target: Any, *, chains: int, draws: int, seed: int) -> Any:
    with pytensor.config.change_flags(**_UNCOMPILED), _model(target):
        run = pm.sample(draws, chains=chains, cores=1, random_seed=seed, quiet=True)
    return run.posterior["x"].values
