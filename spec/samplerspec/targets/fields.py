"""Velocity fields whose Jacobian is known, for continuous flows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.targets.namespace import namespace


@dataclass(frozen=True)
class Field:
    """f(x, t) = A x + ripple·(1 + t)·sin x, with the sine taken of each coordinate."""

    name: str
    matrix: tuple[tuple[float, ...], ...]
    ripple: float = 0.0

    @property
    def dim(self) -> int:
        return len(self.matrix)

    def __call__(self, x: Any, t: Any) -> Any:
        xp, x = namespace(x)
        linear = x @ xp.asarray(self.matrix, dtype=x.dtype).T
        return linear + self.ripple * (1 + t) * xp.sin(x) if self.ripple else linear

    def divergence(self, x: Any, t: Any) -> Any:
        xp, x = namespace(x)
        trace = sum(row[i] for i, row in enumerate(self.matrix))
        return trace + xp.sum(self.ripple * (1 + t) * xp.cos(x), axis=-1)

    def jacobian(self, x: Any, t: Any) -> Any:
        """∂fᵢ/∂xⱼ at [..., i, j]."""
        xp, x = namespace(x)
        diagonal = (self.ripple * (1 + t) * xp.cos(x))[..., None] * xp.eye(self.dim, dtype=x.dtype)
        return xp.asarray(self.matrix, dtype=x.dtype) + diagonal


def linear_field(matrix: ArrayLike, ripple: float = 0.0) -> Field:
    """The `Field` of a matrix, with a ripple if one is asked for."""
    rows = tuple(map(tuple, np.asarray(matrix, dtype=float).tolist()))
    return Field("rippled field" if ripple else "linear field", rows, ripple)
