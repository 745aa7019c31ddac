"""ASE's default Langevin overheats a diatomic molecule; Berendsen stills its fluctuations."""

import numpy as np
from ase import Atoms, units
from ase.calculators.harmonic import SpringCalculator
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


def berendsen_spread():
    """The variance of the kinetic energy of four atoms on springs, over the canonical one."""
    rng = np.random.default_rng(0)
    atoms = Atoms("HCNO", rng.normal(0, KT**0.5, (4, 3)))
    atoms.set_momenta(rng.normal(0, KT**0.5, (4, 3)) * atoms.get_masses()[:, None] ** 0.5)
    atoms.calc = SpringCalculator(np.zeros((4, 3)), 1.0)
    dynamics = NVTBerendsen(atoms, 0.1, temperature_K=KELVIN, taut=1.0)
    return np.var(record(dynamics, Atoms.get_kinetic_energy, 4000) / KT) / (9 / 2)


default, mended = langevin_temperature(), langevin_temperature(FixCom(), fixcm=False)
spread = berendsen_spread()
print(f"Langevin runs at {default:.1f} T, and at {mended:.2f} T with FixCom in place of fixcm")
print(f"Berendsen's kinetic energy has {spread:.3f} of the canonical variance")
assert default > 5 and abs(mended - 1) < 0.25 and spread < 0.5
