"""Read the cause of a thermostat's fault from how its temperature moves with kT and size."""

import numpy as np

from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.measure import setups
from samplerspec.measure.bath import Bath
from samplerspec.targets.particles import Molecule

_STEP_BIAS = 0.03  # in a temperature, at the diagnosis's step
_DAMPED = 0.5  # of the kinetic energy's variance, which no error in temperature explains
_BY_SIZE = 1.5  # a miscount weighs at least twice as much on two particles as on four


def diagnose(trial: Trial) -> str | None:
    systems = ByCost(3000, 150).value(trial.cost)
    noise = (2 / 3 / systems) ** 0.5

    def settled(
        molecule: Molecule, kT: float, unit_mass: bool = False
    ) -> tuple[float, float, float]:
        """The temperature over kT, the kinetic energy's relative variance, and kT itself."""
        bath = Bath(trial, molecule, kT, unit_mass=unit_mass)
        kinetic = np.sum(bath.run(systems, 4.0, 200)[1] ** 2, axis=1) / bath.modes
        heat = kinetic.mean()
        return heat, kinetic.var() / heat**2 * bath.modes / 2, bath.kT

    molecules = setups.molecules(trial.traits)
    warm, spread, high = settled(molecules[-1], 1.7)
    cold, _, low = settled(molecules[-1], 0.6)
    small, _, _ = settled(molecules[0], 1.7)

    def same(a: float, b: float) -> bool:
        return bool(abs(np.log(a / b)) < _STEP_BIAS + 5 * noise)

    if spread < _DAMPED:
        return "not-canonical"
    if not same(warm, cold):
        for cause, power in [("kT-ignored", 1), ("kT-inverted", 2), ("variance-as-sd", -1)]:
            if same(warm * high**power, cold * low**power):
                return cause
        return None
    if not same(warm, small) and abs(np.log(small)) > _BY_SIZE * abs(np.log(warm)):
        return "centre-of-mass"
    if same(warm, 1):
        return None
    if same(settled(molecules[-1], 1.7, unit_mass=True)[0], 1):
        return "mass-mishandled"
    return "wrong-temperature" if same(warm, small) else None
