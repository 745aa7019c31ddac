"""ASE: its molecular dynamics, in its own units, where only temperature needs converting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ase import Atoms, units
from ase.constraints import FixCom
from ase.md.andersen import Andersen
from ase.md.bussi import Bussi
from ase.md.langevin import Langevin
from ase.md.langevinbaoab import LangevinBAOAB
from ase.md.nvtberendsen import NVTBerendsen
from ase.md.verlet import VelocityVerlet

from samplerspec import Sampler, sampler


class _Calculator:
    """All that dynamics ask of a calculator. ASE's base class would copy the atoms every step."""

    def __init__(self, gradient: Callable[[Any], Any]) -> None:
        self.get_forces = lambda atoms: -gradient(atoms.positions)


def _atoms(gradient: Callable[[Any], Any], q: Any, p: Any, masses: Any) -> Any:
    return Atoms(positions=q, momenta=p, masses=masses, calculator=_Calculator(gradient))


def _as_one_system(
    dynamics: Any, target: Any, q: Any, p: Any, mass: float, steps: int, **options: Any
) -> Any:
    """Deal the coordinates of all chains out to atoms, three each, for dynamics that allow it."""

    def pack(x: Any) -> Any:
        return np.append(x, np.zeros(-x.size % 3)).reshape(-1, 3)

    def unpack(x: Any) -> Any:
        return x.ravel()[: q.size].reshape(q.shape)

    masses = np.full(len(pack(q)), mass)
    atoms = _atoms(lambda x: pack(target.grad(unpack(x))), pack(q), pack(p), masses)
    dynamics(atoms, **options).run(steps)
    return unpack(atoms.positions), unpack(atoms.get_momenta())


@sampler("integrator", scheme="leapfrog", order=2, symplectic=True, reversible=True)
def ase_verlet(target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: float) -> Any:
    return _as_one_system(VelocityVerlet, target, q, p, mass, steps, timestep=step_size)


def _underdamped(
    name: str, dynamics: Any, coupling: Callable[[float], Any], **traits: Any
) -> Sampler:
    @sampler("underdamped", name=name, order=2, **traits)
    def advance(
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
        bath = {"temperature_K": kT / units.kB, "rng": np.random.default_rng(seed)}
        options = {"timestep": step_size, **bath, **coupling(friction / mass)}
        return _as_one_system(dynamics, target, q, p, mass, steps, **options)

    return advance


ase_langevin_free = _underdamped(
    "ase_langevin_free", Langevin, lambda rate: {"friction": rate, "fixcm": False}
)
ase_baoab = _underdamped(
    "ase_baoab", LangevinBAOAB, lambda rate: {"T_tau": 1 / rate}, scheme="BAOAB"
)


def _thermostat(
    name: str, dynamics: Any, coupling: Callable[[float, float, Any], Any], constraint: Any = None
) -> Sampler:
    """One system a call, since these act on the system as a whole."""

    @sampler("thermostat", name=name, batched=False)
    def advance(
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
        atoms = _atoms(target.grad, q, p, mass)
        atoms.set_constraint(constraint)
        options = coupling(rate, step_size, np.random.default_rng(seed))
        dynamics(atoms, step_size, temperature_K=kT / units.kB, **options).run(steps)
        return atoms.positions, atoms.get_momenta()

    return advance


ase_langevin = _thermostat(
    "ase_langevin", Langevin, lambda rate, h, rng: {"friction": rate, "rng": rng}
)
ase_langevin_fixcom = _thermostat(
    "ase_langevin_fixcom",
    Langevin,
    lambda rate, h, rng: {"friction": rate, "rng": rng, "fixcm": False},
    constraint=FixCom(),
)
ase_andersen = _thermostat(
    "ase_andersen", Andersen, lambda rate, h, rng: {"andersen_prob": rate * h, "rng": rng}
)
ase_bussi = _thermostat("ase_bussi", Bussi, lambda rate, h, rng: {"taut": 1 / rate, "rng": rng})
ase_berendsen = _thermostat("ase_berendsen", NVTBerendsen, lambda rate, h, rng: {"taut": 1 / rate})
