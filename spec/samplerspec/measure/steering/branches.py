"""Every way that a call can go, with its exact probability.

Each uniform is replaced by an object that can be transformed monotonically and then compared, but
has no value. A comparison splits the uniform's range in two, and each part is a run of its own.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import Unreadable
from samplerspec.measure.steering.names import rebound
from samplerspec.measure.steering.steered import Steered
from samplerspec.measure.steering.tape import Drawn

_WHOLE = (1e-16, 1 - 1e-16)  # a uniform's range, at whose ends its logarithm is finite
_SHARP = 1e-12  # to which a threshold is found
_NEGLIGIBLE = 1e-9  # the probability of a branch that is not worth a run
_SPARE_UNIFORMS = 128  # beyond those of a recorded run, for branches that go deeper

Ranges = dict[int, tuple[float, float]]


class TooManyBranches(Unreadable):
    """The call has more branches than were allowed, as a deep tree of NUTS has."""


def _chance(ranges: Ranges) -> float:
    return math.prod(high - low for low, high in ranges.values())


class _Branch:
    """The ranges to which the uniforms are confined, and the branches that wait for a run."""

    def __init__(self) -> None:
        self.ranges: Ranges = {}
        self.waiting: list[Ranges] = [{}]

    def decide(self, index: int, holds: Callable[[float], Any]) -> bool:
        low, high = self.ranges.get(index, _WHOLE)
        outcome = bool(holds(low))
        if outcome != bool(holds(high)):
            left, right = low, high
            while right - left > _SHARP:
                middle = (left + right) / 2
                left, right = (middle, right) if holds(middle) == outcome else (left, middle)
            parts = [self.ranges | {index: (low, left)}, self.ranges | {index: (right, high)}]
            lesser, self.ranges = sorted(parts, key=_chance)
            if _chance(lesser) > _NEGLIGIBLE:
                self.waiting.append(lesser)
        return bool(holds(self.ranges.get(index, _WHOLE)[0]))


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[["_Uniform", Any], Any]:
    def method(self: "_Uniform", other: Any) -> Any:
        if isinstance(other, np.ndarray | _Uniform):
            return NotImplemented  # an array then takes its elements in turn
        return self.then(lambda value: operation(value, other))

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[["_Uniform", Any], Any]:
    def method(self: "_Uniform", other: Any) -> Any:
        if other is self:  # as NumPy's search of a sorted array asks
            return operation(0, 0)
        if isinstance(other, np.ndarray | _Uniform):
            return NotImplemented
        return self.branch.decide(self.index, lambda u: operation(self.function(u), other))

    return method


class _Uniform:
    """A monotonic function of one uniform. On an object, NumPy's `log` calls the method `log`."""

    def __init__(self, branch: _Branch, index: int, function: Callable[[Any], Any]) -> None:
        self.branch, self.index, self.function = branch, index, function

    def then(self, outer: Callable[[Any], Any]) -> "_Uniform":
        return _Uniform(self.branch, self.index, lambda u: outer(self.function(u)))

    def log(self) -> "_Uniform":
        return self.then(np.log)

    def log1p(self) -> "_Uniform":
        return self.then(np.log1p)

    def __int__(self) -> int:
        whole = 0
        while self >= whole + 1:
            whole += 1
        while self <= whole - 1:
            whole -= 1
        return whole

    def __neg__(self) -> "_Uniform":
        return self.then(operator.neg)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda value, other: other - value)
    __truediv__ = _arithmetic(operator.truediv)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


def _log(value: Any, *base: float, real: Callable[..., float] = math.log) -> Any:
    return value.log() if isinstance(value, _Uniform) and not base else real(value, *base)


def _log1p(value: Any, real: Callable[[float], float] = math.log1p) -> Any:
    return value.log1p() if isinstance(value, _Uniform) else real(value)


_SCALAR_LOGS = ((math.log, _log), (math.log1p, _log1p))


def outcomes(steered: Steered, start: Array, normals: Array, most: int) -> tuple[Array, Array]:
    """One chain's end on each of at most `most` branches, and the branches' probabilities."""
    branch, count = _Branch(), steered.draws.uniforms.shape[1] + _SPARE_UNIFORMS
    uniforms = np.array([[_Uniform(branch, index, float) for index in range(count)]])
    ends: list[Array] = []
    chances = []
    with rebound(_SCALAR_LOGS):
        while branch.waiting:
            if len(ends) + len(branch.waiting) > most:
                raise TooManyBranches("a step has too many branches")
            branch.ranges = branch.waiting.pop()
            end, drawn = steered.run(start[None], Drawn(normals[None], uniforms))
            if drawn.uniforms.size > count or drawn.normals.size != normals.size:
                raise Unreadable("some of its branches draw more numbers")
            ends.append(end[0])
            chances.append(_chance(branch.ranges))
    return np.array(ends), np.array(chances)
