"""A user's own target."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import TargetError, UsageError
from samplerspec.targets.bridges import evaluate
from samplerspec.targets.prior import Posterior
from samplerspec.targets.quadrature import Grid
from samplerspec.targets.ranks import Features

MOST_DIM = 1024
"""Beyond it, a pool of draws that fits in memory is too small to judge by."""

_POOL, _POOL_NUMBERS = 2**18, 2**24
_NUDGE = 1e-5  # of a coordinate's width, for the differences that stand in for a missing gradient
_QUARTILES_APART = 1.349  # standard deviations, in a normal law
_PILOT = 512


class Density(Posterior):
    """A target of your own, for `targets=` and `--target`.

        funnel = samplerspec.Density(energy, dim=10, grad=grad, draw=draw, name="funnel")

    Args:
        energy: minus the log density, up to a constant. It takes NumPy points of shape (n, dim)
            and returns (n,), with +inf outside the support.
        dim: the number of coordinates.
        grad: the energy's gradient, of shape (n, dim). Without it, central differences serve.
        draw: `draw(rng, n)` returns n independent, exact draws. Without it the suite draws by
            quadrature, which it can in one or two dimensions.
        name: what reports call it.

    An adapter gets it as an ordinary target, which JAX and torch can call and differentiate too.
    """

    def __init__(
        self,
        energy: Callable[[Array], Any],
        dim: int,
        grad: Callable[[Array], Any] | None = None,
        draw: Callable[[np.random.Generator, int], Any] | None = None,
        name: str | None = None,
    ) -> None:
        if not (isinstance(dim, Integral) and 1 <= int(dim) <= MOST_DIM):
            raise UsageError(f"dim is {dim!r}, but should be an integer from 1 to {MOST_DIM:,}")
        for role, function in {"energy": energy, "grad": grad, "draw": draw}.items():
            if not (callable(function) or (function is None and role != "energy")):
                raise UsageError(f"{role} is {type(function).__name__}, but should be a function")
        self.dim: int = int(dim)
        self.name: str = str(name or f"{dim}-d density")
        self._energy: Any = energy
        self._grad: Any = grad
        self._draw: Any = draw

    def __repr__(self) -> str:
        return f"<density {self.name}>"

    @property
    def has_grad(self) -> bool:
        return self._grad is not None

    @property
    def has_draw(self) -> bool:
        return self._draw is not None

    @property
    def bounds(self) -> tuple[Array, Array]:
        """None are known: a support shows only in the energy."""
        return np.full(self.dim, -np.inf), np.full(self.dim, np.inf)

    def energy(self, x: Any) -> Any:
        return evaluate(self._energies, x, self._gradients)

    def grad(self, x: Any) -> Any:
        return evaluate(self._gradients, x)

    def expression(self, names: Any) -> str:
        raise NotImplementedError("a Density has no formula for an engine outside Python")

    def draw(self, rng: np.random.Generator, count: int, kT: float = 1.0) -> Array:
        assert kT == 1, "its law is known at no other temperature"
        if self._draw is None:
            return self._grid.draw(rng, count)
        return _returned("draw", self._draw, (rng, count), (count, self.dim))

    def scores(self, x: Array, kT: float = 1.0) -> Array:
        """Each coordinate's own normal score. They are not independent of one another."""
        return self.features.coordinates(x)

    @cached_property
    def features(self) -> Features:
        count = min(_POOL, _POOL_NUMBERS // self.dim)
        return Features(self._energies, self.draw(np.random.default_rng(0), count))

    @cached_property
    def pilot(self) -> Array:
        """A few hundred draws, always the same."""
        return self.draw(np.random.default_rng(1), _PILOT)

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """From quartiles, which heavy tails have too."""
        low, middle, high = np.quantile(self.pilot, [0.25, 0.5, 0.75], axis=0)
        return middle, (high - low) / _QUARTILES_APART

    @cached_property
    def curvature(self) -> float:
        """The mean square of the force is the mean curvature, and quartiles resist a funnel's."""
        force = 2 * np.nanmedian(abs(self._gradients(self.pilot)), axis=0) / _QUARTILES_APART
        return float(np.maximum(force, 1 / self.extent[1]).max() ** 2)

    def differences(self, x: Array, nudge: float) -> Array:
        """The gradient by central differences, over that share of each coordinate's width."""
        steps = np.diag(nudge * self.extent[1])
        slopes = [(self._energies(x + h) - self._energies(x - h)) / (2 * h.sum()) for h in steps]
        return np.stack(slopes, axis=-1)

    @cached_property
    def _grid(self) -> Grid:
        if self.dim > 2:
            raise TargetError(
                f"in {self.dim} dimensions it needs exact draws: give it draw=, or else write it "
                "as a samplerspec.Model, which needs only a prior and a simulator"
            )
        return Grid(self._energies, self.dim)

    def _energies(self, x: Array) -> Array:
        rows = x.reshape(-1, self.dim).copy()
        return _returned("energy", self._energy, (rows,), (len(rows),)).reshape(x.shape[:-1])[()]

    def _gradients(self, x: Array) -> Array:
        if self._grad is None:
            return self.differences(x, _NUDGE)
        rows = x.reshape(-1, self.dim).copy()
        return _returned("grad", self._grad, (rows,), rows.shape).reshape(x.shape)


def _returned(
    role: str, function: Any, arguments: tuple[Any, ...], shape: tuple[int, ...]
) -> Array:
    try:
        values = np.array(function(*arguments), dtype=float)
    except Exception as error:
        raise TargetError(f"its {role} raised {type(error).__name__}: {error}") from error
    if values.shape != shape:
        raise TargetError(f"its {role} returned the shape {values.shape}, but should {shape}")
    return values
