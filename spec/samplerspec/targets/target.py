"""What the suite needs of a target. Any hashable object with these members is one."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from samplerspec.arrays import Array


class Target(Protocol):
    """An energy U of `dim` coordinates, whose law exp(−U/kT) can be drawn from and recognised."""

    @property
    def name(self) -> str:
        """How a message refers to it, as in "on the funnel"."""

    @property
    def dim(self) -> int: ...

    @property
    def curvature(self) -> float:
        """The stiffest spring constant where the probability lies, which sets the step sizes."""

    def __hash__(self) -> int: ...

    def energy(self, x: Any) -> Any:
        """U at points of shape (..., dim)."""

    def grad(self, x: Any) -> Any:
        """∇U at those points."""

    def draw(self, rng: np.random.Generator, count: int, kT: float = 1.0) -> Array:
        """Independent exact draws, of shape (count, dim)."""

    def scores(self, x: Array, kT: float = 1.0) -> Array:
        """Independent standard normals, of the shape of `x`, if and only if `x` has the law."""


@runtime_checkable
class Stretchable(Protocol):
    """A target that comes in other widths, which suit a kernel whose step size is fixed."""

    def stretched(self, factor: float) -> Target: ...
