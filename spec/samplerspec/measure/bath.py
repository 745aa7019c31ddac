"""A small molecule in a thermostat, seen through its internal motion alone."""

from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.measure.setups import MASSES
from samplerspec.targets.particles import Molecule

LONGEST = 64.0
"""The longest that a thermostat is waited for."""

HOT = 3.0
"""The temperature of a hot start, over kT."""

POSITIONS, MOMENTA = 0, 1
RINGS = "raise warmup, or draw the thermostat's own state from equilibrium"

_RELAXED = 0.8  # the share of a hot start's excess that is gone after the relaxation time
_COARSE = 0.25  # h × fastest rate, in pilot runs
_SYSTEMS = ByCost(512, 48)  # in a pilot run
_PILOT = 4096  # exact draws, which give a mean energy to 1%
_RINGING = 32.0  # a Nosé–Hoover chain from rest is off by several per cent for half of this


class Bath:
    """Runs a thermostat on one molecule, at a temperature and a rate of coupling."""

    def __init__(
        self,
        trial: Trial,
        molecule: Molecule,
        kT: float = 1.7,
        rate: float = 2.3,
        unit_mass: bool = False,
    ) -> None:
        self.trial, self.molecule, self.rate = trial, molecule, rate
        self.kT = trial.given(kT=kT)["kT"]
        self.mass = (
            np.ones(molecule.particles) if unit_mass else np.array(MASSES[molecule.particles])
        )
        self.modes = 3 * (molecule.particles - 1)
        # Orthonormal in mass-weighted momenta, and all at right angles to the centre of mass.
        internal = np.linalg.svd(np.sqrt(self.mass)[None])[2][1:]
        self._internal = np.kron((internal / np.sqrt(self.mass)).T, np.eye(3))

    def draw(self, systems: int, heat: float = 1.0) -> tuple[Array, Array]:
        q = self.molecule.draw(self.trial.rng, systems, heat * self.kT)
        spread = np.sqrt(heat * self.kT * self.mass[:, None])
        return q, spread * self.trial.rng.standard_normal(q.shape)

    def advance(
        self, q: Array, p: Array, time: float, steps: int, **shared: int
    ) -> tuple[Array, Array]:
        given = {"kT": self.kT, "rate": self.rate, "mass": self.mass, **shared}
        q, p = self.trial.run(self.molecule, q, p, steps=steps, step_size=time / steps, **given)
        return q, p

    def internal(self, p: Array) -> Array:
        return p.reshape(len(p), -1) @ self._internal

    def run(self, systems: int, time: float, steps: int, heat: float = 1.0) -> tuple[Array, Array]:
        """Normal scores of bond lengths and internal momenta, from a canonical start at heat·kT."""
        q, p = self.advance(*self.draw(systems, heat), time, steps)
        return self.molecule.scores(q, self.kT), self.internal(p) / self.kT**0.5

    def rates(self, systems: int) -> dict[str, Array]:
        """Velocity and force over their true values, from a moment of runs that share a seed."""
        time, steps, seed = 1e-3, self.trial.steps(1), self.trial.seed(systems)
        (q, p), (other, _) = self.draw(systems), self.draw(systems)
        here, reversed_, there = (
            self.advance(*start, time, steps, seed=seed) for start in [(q, p), (q, -p), (other, p)]
        )
        pairs = {
            "velocity": (self.mass[:, None] * (here[0] - reversed_[0]), 2 * p),
            "force": (here[1] - there[1], self.molecule.grad(other) - self.molecule.grad(q)),
        }
        ratios = {}
        for term, pair in pairs.items():
            seen, true = map(self.internal, pair)
            ratios[term] = np.sum(seen * true, axis=1) / np.sum(true * true, axis=1) / time
        return ratios

    def forgotten(self, time: float, pilots: int = 1) -> Array:
        """Samples of the share that `time` takes off the gap between a hot start and a usual one.

        A thermostat at the wrong temperature closes that gap as a right one does.
        """
        systems = pilots * _SYSTEMS.value(self.trial.cost)
        hot, usual = self.draw(systems, HOT), self.draw(systems)
        q, p = (np.vstack(pair) for pair in zip(hot, usual, strict=True))
        steps = max(round(time * self.fastest / _COARSE), 4)
        heat = np.mean(self.internal(self.advance(q, p, time, steps)[1]) ** 2, axis=1) / self.kT
        return np.asarray(1 - (heat[:systems] - heat[systems:]) / (HOT - 1))

    def closed(self, systems: int, time: float, heat: float) -> Array:
        """Samples of the share of the way to the mean energy at kT, from a start at heat·kT.

        Only the thermostat changes the energy, so this shows even a faint coupling.
        """
        start = self.draw(systems, heat)
        end = self.advance(*start, time, self.steps(time, 0.05))
        usual, heated = (self._energy(*self.draw(_PILOT, h)).mean() for h in (1.0, heat))
        return np.asarray((self._energy(*start) - self._energy(*end)) / (heated - usual))

    def _energy(self, q: Array, p: Array) -> Array:
        return np.asarray(self.molecule.energy(q) + np.sum(self.internal(p) ** 2, axis=1) / 2)

    @cached_property
    def relaxation(self) -> float | None:
        """The time in which excess kinetic energy falls to a fifth. `rate` does not promise it."""
        for time in LONGEST * 0.5 ** np.arange(9, -0.5, -0.5):
            if not self.forgotten(time).mean() < _RELAXED:
                return float(time)
        return None

    @cached_property
    def remembers(self) -> bool:
        """Whether it has a state of its own, as it declares or as any without noise must."""
        if self.trial.traits.warmup:
            return True
        start = self.draw(1 if self.trial.slow else 8)
        time = self.relaxation or LONGEST
        once, again = (self.advance(*start, time, self.steps(time, _COARSE))[1] for _ in range(2))
        return np.array_equal(once, again)

    def warmed(self, time: float, step: float) -> float:
        """`time`, or as much longer as the warm-up takes at h × fastest rate = `step`."""
        return time * self.trial.steps(self.steps(time, step)) / self.steps(time, step)

    def waits(self, time: float) -> list[float]:
        """`time`, and the longer ones in which a transient would have died away."""
        if self.remembers:
            return [time, max(2 * time, _RINGING), max(4 * time, 2 * _RINGING)]
        return [time, 3 * time, 9 * time]

    @property
    def fastest(self) -> float:
        """The stiffest vibration, or the coupling if that is faster."""
        vibration = float(2 * self.molecule.stiffness / self.mass.min()) ** 0.5
        return max(vibration, self.rate) if self.trial.takes("rate") else vibration

    def steps(self, time: float, step: float) -> int:
        """How many steps cover `time` at h × fastest rate = `step`."""
        fastest = max(self.fastest, 1 / (self.relaxation or LONGEST))
        return int(np.ceil(time * fastest / step))
