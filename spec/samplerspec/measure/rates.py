"""Drift and noise of Langevin dynamics, read off very short runs on a harmonic target.

There a step is x′ = A x + noise. Two runs that share a seed give A, the spread of one gives the
noise, and their balance gives the temperature that a long run would reach.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.measure import setups
from samplerspec.targets.product import Product
from samplerspec.targets.target import Target
from samplerspec.theory import linear

_SAME_DRIFT = 0.003  # between calls: above rounding in float32, and below any law's tolerance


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
        return cls(trial, **trial.given(kT=2.5, friction=0.7, mass=1.8))

    @classmethod
    def cold(cls, trial: Trial) -> "Langevin":
        return cls(trial, **trial.given(kT=0.4, friction=1.9, mass=0.6))

    @cached_property
    def inertial(self) -> bool:
        return self.trial.sampler.kind.name == "underdamped"

    def with_general_mass(self, dim: int) -> "Langevin":
        """With the most general mass that the adapter takes."""
        return replace(self, mass=setups.mass(self.trial, dim))

    def fastest(self, curvature: float) -> float:
        if not self.inertial:
            return curvature / self.friction
        lightest = float(
            np.min(np.linalg.eigvalsh(self.mass) if np.ndim(self.mass) == 2 else self.mass)
        )
        return float(max((curvature / lightest) ** 0.5, self.friction / lightest))

    def step(self, scheme: str | None, stiffness: Array | float, time: float) -> linear.Transition:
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
        return np.zeros((1 + self.inertial, chains, dim))

    @cached_property
    def heating(self) -> float:
        """The share by which a declared noise in the gradient raises kT, per unit of step size.

        It is the growth of a step's noise beyond the exact one, from a small step to a large one.
        """
        trial = self.trial
        if not trial.traits.gradient_noise:
            return 0.0
        target, lag = setups.plain(trial.dim(64)), trial.steps(1)
        step_size = 0.05 / self.fastest(target.curvature) / lag
        kicks = self.run(target, self.rest(4096 // target.dim + 1, target.dim), lag, step_size)[-1]
        excess = (
            np.mean(kicks**2) / self.step(None, target.curvature, lag * step_size).noise[-1, -1]
        )
        return float(np.nan_to_num(max(excess - 1, 0), posinf=0) / step_size)

    def calm(self, step_size: float, heat: float) -> float:
        """`step_size`, or the smaller one at which the gradient's noise heats by only `heat`."""
        return min(step_size, heat / self.heating) if self.heating else step_size

    def replays(self) -> bool:
        """Whether one seed gives one result, which not every library promises."""
        target = setups.plain(self.trial.dim(3))
        start, seed = self.rest(2, target.dim), self.trial.seed(2)
        once, again = (self.run(target, start, 1, 0.01, seed) for _ in range(2))
        return np.allclose(once, again, atol=1e-10)

    def require_own_steps(self) -> None:
        """Error bars come from the scatter of chains, which hides what all of a call's share."""
        if self.trial.slow or not self.replays():
            return
        target = setups.plain(self.trial.dim(3))
        step_size = 0.01 / self.fastest(target.curvature)
        pulls = np.array([self.response(target, 1.0, 32, 1, step_size)[-1, 0] for _ in range(6)])
        if not self.inertial:
            pulls -= 1  # the start itself
        within = 10 * pulls.std(axis=1).max() / 32**0.5 + _SAME_DRIFT * abs(pulls.mean())
        if np.ptp(pulls.mean(axis=1)) > within:
            raise Undecided(
                "the chains of a call share a random step size or gradient noise, so they are not "
                "independent; draw it for each chain, or declare batched=False"
            )

    def response(
        self, target: Product, reach: float, chains: int, steps: int, step_size: float
    ) -> Array:
        """A[i, j] of each chain, from starts `reach` thermal widths either side of rest."""
        widths = np.sqrt(self.kT * np.array([target.scale**2, self.mass]))
        columns = []
        for j in range(1 + self.inertial):
            start, seed = self.rest(chains, target.dim), self.trial.seed(chains)
            # Starts that differ from one another keep rounding errors from adding up.
            start[j] = reach * widths[j] * self.trial.rng.uniform(0.5, 1.5, start[j].shape)
            ahead, behind = (self.run(target, s * start, steps, step_size, seed) for s in (1, -1))
            columns.append(((ahead - behind) / (2 * start[j])).mean(axis=-1))
        return np.stack(columns, axis=1)


