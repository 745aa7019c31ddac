"""Minimal NumPy samplers, each a few lines under its equation.

The samplers named here are what `samplerspec check reference` checks.
"""

from samplerspec_reference.diffusion import predictor_corrector, probability_flow, reverse_sde
from samplerspec_reference.drivers import run_hmc
from samplerspec_reference.flows import continuous_flow, probed_flow
from samplerspec_reference.integrators import euler, leapfrog, runge_kutta, symplectic_euler
from samplerspec_reference.langevin import baoab, euler_maruyama, underdamped_euler
from samplerspec_reference.metropolis import hmc, mala, random_walk
from samplerspec_reference.momentum import heavy_ball
from samplerspec_reference.thermostats import andersen

__all__ = [
    "andersen",
    "baoab",
    "continuous_flow",
    "euler",
    "euler_maruyama",
    "heavy_ball",
    "hmc",
    "leapfrog",
    "mala",
    "predictor_corrector",
    "probability_flow",
    "probed_flow",
    "random_walk",
    "reverse_sde",
    "run_hmc",
    "runge_kutta",
    "symplectic_euler",
    "underdamped_euler",
]
