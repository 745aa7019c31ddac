"""A law's tolerances, targets and budget as data, from which its entry in the manual is written.

A datum has a value for each sampler and profile, and words for the default profile.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from samplerspec.checks.profiles import PROFILES, SLOW
from samplerspec.checks.wording import percent

DRAWS = 400
"""Over the tolerance squared: what deciding a variance can take at worst."""


@dataclass(frozen=True)
class Cost:
    """What a sampler can afford: a slow one gets a wider tolerance, and smaller experiments."""

    slow: bool
    tolerance: float
    ensemble: bool = False
    dim: Callable[[int], int] = int  # the dimension nearest to a wanted one that it takes


_USUAL, _SLOW = Cost(False, PROFILES["default"]), Cost(True, SLOW * PROFILES["default"])


class Datum(ABC):
    """Something that a law declares, whose value depends on what the sampler can afford."""

    @abstractmethod
    def value(self, cost: Cost) -> Any: ...

    def words(self, value: Any) -> str:
        return f"{value:,}"

    def __str__(self) -> str:
        usual, slow = self.words(self.value(_USUAL)), self.words(self.value(_SLOW))
        return usual if usual == slow else f"{usual} (slow: {slow})"


def value_of(datum: Any, cost: Cost) -> Any:
    """A datum's value, or a list of them. Anything else is its own value."""
    if isinstance(datum, list):
        return [value_of(item, cost) for item in datum]
    return datum.value(cost) if isinstance(datum, Datum) else datum


@dataclass(frozen=True)
class ByCost(Datum):
    """One number for batched adapters, and another for slow ones."""

    usual: float
    slow: float

    def value(self, cost: Cost) -> Any:
        return self.slow if cost.slow else self.usual


class Share(ByCost):
    """The same for a share, which is written in per cent."""

    def words(self, value: float) -> str:
        return percent(value)


@dataclass(frozen=True)
class Tolerance(Datum):
    """A multiple of the profile's tolerance on temperature, up to a limit."""

    times: float | ByCost
    most: float = inf

    def value(self, cost: Cost) -> float:
        return float(min(value_of(self.times, cost) * cost.tolerance, self.most))

    def words(self, value: float) -> str:
        return percent(value)


@dataclass(frozen=True)
class On(Datum):
    """The target that `family` makes of a dimension, or of the nearest that the adapter takes."""

    family: Callable[[int], Any]
    dim: int | ByCost

    def value(self, cost: Cost) -> Any:
        return self.family(cost.dim(value_of(self.dim, cost)))

    def __str__(self) -> str:
        target = self.value(_USUAL)
        name = target.name.removeprefix(f"{target.dim}-d ")
        return f"the target *{name}* of dimension {self.dim}"


@dataclass(frozen=True)
class Budget:
    """How many chains an experiment starts with, and after how many it gives up.

    The limit is `most`, or else `draws` over the square of the profile's tolerance. What is left
    out follows from the numbers in a chain, and from what a variance to that tolerance can take.
    """

    first: int | ByCost | None = None
    most: float | None = None
    draws: float | None = None
    groups: bool = False  # whether these count whole ensembles

    @classmethod
    def deciding(cls, tolerance: float, dim: float = 1, first: int | None = None) -> "Budget":
        """Enough to decide a variance to `tolerance`, from `dim` independent numbers a chain."""
        return cls(first, DRAWS / tolerance**2 / dim)
