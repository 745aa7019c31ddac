"""Drift and noise of Langevin dynamics, read off very short runs on a harmonic target.

There a step is x′ = A x + noise. Two runs that share a seed give A, the spread of one gives the
noise, and their balance gives the temperature that a long run would reach.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Tolerance
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.measure import paired, pilots, setups
from samplerspec.targets.product import Product
from samplerspec.targets.target import Target
from samplerspec.theory import linear

ALLOWANCE = Tolerance(0.2)  # on each rate, for what is left of a scheme's error at a tiny step
_SAME_DRIFT = 0.003  # between calls: above rounding in float32, and below any law's tolerance
_ERRORS = 7  # standard errors in the bound on a drift's sampling error
_DROWNING_REACH, _DROWNING_STEPS = 100.0, 25  # at which the drift drowns noise that does not cancel
_BATCHES, _LARGE_BATCHES = [32, 256, 4096], [16384] * 60  # chains, until the drift is precise
_NO_RESPONSE = 1e-6  # the share of the true drift below which a chain has not felt the force

# Where each term of the drift stands in A.
_OVERDAMPED_TERMS = {"force": (0, 0)}
_INERTIAL_TERMS = {"force": (1, 0), "velocity": (0, 1), "drag": (1, 1)}


def later_lags(trial: Trial, first: int) -> list[tuple[int, int]]:
    """Ever later spans of steps, the last of which outlasts a memory of some dozens of steps."""
    return [(lag, 6 * lag) for lag in (trial.steps(first) * 4**n for n in range(4))]


@dataclass(frozen=True)
class Langevin:
    """The equation that an overdamped or underdamped adapter is asked to follow."""

    trial: Trial
    kT: float = 1.0
    friction: float = 1.0
    mass: float | Array = 1.0

    @classmethod
    def warm(cls, trial: Trial) -> "Langevin":
        """A hot, thin bath. Here and in `cold`, a parameter that the adapter lacks is 1."""
        return cls(trial, **trial.given(kT=2.5, friction=0.7, mass=1.8))

    @classmethod
    def cold(cls, trial: Trial) -> "Langevin":
        """A cold, thick bath."""
        return cls(trial, **trial.given(kT=0.4, friction=1.9, mass=0.6))

    @cached_property
    def inertial(self) -> bool:
        """Whether the states are q and p, and not x alone."""
        return len(self.trial.sampler.kind.states) == 2

    def with_general_mass(self, dim: int) -> "Langevin":
        """With the most general mass that the adapter takes."""
        return replace(self, mass=setups.mass(self.trial, dim))

    def fastest(self, curvature: float) -> float:
        """The fastest rate of the motion in a well of that curvature."""
        if not self.inertial:
            return curvature / self.friction
        lightest = (
            np.linalg.eigvalsh(self.mass)[0] if np.ndim(self.mass) == 2 else np.min(self.mass)
        )
        return float(max((curvature / lightest) ** 0.5, self.friction / lightest))

    def step(self, scheme: str | None, stiffness: Array | float, time: float) -> linear.Transition:
        """What one step of `time` does in a harmonic well, by a named scheme or else exactly."""
        if self.inertial:
            return linear.underdamped(scheme, stiffness, time, self.kT, self.friction, self.mass)
        return linear.overdamped(scheme, stiffness, time, self.kT, self.friction)

    def run(
        self, target: Product, offsets: Array, steps: int, step_size: float, seed: int = 0
    ) -> Array:
        """Advance states of shape (x or q and p, chains, dim), counted from the target's centre."""
        origin = np.array([target.centre, 0.0])[: len(offsets), None, None]
        return np.asarray(self.advance(target, offsets + origin, steps, step_size, seed) - origin)

    def advance(
        self, target: Target, states: Array, steps: int, step_size: float, seed: int = 0
    ) -> Array:
        """The same for any target, with states counted from the origin."""
        given = {"kT": self.kT, "friction": self.friction, "mass": self.mass}
        seed = seed or self.trial.seed(states.shape[1])
        ends = self.trial.run(target, *states, steps=steps, step_size=step_size, seed=seed, **given)
        return np.reshape(ends, states.shape)

    def rest(self, chains: int, dim: int) -> Array:
        """States that stand still at the target's centre, for `run`."""
        return np.zeros((1 + self.inertial, chains, dim))

    def calm(self, step_size: float, heat: float) -> float:
        """`step_size`, or the smaller one at which gradient noise adds the share `heat` to kT."""
        heating = pilots.heating(self.trial.sampler, step_size, self.kT, self.friction)
        return step_size * heat / heating if heating > heat else step_size

    def replays(self) -> bool:
        """Whether one seed gives one result, which not every library promises."""
        return pilots.replays(self.trial.sampler)

    def require_own_steps(self) -> None:
        """Error bars come from the scatter of chains, which hides what all of a call's share.

        Only the drift is looked at: shared thermal noise is a fault, which other laws find.
        """
        if self.trial.slow or not self.replays():
            return
        target = setups.plain(self.trial.dim(3))
        step_size = 0.01 / self.fastest(target.curvature)
        pulls = np.array([self.response(target, 1.0, 32, 1, step_size)[-1, 0] for _ in range(6)])
        if not self.inertial:
            pulls -= 1  # the start itself
        if paired.move_together(pulls, _SAME_DRIFT * abs(pulls.mean())):
            raise Undecided(
                "the chains of a call share a random step size or gradient noise, so they are not "
                "independent; draw it for each chain, or declare batched=False"
            )

    def response(
        self, target: Product, reach: float, chains: int, steps: int, step_size: float
    ) -> Array:
        """A[i, j] of each chain, from starts `reach` thermal widths either side of rest."""
        shape = self.rest(chains, target.dim).shape
        widths = np.sqrt(self.kT * np.array([target.scale**2, self.mass]))[: shape[0], None, None]
        # Starts that differ from one another keep rounding errors from adding up.
        nudges = reach * widths * self.trial.rng.uniform(0.5, 1.5, shape)

        def advance(start: Array, seed: int) -> Array:
            return self.run(target, start, steps, step_size, seed)

        return np.asarray(paired.response(advance, nudges, self.trial.seed(chains)).mean(axis=-1))


