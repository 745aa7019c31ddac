"""ASE's default Langevin overheats a diatomic molecule; Berendsen stills its fluctuations."""

import numpy as np
from ase import Atoms, units
from ase.calculators.morse import MorsePotential
from ase.constraints import FixCom
from ase.md.langevin import Langevin
from ase.md.nvtberendsen import NVTBerendsen

KELVIN = 100
KT = units.kB * KELVIN


def record(dynamics, observe, steps):
    return np.array([observe(dynamics.atoms) for _ in dynamics.irun(steps)])[steps // 10 :]


def langevin_temperature(constraint=None, **options):
    """The temperature of the relative motion of H and O, over the one asked for."""
    atoms = Atoms("HO", [[0, 0, 0], [1, 0, 0]], constraint=constraint)
    atoms.calc = MorsePotential(epsilon=1.0, rho0=1.0, rcut1=4, rcut2=5)
    rng = np.random.default_rng(0)
    dynamics = Langevin(atoms, 0.1, temperature_K=KELVIN, friction=1.0, rng=rng, **options)
    velocities = record(dynamics, lambda atoms: np.diff(atoms.get_velocities(), axis=0), 4000)
    return np.mean(velocities**2) / np.sum(1 / atoms.get_masses()) / KT


def berendsen_kinetic_energies():
    """Of a bound cluster of four atoms, in kT: canonically, mean and variance are both 9/2."""
    atoms = Atoms("C4", np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]) * 0.5**0.5)
    atoms.set_momenta(np.random.default_rng(0).normal(0, (12 * KT) ** 0.5, (4, 3)))
    atoms.calc = MorsePotential(epsilon=1.0, rho0=1.0, rcut1=4, rcut2=5)
    dynamics = NVTBerendsen(atoms, 0.1, temperature_K=KELVIN, taut=1.0)
    return record(dynamics, Atoms.get_kinetic_energy, 1000) / KT


default, mended = langevin_temperature(), langevin_temperature(FixCom(), fixcm=False)
print(f"Langevin runs at {default:.1f} T, and at {mended:.2f} T with FixCom in place of fixcm")
assert default > 5 and abs(mended - 1) < 0.25

kinetic = berendsen_kinetic_energies()
mean, variance = kinetic.mean() / 4.5, kinetic.var() / 4.5
print(f"Berendsen's kinetic energy over the canonical: mean {mean:.2f}, variance {variance:.3f}")
assert abs(mean - 12 / 9) < 0.05 and variance < 0.5
