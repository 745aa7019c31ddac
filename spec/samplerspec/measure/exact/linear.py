"""Langevin dynamics on a Gaussian, where a run is affine in its start and its normals."""

from itertools import pairwise

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import Unreadable
from samplerspec.measure import setups
from samplerspec.measure.exact.affine import FAR, Affine
from samplerspec.measure.rates import Langevin
from samplerspec.measure.steering.steered import Steered, resolution
from samplerspec.measure.steering.tape import Draws
from samplerspec.targets.product import Product
from samplerspec.theory.linear import Transition

_REAL_RUNS = 3  # which the reading must predict
_LAGS = (2, 4, 8)  # noise may last two steps, and a longer memory makes the two spans differ
_STEP = 10  # times the resolution: the relative step, whose square is what extrapolation leaves


def read_run(system: Langevin, target: Product, steps: int, step_size: float) -> Affine:
    """The map of a call on a Gaussian, whose states are rows of x, or of q and then p."""
    rng, parts = system.trial.rng, 1 + system.inertial
    width = parts * target.dim

    def advance(rows: Array, seed: int) -> Array:
        states = np.array(np.hsplit(rows, parts))
        return np.hstack(list(system.run(target, states, steps, step_size, seed)))

    steered = Steered(system.trial, advance, 2 * rng.standard_normal((_REAL_RUNS, width)))
    normals, uniforms = steered.draws
    if uniforms.size or np.isnan(normals).any():
        raise Unreadable("its draws are not a fixed number of normals")

    def move(starts: Array, normals: Array) -> Array:
        return steered(starts, Draws(normals, np.empty((len(starts), 0))))

    affine = Affine.read(move, width, normals.shape[1])
    far = np.hsplit(rng.choice([-FAR, FAR], (1, width + normals.shape[1])), [width])
    misses = np.vstack([affine(steered.starts, normals) - steered.ends, affine(*far) - move(*far)])
    # A small step's noise is small, and so must a miss be that could be mistaken for it.
    if not abs(misses).max() <= resolution(system.trial) * abs(affine.kicks).max():
        raise Unreadable("it is not linear in its start and its normals")
    return affine


def small_step(system: Langevin, target: Product) -> float:
    """A step at which a scheme's own error is slight, and rounding is too."""
    return _STEP * resolution(system.trial) / system.fastest(target.curvature)


def temperatures(system: Langevin) -> Array:
    """The stationary variances of x, or of q and p, over Boltzmann's, as the step goes to zero."""
    if system.trial.traits.warmup:
        raise Unreadable("it has a state that outlasts a step")
    target = setups.plain(system.trial.dim(1))
    step_size = small_step(system, target)
    fine, coarse = (_stationary(system, target, h) for h in (step_size, 2 * step_size))
    early, late = 2 * fine - coarse
    if not abs(early - late).max() <= resolution(system.trial) / 10:
        raise Unreadable("its noise or drift has a memory")
    return np.asarray(late)


def _stationary(system: Langevin, target: Product, step_size: float) -> Array:
    """The relative variances that each span of steps would keep, if it were repeated for ever."""
    runs = [read_run(system, target, steps, step_size) for steps in _LAGS]
    due = system.kT * np.array([target.scale**2, system.mass])[: 1 + system.inertial].repeat(
        target.dim
    )
    try:
        return np.array([_mean_squares(*span) / due for span in pairwise(runs)])
    except np.linalg.LinAlgError as error:
        raise Unreadable("it has no stationary law") from error


def _mean_squares(early: Affine, late: Affine) -> Array:
    before, after = early.transition, late.transition
    matrix = after.matrix @ np.linalg.inv(before.matrix)
    span = Transition(matrix, after.noise - matrix @ before.noise @ matrix.T)
    centre = np.linalg.solve(np.eye(len(matrix)) - matrix, late.offset - matrix @ early.offset)
    return np.asarray(np.diag(span.stationary()) + centre**2)
