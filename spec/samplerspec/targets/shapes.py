"""One-dimensional energies. A target repeats one of them along each of its axes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from math import inf, log
from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array


@dataclass(frozen=True)
class Shape(ABC):
    """An energy of one variable, in the array namespace `xp`, with its Boltzmann law."""

    @property
    def reach(self) -> tuple[float, float]:
        """An interval that holds all but a negligible share of the probability."""
        return -30.0, 30.0

    @property
    def curvature(self) -> float:
        """The largest second derivative where the probability lies."""
        return 1.0

    @abstractmethod
    def energy(self, xp: Any, u: Any) -> Any:
        """U(u), element by element."""

    @abstractmethod
    def slope(self, xp: Any, u: Any) -> Any:
        """dU/du, element by element."""

    @abstractmethod
    def text(self, u: str) -> str:
        """The energy in + - * /, exp, log, sqrt and abs, which every engine spells alike."""

    @property
    def support(self) -> tuple[float, float]:
        """The interval outside which the energy is not finite."""
        return -inf, inf

    @property
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        grid, cdf = _tabulate(self, 1.0)
        u, shares = (grid[1:] + grid[:-1]) / 2, np.diff(cdf)
        return float(shares @ u), float(np.sqrt(shares @ (u - shares @ u) ** 2))

    @property
    def log_integral(self) -> float:
        """The logarithm of the integral of exp(−U)."""
        grid, _ = _tabulate(self, 1.0)
        return log(np.exp(-self.energy(np, (grid[1:] + grid[:-1]) / 2)) @ np.diff(grid))

    def cdf(self, u: Array, kT: float = 1.0) -> Array:
        """The Boltzmann law's probability below each `u`."""
        return np.interp(u, *_tabulate(self, kT))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], kT: float) -> Array:
        """Independent draws of the Boltzmann law."""
        grid, cdf = _tabulate(self, kT)
        return np.interp(rng.random(size), cdf, grid)

    def scores(self, u: Array, kT: float) -> Array:
        """Standard normal if, and only if, `u` has the Boltzmann law."""
        return np.asarray(scipy.special.ndtri(np.clip(self.cdf(u, kT), 1e-16, 1 - 1e-16)))


@lru_cache(maxsize=256)
def _tabulate(shape: Shape, kT: float) -> tuple[Array, Array]:
    """The CDF by the midpoint rule, good to 1e-6, on a grid that widens into the tails."""
    low, high = np.arcsinh(shape.reach)
    grid = np.sinh(np.linspace(low, high, 8193))
    energy = shape.energy(np, (grid[1:] + grid[:-1]) / 2)
    mass = np.cumsum(np.exp((energy.min() - energy) / kT) * np.diff(grid))
    return grid, np.append(0.0, mass / mass[-1])


class Harmonic(Shape):
    """u²/2."""

    def energy(self, xp: Any, u: Any) -> Any:
        return u * u / 2

    def slope(self, xp: Any, u: Any) -> Any:
        return u

    def text(self, u: str) -> str:
        return f"0.5*{u}*{u}"

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], kT: float) -> Array:
        return rng.normal(0.0, kT**0.5, size)

    def scores(self, u: Array, kT: float) -> Array:
        return u if kT == 1 else u * kT**-0.5


class Skewed(Shape):
    """2√(1 + u²) − u: exponential tails, one three times as long as the other."""

    reach = (-60.0, 180.0)
    curvature = 2.0

    def energy(self, xp: Any, u: Any) -> Any:
        return 2 * xp.sqrt(1 + u * u) - u

    def slope(self, xp: Any, u: Any) -> Any:
        return 2 * u / xp.sqrt(1 + u * u) - 1

    def text(self, u: str) -> str:
        return f"(2*sqrt(1+{u}*{u})-{u})"


class HeavyTailed(Shape):
    """3 ln(1 + u²/5): Student's t with five degrees of freedom."""

    reach = (-2e3, 2e3)
    curvature = 1.2

    def energy(self, xp: Any, u: Any) -> Any:
        return 3 * xp.log1p(u * u / 5)

    def slope(self, xp: Any, u: Any) -> Any:
        return 6 * u / (5 + u * u)

    def text(self, u: str) -> str:
        return f"3*log(1+{u}*{u}/5)"


@dataclass(frozen=True)
class Mixture(Shape):
    """−ln of two normal modes at ±`offset`, with the share `right` in the right one."""

    right: float = 0.8
    offset: float = 2.0
    width: float = 0.5

    @property
    def curvature(self) -> float:
        return self.width**-2

    def _log_odds(self, u: Any) -> Any:
        return 2 * self.offset * self.curvature * u + log(self.right / (1 - self.right))

    def energy(self, xp: Any, u: Any) -> Any:
        left = (u + self.offset) ** 2 * (self.curvature / 2)
        return left - xp.logaddexp(xp.zeros_like(u), self._log_odds(u))

    def slope(self, xp: Any, u: Any) -> Any:
        return (u - self.offset * xp.tanh(self._log_odds(u) / 2)) * self.curvature

    def text(self, u: str) -> str:
        odds = f"({2 * self.offset * self.curvature!r}*{u}+({self._log_odds(0.0)!r}))"
        left = f"{self.curvature / 2!r}*({u}+{self.offset!r})*({u}+{self.offset!r})"
        return f"({left}-0.5*({odds}+abs({odds}))-log(1+exp(-abs({odds}))))"


@dataclass(frozen=True)
class DoubleWell(Shape):
    """height·(u² − 1)² + tilt·u."""

    height: float = 2.0
    tilt: float = 0.5
    reach = (-5.0, 5.0)

    @property
    def curvature(self) -> float:
        return 12 * self.height

    def energy(self, xp: Any, u: Any) -> Any:
        return self.height * (u * u - 1) ** 2 + self.tilt * u

    def slope(self, xp: Any, u: Any) -> Any:
        return 4 * self.height * u * (u * u - 1) + self.tilt

    def text(self, u: str) -> str:
        return f"({self.height!r}*({u}*{u}-1)*({u}*{u}-1)+({self.tilt!r})*{u})"


class Box(Shape):
    """Zero between −2 and 2, and +inf outside."""

    reach = support = (-2.0, 2.0)

    def energy(self, xp: Any, u: Any) -> Any:
        return xp.where(xp.abs(u) < 2, 0 * u, xp.full_like(u, xp.inf))

    def slope(self, xp: Any, u: Any) -> Any:
        return 0 * u

    def text(self, u: str) -> str:
        return f"(-log(0.5+0.5*(4-{u}*{u})/abs(4-{u}*{u})))"


class Gamma(Shape):
    """u − 2 ln u, which is NaN below zero, as an unguarded logarithm is."""

    reach = (0.0, 120.0)
    support = (0.0, inf)

    def energy(self, xp: Any, u: Any) -> Any:
        return u - 2 * xp.log(u)

    def slope(self, xp: Any, u: Any) -> Any:
        return 1 - 2 / u

    def text(self, u: str) -> str:
        return f"({u}-2*log({u}))"


@dataclass(frozen=True)
class Ramp(Shape):
    """incline·u: a constant force, or none. It has no Boltzmann law."""

    incline: float = 0.0
    curvature = 0.0
    moments = (0.0, 1.0)  # for a prior to be set by

    def energy(self, xp: Any, u: Any) -> Any:
        return self.incline * u

    def slope(self, xp: Any, u: Any) -> Any:
        return xp.full_like(u, self.incline)

    def text(self, u: str) -> str:
        return f"({self.incline!r})*{u}"
