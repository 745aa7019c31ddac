"""The first two moments of a Langevin run in a harmonic well, after any number of steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.theory import linear

Q, P = 0, 1


@dataclass(frozen=True)
class Moments:
    """Of (q,) or (q, p), on the last axes. Leading axes count independent estimates."""

    path: Array  # where the run would end without noise
    covariance: Array
    offset: Array  # what lopsided noise adds to the mean

    def mean(self, of: int = Q) -> Array:
        """⟨q⟩ or ⟨p⟩."""
        return np.asarray(self.path[..., of] + self.offset[..., of])

    def variance(self, of: int = Q) -> Array:
        """Of q or p, about its mean."""
        return self.covariance[..., of, of]

    def square(self, of: int = Q) -> Array:
        """⟨q²⟩ or ⟨p²⟩ about zero, without the offset."""
        return np.asarray(self.path[..., of] ** 2 + self.variance(of))


@dataclass(frozen=True)
class Spring:
    """A run on U = stiffness·q²/2 from `start`: (q,) if overdamped, and (q, p) with inertia."""

    step_size: float
    time: float
    start: tuple[float, ...] = (0.0,)
    kT: float = 1.0
    friction: float = 1.0
    mass: float = 1.0
    stiffness: float = 1.0
    noise: float | None = None  # stands for √(2 friction kT) where there is no friction
    thermal: bool = False  # p starts with its equilibrium spread

    @classmethod
    def descent(
        cls, a: float, sigma: float, steps: int = 0, start: float = 0.0, stiffness: float = 1.0
    ) -> "Spring":
        """x′ = x − a ∇U + σ z, for `steps` steps or else until it has settled."""
        time = a * steps or 30 / stiffness
        kT = float(f"{sigma**2 / (2 * a):.14g}")  # σ = √(2a) must give 1, for adapters without kT
        return cls(a, time, (start,), kT, stiffness=stiffness)

    @property
    def inertial(self) -> bool:
        return len(self.start) == 2

    @property
    def steps(self) -> int:
        return round(self.time / self.step_size)

    @property
    def sigma(self) -> float:
        """The σ of a descent."""
        return float((2 * self.step_size * self.kT) ** 0.5)

    @property
    def first_covariance(self) -> Array:
        """The covariance of the start."""
        return np.diag([0.0, self.thermal * self.mass * self.kT][: len(self.start)])

    @property
    def rate(self) -> float:
        """The fastest rate of the motion."""
        if not self.inertial:
            return self.stiffness / self.friction
        return float(max((self.stiffness / self.mass) ** 0.5, self.friction / self.mass))

    def in_multiples_of(self, steps: int) -> "Spring":
        """The nearest run whose number of steps is a positive multiple of `steps`."""
        return replace(self, time=max(round(self.steps / steps), 1) * steps * self.step_size)

    def moments(self, scheme: str | None) -> Moments:
        """At the end of the run, under a named scheme or, with none, in continuous time."""
        setting = scheme, self.stiffness, self.step_size, self.kT, self.friction
        if self.inertial:
            step = linear.underdamped(*setting, self.mass, self.noise)
        else:
            step = linear.overdamped(*setting)
        whole = step.repeated(self.steps)
        path = whole.matrix @ np.array(self.start)
        return Moments(path, whole.spread(self.first_covariance), 0 * path)


@dataclass(frozen=True)
class Quantity:
    """A number that the moments at the end of a run give."""

    read: Callable[[Moments], Array]
    scale: float = 0.0  # what its error is measured against, if it is near zero itself
    ideal: float | None = None  # report it as this, times its ratio to the finite step's value
    of: int = Q  # the state that a whole run takes it from
    signed: bool = False  # whether it is a mean, and not a variance or a mean square
    centred: bool = False  # whether it is a variance, and not a mean square


def variance_of(state: int, ideal: float | None = None) -> Quantity:
    """The variance of Q or P. With `ideal` = kT, the temperature net of the scheme's step bias."""
    return Quantity(lambda moments: moments.variance(state), ideal=ideal, of=state, centred=True)


VARIANCE = variance_of(Q)


def exact_variance(run: Spring) -> float:
    """Of an overdamped run under the text's rule."""
    return float(run.moments("euler-maruyama").variance())


def temperatures(runs: Mapping[str, Spring]) -> dict[str, float]:
    """The kT that each run is asked for."""
    return {key: run.kT for key, run in runs.items()}


def hot_hmc_variance(step_size: float, momentum_variance: float) -> float:
    """Where HMC on U = q²/2 settles if it draws hot momenta but accepts at unit temperature.

    Leapfrog keeps p² + (1 − h²/4) q², so its proposals alone are reversible about a normal. The
    energy error is h² Δq²/8, and accepting on it multiplies that normal by exp(−h² q²/8).
    """
    softening = step_size**2 / 4
    return 1 / ((1 - softening) / momentum_variance + softening)
