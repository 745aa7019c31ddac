"""Which single term of a formula, times what factor, makes it agree with an exact reading."""

from collections.abc import Callable

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.wording import percent
from samplerspec.theory.linear import Transition

_UNEXPLAINED = 0.05  # of the discrepancy: what an explanation may leave
_TURNS, _NUDGE = 8, 1e-6  # of Gauss and Newton's method


def _numbers(law: Transition) -> Array:
    """The change in the mean and the covariance, each on a scale on which a factor shows."""
    return np.append(law.matrix - np.eye(len(law.matrix)), law.noise)


def explains(guess: Transition, seen: Transition, due: Transition) -> bool:
    """Whether `guess` accounts for how what was `seen` differs from what was `due`."""
    left, whole = (np.linalg.norm(_numbers(seen) - _numbers(law)) for law in (guess, due))
    return bool(left < _UNEXPLAINED * whole)


def factor(predict: Callable[[float], Transition], seen: Transition) -> float | None:
    """The factor for which `predict` explains what was seen, if there is one. What is due has 1."""
    value = 1.0
    for _ in range(_TURNS):
        here = _numbers(predict(value))
        slope = (_numbers(predict(value + _NUDGE)) - here) / _NUDGE
        change = float(slope @ (_numbers(seen) - here) / (slope @ slope))
        if not abs(value + change) < 1 / _UNEXPLAINED:  # NaN too, if the term has no effect
            return None
        value += change
        if abs(change) < _NUDGE:
            break
    return value if explains(predict(value), seen, predict(1.0)) else None


def louder(law: Transition, variance: float) -> Transition:
    """The same drift, with the noise's variance times a factor."""
    return Transition(law.matrix, variance * law.noise)


def off_by(times: float) -> str:
    """A factor in words."""
    if abs(times - 1) > 0.25:
        return f"{times:.3g} times what it should be"
    return f"{percent(abs(times - 1))} too {'large' if times > 1 else 'small'}"