class Rates:
    """A sampler's rates over what they should be, at a step too small for its scheme to matter."""

    def __init__(self, system: Langevin, steps: int = 1) -> None:
        trial = self.trial = system.trial
        self.system, self.steps = system, trial.steps(steps)
        # Taming bends the drift by h|∇U|, which is slight on a narrow target. With inertia a narrow
        # one would swing so fast that the friction could not be seen.
        self.scale = setups.SCALE if system.inertial else 0.1
        self.fastest = system.fastest(self.scale**-2)
        self.allowance = trial.tolerance / 5
        self.step_size = system.calm(trial.tolerance / 50 / self.fastest, self.allowance / 4)

    def _exact(self, steps: int) -> linear.Transition:
        return self.system.step(None, self.scale**-2, steps * self.step_size)

    @cached_property
    def drift(self) -> dict[str, tuple[float, float]]:
        """Each term of the drift over its true value, with a bound on its sampling error."""
        trial, system = self.trial, self.system
        system.require_own_steps()
        target = setups.plain(trial.dim(8 if trial.slow else 3), self.scale)
        # Without replay the noise does not cancel, and has to be drowned instead.
        reach, steps = (1.0, self.steps) if system.replays() else (100.0, max(self.steps, 25))
        exact = self._exact(steps).matrix
        change = exact - np.eye(len(exact))
        terms = (
            {"force": (1, 0), "velocity": (0, 1), "drag": (1, 1)}
            if system.inertial
            else {"force": (0, 0)}
        )
        rows, columns = zip(*terms.values(), strict=True)
        batches: list[Array] = []
        for chains in (32, 256, 4096, *[16384] * 60)[: 3 if trial.slow else None]:
            seen = system.response(target, reach, chains, steps, self.step_size)
            batches.append(
                ((seen - np.eye(len(exact))[..., None]) / change[..., None])[rows, columns]
            )
            ratios = np.hstack(batches)
            errors = 7 * ratios.std(axis=1) / ratios.shape[1] ** 0.5
            if chains < 4096 and np.any(abs(ratios) < 1e-6):
                continue  # some schemes respond to the force by rare jumps, which few chains miss
            if not np.any(errors > self.allowance * np.maximum(abs(ratios.mean(axis=1)), 1)):
                break
        return {
            t: (float(r), float(e))
            for t, r, e in zip(terms, ratios.mean(axis=1), errors, strict=True)
        }

    @property
    def smooth(self) -> bool:
        """Whether the drift can be read off paired runs, as it cannot where it acts by jumps."""
        return all(error < 10 * self.allowance for _, error in self.drift.values())

    def kicks(self, chains: int, dim: int, steps: int) -> Array:
        """Where noise alone takes chains from rest."""
        return self.system.run(
            setups.plain(dim, self.scale), self.system.rest(chains, dim), steps, self.step_size
        )

    def noise(self, chains: int, dim: int, lags: tuple[int, int]) -> Array:
        """Each chain's growth in variance between two lags, over its true value.

        Schemes that carry noise from one step to the next fall short by a fixed amount, which
        drops out between late enough lags. A chain's coordinates may share a random step size, so
        only chains are independent.
        """
        early, late = (self.kicks(chains, dim, lag)[-1] ** 2 if lag else 0.0 for lag in lags)
        least, most = (self._exact(lag).noise[-1, -1] for lag in lags)
        return np.asarray(np.mean(late - early, axis=-1) / (most - least))
