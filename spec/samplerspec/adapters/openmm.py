"""OpenMM: its integrators on the double-precision Reference platform, with the energy as text.

Its units (nm, ps, dalton, kJ/mol) are consistent, so only temperature needs converting.
"""

from typing import Any

import numpy as np
import openmm
from openmm import unit

from samplerspec import sampler

_R = unit.MOLAR_GAS_CONSTANT_R.value_in_unit(unit.kilojoule_per_mole / unit.kelvin)


def _seeded(source: Any, seed: int) -> Any:
    source.setRandomNumberSeed(seed)
    return source


def _simulate(integrator: Any, forces: list[Any], q: Any, v: Any, masses: Any, steps: int) -> Any:
    system = openmm.System()
    for mass in masses.tolist():
        system.addParticle(mass)
    for force in forces:
        system.addForce(force)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("Reference"))
    context.setPositions(q)
    context.setVelocities(v)
    integrator.step(steps)
    end = context.getState(getPositions=True, getVelocities=True)
    ends = end.getPositions(asNumpy=True), end.getVelocities(asNumpy=True)
    return [quantity.value_in_unit_system(unit.md_unit_system) for quantity in ends]


def _in_a_field(integrator: Any, target: Any, q: Any, p: Any, mass: float, steps: int) -> Any:
    """Each chain is a particle in an external field. Any axis left over is free, and ignored."""
    field = openmm.CustomExternalForce(target.expression("xyz"[: target.dim]))
    for particle in range(len(q)):
        field.addParticle(particle)
    q, v = (np.pad(x, [(0, 0), (0, 3 - target.dim)]) for x in (q, p / mass))
    q, v = _simulate(integrator, [field], q, v, np.full(len(q), mass), steps)
    return q[:, : target.dim], mass * v[:, : target.dim]


@sampler(
    "integrator",
    scheme="leapfrog",
    order=2,
    symplectic=True,
    reversible=True,
    velocities="half-step",
    max_dim=3,
)
def openmm_verlet(target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: float) -> Any:
    return _in_a_field(openmm.VerletIntegrator(step_size), target, q, p, mass, steps)


@sampler("underdamped", scheme="BAOAB", order=2, velocities="half-step", max_dim=3)
def openmm_langevin_middle(
    target: Any,
    q: Any,
    p: Any,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float,
    friction: float,
    mass: float,
) -> Any:
    integrator = openmm.LangevinMiddleIntegrator(kT / _R, friction / mass, step_size)
    return _in_a_field(_seeded(integrator, seed), target, q, p, mass, steps)


@sampler("overdamped", scheme="euler-maruyama", order=1, max_dim=3)
def openmm_brownian(
    target: Any, x: Any, *, steps: int, seed: int, step_size: float, kT: float, friction: float
) -> Any:
    mass = 1.7  # only mass × rate may matter, which a mass of 1 would leave untested
    integrator = openmm.BrownianIntegrator(kT / _R, friction / mass, step_size)
    return _in_a_field(_seeded(integrator, seed), target, x, 0 * x, mass, steps)[0]


@sampler("thermostat", velocities="half-step")
def openmm_andersen(
    target: Any,
    q: Any,
    p: Any,
    *,
    steps: int,
    seed: int,
    step_size: float,
    mass: Any,
    kT: float,
    rate: float,
) -> Any:
    """Collisions strike particles one by one, so every molecule can share one context."""
    names = [f"{axis}{n + 1}" for n in range(target.particles) for axis in "xyz"]
    bonds = openmm.CustomCompoundBondForce(target.particles, target.expression(names))
    for molecule in np.arange(q.size // 3).reshape(len(q), -1).tolist():
        bonds.addBond(molecule)
    forces = [bonds, _seeded(openmm.AndersenThermostat(kT / _R, rate), seed)]
    start = q.reshape(-1, 3), (p / mass[:, None]).reshape(-1, 3), np.tile(mass, len(q))
    x, v = _simulate(openmm.VerletIntegrator(step_size), forces, *start, steps)
    return x.reshape(q.shape), v.reshape(q.shape) * mass[:, None]
