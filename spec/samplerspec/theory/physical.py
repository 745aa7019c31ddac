"""Thermal motion in SI units."""

from dataclasses import dataclass
from math import pi, sqrt

import numpy as np
from numpy.typing import ArrayLike

BOLTZMANN = 1.380649e-23
AVOGADRO = 6.02214076e23
GRAVITY = 9.80665
BOHR_RADIUS = 5.29177211e-11


@dataclass(frozen=True)
class Bead:
    """A sphere in a viscous liquid."""

    diameter: float
    kelvin: float
    viscosity: float
    density: float = 1050.0

    @property
    def kT(self) -> float:
        return BOLTZMANN * self.kelvin

    @property
    def friction(self) -> float:
        return 3 * pi * self.viscosity * self.diameter

    @property
    def diffusion(self) -> float:
        return self.kT / self.friction

    @property
    def mass(self) -> float:
        return self.density * pi * self.diameter**3 / 6

    @property
    def thermal_speed(self) -> float:
        return sqrt(self.kT / self.mass)

    @property
    def relaxation_time(self) -> float:
        return self.mass / self.friction


def rms_displacement(diffusion: float, time: float) -> float:
    """√(2Dt), along one axis."""
    return sqrt(2 * diffusion * time)


def johnson_voltage(kT: float, resistance: float, bandwidth: float) -> float:
    """The rms of a resistor's noise."""
    return sqrt(4 * kT * resistance * bandwidth)


def gas_scale_height(kelvin: float, molar_mass: float) -> float:
    """The height in metres over which the density falls by e. `molar_mass` is in kg/mol."""
    return AVOGADRO * BOLTZMANN * kelvin / (molar_mass * GRAVITY)


def fitted_scale_height(heights: ArrayLike, counts: ArrayLike) -> float:
    """The H of counts ∝ exp(−height/H), by least squares on their logarithms."""
    (variance, covariance), _ = np.cov(np.asarray(heights), np.log(counts))
    return float(-variance / covariance)
