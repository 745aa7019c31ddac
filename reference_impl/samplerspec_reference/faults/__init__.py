"""Planted faults, each beside the mended twin that differs from it in that fault alone.

Many are rebuilt from faults that sampler libraries shipped. A check counts only if it fails one
of these and passes its twin.
"""

from samplerspec_reference.faults import (
    diffusion,
    driver,
    ensemble,
    flow,
    hamiltonian,
    integrator,
    metropolis,
    momentum,
    nuts,
    overdamped,
    thermostat,
    underdamped,
)
from samplerspec_reference.faults.twin import Fault

__all__ = ["FAULTS", "Fault"]

FAULTS: list[Fault] = [
    *integrator.FAULTS,
    *overdamped.FAULTS,
    *underdamped.FAULTS,
    *metropolis.FAULTS,
    *hamiltonian.FAULTS,
    *nuts.FAULTS,
    *ensemble.FAULTS,
    *thermostat.FAULTS,
    *momentum.FAULTS,
    *diffusion.FAULTS,
    *flow.FAULTS,
    *driver.FAULTS,
]
