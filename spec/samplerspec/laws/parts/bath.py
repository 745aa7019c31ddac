"""A small molecule in a thermostat, seen through its internal motion alone."""

from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.laws.parts.setups import MASSES
from samplerspec.targets.particles import Molecule

LONGEST = 64.0
"""The time within which a thermostat has to show an effect."""


class Bath:
    def __init__(
        self, trial: Trial, molecule: Molecule, kT: float = 1.7, rate: float = 2.3
    ) -> None:
        self.trial, self.molecule, self.rate = trial, molecule, rate
        self.kT = trial.given(kT=kT)["kT"]
        self.mass = np.array(MASSES[molecule.particles])
        self.modes = 3 * (molecule.particles - 1)
        # Orthonormal in mass-weighted momenta, and all at right angles to the centre of mass.
        internal = np.linalg.svd(np.sqrt(self.mass)[None])[2][1:]
        self._internal = np.kron((internal / np.sqrt(self.mass)).T, np.eye(3))

    def run(self, systems: int, time: float, steps: int, heat: float = 1.0) -> tuple[Array, Array]:
        """Normal scores of bond lengths and internal momenta, after a canonical start at heat·kT."""
        trial, kT = self.trial, self.kT
        q = self.molecule.draw(trial.rng, systems, heat * kT)
        p = trial.rng.standard_normal(q.shape) * np.sqrt(heat * kT * self.mass)[:, None]
        given = {"kT": kT, "rate": self.rate, "mass": self.mass}
        q, p = trial.run(self.molecule, q, p, steps=steps, step_size=time / steps, **given)
        return self.molecule.scores(q, kT), p.reshape(systems, -1) @ self._internal / kT**0.5

    @cached_property
    def relaxation(self) -> float | None:
        """The time in which excess kinetic energy falls to a fifth. `rate` does not promise it."""
        systems = 48 if self.trial.slow else 512
        for time in LONGEST * 0.5 ** np.arange(9, -0.5, -0.5):
            momenta = self.run(systems, time, max(round(time * self.fastest / 0.25), 4), heat=3.0)[
                1
            ]
            if not np.mean(momenta**2) > 1.4:
                return float(time)
        return None

    @property
    def fastest(self) -> float:
        """The stiffest vibration, or the coupling if that is faster."""
        vibration = float(2 * self.molecule.stiffness / self.mass.min()) ** 0.5
        return max(vibration, self.rate * self.trial.takes("rate"))

    def steps(self, time: float, step: float) -> int:
        """How many steps cover `time` at h × fastest rate = `step`."""
        fastest = max(self.fastest, 1 / (self.relaxation or LONGEST))
        return int(np.ceil(time * fastest / step))
