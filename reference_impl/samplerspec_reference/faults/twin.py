"""A correct sampler with switches, and the faults that come of throwing them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from samplerspec import Sampler, sampler
from samplerspec_reference.types import Array

Change = Callable[[Any], Any]


@dataclass(frozen=True)
class Fault:
    """`causes` holds every cause id that would be a truthful diagnosis, and may be empty."""

    faulty: Sampler
    mended: Sampler
    causes: frozenset[str]


class Twin:
    """A function that is a correct sampler while its extra keywords keep their defaults."""

    def __init__(self, kind: str, name: str, function: Callable[..., Any], **traits: Any) -> None:
        self.kind, self.name, self.function, self.traits = kind, name, function, traits
        self.mended = sampler(kind, name=f"{name}_mended", **traits)(function)

    def fault(self, name: str, *causes: str, **changes: Any) -> Fault:
        """Set the function's own switches to values, or pass the kind's parameters through maps."""

        @wraps(self.function)
        def faulty(*arguments: Any, **given: Any) -> Any:
            changed = {k: v(given[k]) if k in given else v for k, v in changes.items()}
            return self.function(*arguments, **given | changed)

        return self.replaced(name, faulty, *causes)

    def boast(self, name: str, *causes: str, **traits: Any) -> Fault:
        """Leave the function alone, and declare what is not true of it."""
        return self.replaced(name, self.function, *causes, **traits)

    def replaced(
        self, name: str, function: Callable[..., Any], *causes: str, **traits: Any
    ) -> Fault:
        declare = sampler(self.kind, name=f"{self.name}_{name}", **self.traits | traits)
        return Fault(declare(function), self.mended, frozenset(causes))


@dataclass
class Leak:
    """An array that outlives its call, and is used again if the next call's shape fits."""

    kept: list[Array] = field(default_factory=list)

    def recall(self, fresh: Array) -> Array:
        return next((old for old in self.kept if old.shape == fresh.shape), fresh)

    def keep(self, value: Array) -> None:
        self.kept = [value]


def fixed(value: float) -> Change:
    return lambda _: value


def times(factor: float) -> Change:
    return lambda value: factor * value


def inverted(value: Any) -> Any:
    return 1 / value


def same(value: Any) -> Any:
    return value


def eight_bits(seed: int) -> int:
    return seed % 256


def one_fewer(count: int) -> int:
    return count - 1


SLIGHT = 1.002
"""A factor that only an exact reading of a declared scheme can show."""

WRONG_HEAT = ("wrong-temperature", "noise-off-by-factor")
