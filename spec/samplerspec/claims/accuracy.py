"""How closely a deterministic method must follow the exact motion, given what it declares."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen
from samplerspec.claims.fairness import WIDEST_BOUND
from samplerspec.claims.mechanics import own_matrix
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal
from samplerspec.theory.oscillator import step_matrix


def slack(trial: Trial) -> float:
    """Rounding, with room for an implicit method's stopping rule."""
    return max(trial.rounding, 1e-6)


def stray(trial: Trial, step_size: float, time: float, rate: float = 1.0) -> float:
    """How far a correct method may leave the exact flow, relative to the size of the motion.

    It is 2 (1 + rate·time) (rate·h)^order. Explicit Euler's energy uses up to half of it.
    """
    order = min(trial.traits.order or 1, 4)
    return float(2 * (1 + rate * time) * (rate * step_size) ** order)


def agree(
    measured: Mapping[str, ArrayLike],
    exact: Mapping[str, float],
    rounding: float,
    allowance: float = 0.0,
) -> Seen:
    """Each measured number against the exact one. Errors are relative for numbers above 1."""
    for key, value in measured.items():
        size = max(abs(exact[key]), 1.0)
        yield equal(key, value, exact[key], rounding * size, allowance * size)


def step_error(step_size: float) -> float:
    """What one step of a first-order method may get wrong on the unit oscillator: twice Euler."""
    return 2 * step_size**2


def judge_step(trial: Trial, step_size: float) -> None:
    """Hold a step of an unnamed scheme to the exact flow, or standing still would keep energy."""
    errors = own_matrix(trial, step_size) - step_matrix(None, step_size)
    key = f"error of one step of {step_size}"
    trial.expect(equal(key, errors, 0, slack(trial), step_error(step_size)))


def judge_area(trial: Trial, matrix: Array, h: float) -> None:
    """Record det J of one step of size h on the unit oscillator."""
    measured, traits = float(np.linalg.det(matrix)), trial.traits
    if not (traits.scheme or traits.symplectic):
        if step_error(h) > WIDEST_BOUND:
            raise NotApplicable(f"at a step of {h}, only a scheme or symplectic fixes det J")
        trial.expect(equal("determinant", measured, 1.0, slack(trial), step_error(h)))
        return
    exact = 1.0 if traits.symplectic else np.linalg.det(step_matrix(traits.scheme, h))
    seen = equal("determinant", measured, exact, slack(trial))
    trial.expect(seen.saying("one step multiplies area by det J = {measured}, not by {expected}"))


def require_scheme(trial: Trial, *names: str) -> None:
    """Skip the claim unless the adapter declares the scheme, under one of its names."""
    if trial.traits.scheme not in names:
        raise NotApplicable(f"the adapter does not declare the scheme {names[0]}")
