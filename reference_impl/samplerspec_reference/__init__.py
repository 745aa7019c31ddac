"""Minimal NumPy samplers, each a few lines under its equation.

The samplers named here are what `samplerspec check reference` checks.
"""

from samplerspec_reference.integrators import euler, leapfrog, symplectic_euler
from samplerspec_reference.langevin import baoab, euler_maruyama, underdamped_euler
from samplerspec_reference.metropolis import hmc, mala, random_walk

__all__ = [
    "baoab",
    "euler",
    "euler_maruyama",
    "hmc",
    "leapfrog",
    "mala",
    "random_walk",
    "symplectic_euler",
    "underdamped_euler",
]
