"""What the claims about Hamiltonian motion share: running any integrator."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.measure.packing import run_packed
from samplerspec.targets.pendulum import Pendulum
from samplerspec.targets.product import Product
from samplerspec.targets.shapes import Harmonic, HeavyTailed, Shape, Skewed

STRIDE = 50
"""Steps in one call. Few distinct counts mean few compilations for a JAX adapter."""

PENDULUM = "the pendulum"
"""The set-up that an engine without a cosine refuses."""

_MOST_SLOW_CHAINS = 8  # each is a call of its own, and a claim takes dozens of strides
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
    rows = np.reshape(states, (2, -1))
    dim = trial.dim(max(rows.shape[1], 3))
    if trial.slow and rows.shape[1] > _MOST_SLOW_CHAINS * dim:
        raise NotApplicable("too many systems for an adapter that takes one small chain a call")
    shape = shape or Harmonic()
    target = _target(type(shape).__name__.lower(), shape, dim, scale=scale)
    ends = run_packed(trial, target, rows, padded=False, steps=steps, step_size=step_size)
    return ends.reshape(np.shape(states))


def swing(trial: Trial, states: ArrayLike, step_size: float, steps: int = STRIDE) -> Array:
    """Advance pendulums. The claim should have `refusable=PENDULUM`."""
    return advance(trial, states, step_size, steps, Pendulum())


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
