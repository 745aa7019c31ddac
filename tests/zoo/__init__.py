"""Correct but awkward samplers of every kind. The suite must pass each of them."""

from samplerspec import Sampler
from zoo.correct import (
    diffusion,
    discrete,
    driver,
    ensemble,
    flow,
    integrator,
    mcmc,
    misleading,
    momentum,
    nuts,
    overdamped,
    thermostat,
    unadjusted,
    underdamped,
)

_MODULES = (
    *(integrator, overdamped, underdamped, mcmc, nuts, ensemble, misleading),
    *(thermostat, momentum, diffusion, flow, driver),
    *(discrete, unadjusted),
)

CORRECT = [
    value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Sampler) and value.__module__ == module.__name__
]
