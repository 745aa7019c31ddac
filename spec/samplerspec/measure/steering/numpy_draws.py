"""NumPy's generators, with their normals, uniforms, exponentials and choices put on the tape.

Every draw is really made, so a generator's stream is what it would have been.
"""

import pickle
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from samplerspec.measure.steering.tape import IN_FORCE, Law

_MOST_CHOICES = 1024  # an integer from a wider range is a seed for another generator
_GLOBAL_DRAWS = (
    *("standard_normal", "normal", "randn", "multivariate_normal", "uniform", "rand", "random"),
    *("random_sample", "standard_exponential", "exponential", "randint", "choice"),
)
# Not under names of their own, which would be bound to the stand-ins like any other.
_REAL: dict[str, Any] = {
    "default_rng": np.random.default_rng,
    "Generator": np.random.Generator,
    "RandomState": np.random.mtrand.RandomState,  # the audit puts another under the usual name
}


def _same(values: Any) -> Any:
    return values


def _size(size: Any, *parameters: Any) -> Any:
    return (np.broadcast(*parameters).shape or None) if size is None else size


class _Taped:
    """What the two kinds of generator have in common. NumPy builds other draws on these."""

    @property
    def _real(self) -> Any:
        return super()

    def _state(self) -> bytes:
        raise NotImplementedError

    def _draw(
        self,
        law: Law,
        draw: Callable[[], Any],
        to_law: Callable[[Any], Any] = _same,
        from_law: Callable[[Any], Any] = _same,
    ) -> Any:
        tape = IN_FORCE.get()
        if tape is None:
            return draw()
        real = tape.watch(draw, self._state)
        given = tape.swap(law, to_law(real))
        if given is None:
            return real
        values = np.asarray(from_law(given))
        if not isinstance(real, np.ndarray):
            return values.item()
        if values.dtype == object and real.flags.owndata:  # uniforms that can only be compared
            return values
        real[...] = values  # in place, for the sake of `out`
        return real

    def _uniforms(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return self._draw("uniforms", partial(getattr(self._real, name), *args, **kwargs))

    def _choices(self, name: str, low: Any, high: Any = None, *args: Any, **kwargs: Any) -> Any:
        draw = partial(getattr(self._real, name), low, high, *args, **kwargs)
        low, high = (0, low) if high is None else (low, high)
        if np.ndim(low) or np.ndim(high) or int(high) - int(low) > _MOST_CHOICES:
            return draw()
        count = int(high) - int(low) + kwargs.get("endpoint", False)
        edges = np.arange(1, count) / count
        return self._draw(
            "uniforms",
            draw,
            lambda k: (k - low + 0.5) / count,
            lambda u: low + edges.searchsorted(u),
        )

    def standard_normal(self, *args: Any, **kwargs: Any) -> Any:
        return self._draw("normals", partial(self._real.standard_normal, *args, **kwargs))

    def standard_exponential(self, *args: Any, **kwargs: Any) -> Any:
        draw = partial(self._real.standard_exponential, *args, **kwargs)
        return self._draw("uniforms", draw, lambda e: np.exp(-e), lambda u: -np.log(u))

    def random(self, *args: Any, **kwargs: Any) -> Any:
        return self._uniforms("random", *args, **kwargs)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return np.add(loc, np.multiply(scale, self.standard_normal(_size(size, loc, scale))))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        width = np.subtract(high, low)
        return np.add(low, np.multiply(width, self.random(_size(size, low, high))))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return np.multiply(scale, self.standard_exponential(_size(size, scale)))


class _StandIn(type):
    """Under the real class's name, it must take that class's instances for its own."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.__mro__[-2])


class _Generator(_Taped, np.random.Generator, metaclass=_StandIn):
    def _state(self) -> bytes:
        return pickle.dumps(self.bit_generator.state)

    def integers(self, *args: Any, **kwargs: Any) -> Any:
        return self._choices("integers", *args, **kwargs)


class _RandomState(_Taped, np.random.mtrand.RandomState, metaclass=_StandIn):
    def _state(self) -> bytes:
        return pickle.dumps(self._real.get_state(legacy=False)["state"])

    def random_sample(self, *args: Any, **kwargs: Any) -> Any:
        return self._uniforms("random_sample", *args, **kwargs)

    random = random_sample  # the real one calls the other, which would be taped twice

    def randint(self, *args: Any, **kwargs: Any) -> Any:
        return self._choices("randint", *args, **kwargs)


class _Global(_RandomState):
    """It draws from the real global generator, which an adapter may seed, save and restore."""

    _real: Any = np.random.mtrand._rand


def _default_rng(seed: Any = None) -> Any:
    return _Generator(_REAL["default_rng"](seed).bit_generator)


@cache
def stand_ins() -> tuple[tuple[Any, Any], ...]:
    """Each of NumPy's functions and classes that the tape serves, with what stands in for it."""
    shared = _Global(np.random.get_bit_generator())  # type: ignore[attr-defined]
    return (
        (_REAL["default_rng"], _default_rng),
        (_REAL["Generator"], _Generator),
        (_REAL["RandomState"], _RandomState),
        *((getattr(np.random, name), getattr(shared, name)) for name in _GLOBAL_DRAWS),
    )
