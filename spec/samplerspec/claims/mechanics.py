"""What the claims about Hamiltonian motion share: running any integrator, and judging it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import reference
from samplerspec.claims.fairness import WIDEST_BOUND
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, equal
from samplerspec.targets.pendulum import Pendulum
from samplerspec.targets.product import Product
from samplerspec.targets.shapes import Harmonic, HeavyTailed, Shape, Skewed
from samplerspec.theory.oscillator import step_matrix

STRIDE = 50
"""Steps in one call. Few distinct counts mean few compilations for a JAX adapter."""

PENDULUM = "the pendulum"
"""The set-up that an engine without a cosine refuses."""

_MOST_SLOW_CHAINS = 8
_target = cache(Product)


def advance(
    trial: Trial,
    states: ArrayLike,
    step_size: float,
    steps: int = STRIDE,
    shape: Shape | None = None,
    scale: float = 1.0,
) -> Array:
    """Advance systems of one degree of freedom, given as the rows q and p: springs, by default.

    They ride as the coordinates of as few chains as the adapter allows.
    """
    flat = np.reshape(states, (2, -1))
    count = flat.shape[1]
    dim = trial.dim(max(count, 3))
    chains = -(-count // dim)
    if trial.slow and chains > _MOST_SLOW_CHAINS:
        raise NotApplicable("too many systems for an adapter that takes one small chain a call")
    shape = shape or Harmonic()
    target = _target(type(shape).__name__.lower(), shape, dim, scale=scale)
    q, p = (np.resize(row, (chains, dim)) for row in flat)
    ends = trial.run(target, q, p, steps=steps, step_size=step_size)
    return np.reshape(ends, (2, -1))[:, :count].reshape(np.shape(states))


def swing(trial: Trial, states: ArrayLike, step_size: float, steps: int = STRIDE) -> Array:
    """Advance pendulums. Call it within `trial.may_refuse(PENDULUM)`."""
    return advance(trial, states, step_size, steps, Pendulum())


def path(move: Callable[[Array], Array], start: ArrayLike, moves: int) -> Array:
    """The start and where each move leads, along a new last axis."""
    states = [np.asarray(start, dtype=float)]
    for _ in range(moves):
        states.append(move(states[-1]))
    return np.stack(states, axis=-1)


def own_matrix(trial: Trial, step_size: float, steps: int = 1) -> Array:
    """The integrator's Jacobian on the unit oscillator, where it is also the map itself."""
    return advance(trial, np.eye(2), step_size, steps)


def anharmonic(trial: Trial) -> list[Product]:
    """Two wells that are not springs, and whose forces are bounded. No rate in them exceeds 1."""
    coupled = _target("coupled skewed well", Skewed(), trial.dim(3), 0.2, 2.4, 1.0, 0.5)
    return [coupled, _target("heavy-tailed well", HeavyTailed(), trial.dim(1), 0.0, 1.1)]


def phase_map(
    trial: Trial, target: Product, step_size: float, steps: int
) -> Callable[[Array], Array]:
    """The integrator as a map of states that hold all positions and then all momenta."""
    return lambda states: np.hstack(
        trial.run(target, *np.hsplit(states, 2), steps=steps, step_size=step_size)
    )


def scattered(size: int, reach: float) -> Array:
    """A point with no symmetry, whose coordinates are at most `reach`."""
    return reach * np.cos(2.4 * np.arange(size) + 1)


def volume_factor(move: Callable[[Array], Array], state: Array, nudge: float = 1e-4) -> float:
    """det J of a map of batches of states, by central differences."""
    nudges = nudge * np.eye(len(state))
    ahead, behind = np.split(move(np.vstack([state + nudges, state - nudges])), 2)
    return float(np.linalg.det((ahead - behind) / (2 * nudge)))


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
) -> Iterator[Observation]:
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


def judge_area(trial: Trial, matrix: Array, step_size: float) -> None:
    """Record det J of one step on the unit oscillator."""
    measured, traits = float(np.linalg.det(matrix)), trial.traits
    if not (traits.scheme or traits.symplectic):
        if step_error(step_size) > WIDEST_BOUND:
            raise NotApplicable(
                f"at a step of {step_size}, only a scheme or symplectic fixes det J"
            )
        trial.expect(equal("determinant", measured, 1.0, slack(trial), step_error(step_size)))
        return
    exact = 1.0 if traits.symplectic else np.linalg.det(step_matrix(traits.scheme, step_size))
    seen = equal("determinant", measured, exact, slack(trial))
    trial.expect(seen.saying("one step multiplies area by det J = {measured}, not by {expected}"))


def require_scheme(trial: Trial, *names: str) -> None:
    if trial.traits.scheme not in names:
        raise NotApplicable(f"the adapter does not declare the scheme {names[0]}")


def literal(trial: Trial, chapters_own: str) -> bool:
    """Whether to take every step that the chapter took, which is asked only of its own method."""
    return trial.profile == "deep" and trial.sampler is reference(chapters_own)