class Rates:
    """A sampler's rates over what they should be, at a step too small for its scheme to matter."""

    def __init__(self, system: Langevin, steps: int = 1, reach: float = 1.0) -> None:
        trial = self.trial = system.trial
        self.system, self.steps, self.reach = system, trial.steps(steps), reach
        # Taming bends the drift by h|∇U|, which is slight on a narrow target. With inertia a narrow
        # one would swing so fast that the friction could not be seen.
        self.scale = setups.SCALE if system.inertial else 0.1
        self.fastest = system.fastest(self.scale**-2)
        self.allowance = ALLOWANCE.value(trial.cost)
        self.step_size = system.calm(trial.tolerance / 50 / self.fastest, self.allowance / 4)

    def _exact(self, steps: int) -> linear.Transition:
        return self.system.step(None, self.scale**-2, steps * self.step_size)

    @cached_property
    def drift(self) -> dict[str, tuple[float, float]]:
        """Each term of the drift over its true value, with a bound on its sampling error."""
        trial, system = self.trial, self.system
        system.require_own_steps()
        target = setups.plain(trial.dim(8 if trial.slow else 3), self.scale)
        reach, steps = self.reach, self.steps
        if not system.replays():
            reach, steps = _DROWNING_REACH, max(self.steps, _DROWNING_STEPS)
        exact = self._exact(steps).matrix[..., None]
        unmoved = np.eye(len(exact))[..., None]
        terms = _INERTIAL_TERMS if system.inertial else _OVERDAMPED_TERMS
        rows, columns = zip(*terms.values(), strict=True)
        ratios = np.empty((len(terms), 0))
        for chains in _BATCHES if trial.slow else _BATCHES + _LARGE_BATCHES:
            seen = system.response(target, reach, chains, steps, self.step_size)
            ratios = np.hstack([ratios, ((seen - unmoved) / (exact - unmoved))[rows, columns]])
            means = ratios.mean(axis=1)
            errors = _ERRORS * ratios.std(axis=1) / ratios.shape[1] ** 0.5
            if chains < _BATCHES[-1] and np.any(abs(ratios) < _NO_RESPONSE):
                continue  # some schemes respond to the force by rare jumps, which few chains miss
            if not np.any(errors > self.allowance * np.maximum(abs(means), 1)):
                break
        return {term: (float(means[i]), float(errors[i])) for i, term in enumerate(terms)}

    @property
    def smooth(self) -> bool:
        """Whether the drift can be read off paired runs, as it cannot where it acts by jumps."""
        return all(error < 10 * self.allowance for _, error in self.drift.values())

    def kicks(self, chains: int, dim: int, steps: int) -> Array:
        """Where noise alone takes chains from rest."""
        target, rest = setups.plain(dim, self.scale), self.system.rest(chains, dim)
        return self.system.run(target, rest, steps, self.step_size)

    def noise(self, chains: int, dim: int, lags: tuple[int, int]) -> Array:
        """Each chain's growth in variance between two lags, over its true value.

        Schemes that carry noise from one step to the next fall short by a fixed amount, which
        drops out between late enough lags. A chain's coordinates may share a random step size, so
        only chains are independent.
        """
        early, late = (self.kicks(chains, dim, lag)[-1] ** 2 if lag else 0.0 for lag in lags)
        least, most = (self._exact(lag).noise[-1, -1] for lag in lags)
        return np.asarray(np.mean(late - early, axis=-1) / (most - least))
