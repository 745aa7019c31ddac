"""The end of a long run in a harmonic well, where a sampler's steps are a linear map plus noise.

The map and its noise are measured from short runs, and then applied as often as the run asks.
"""

from functools import partial
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure import paired
from samplerspec.measure.jackknife import leave_one_out
from samplerspec.measure.packing import at_rest, run_packed
from samplerspec.measure.short_runs import REPLICATES, Lags, noise_cancels
from samplerspec.targets.product import flat, gaussian
from samplerspec.theory.spring import Moments, Spring

_NUDGE = 0.1  # small, so that a tamed force is still linear
_BITTER_COLD = 1e-14  # a kT at which noise that does not cancel hides none of the force
_COLD = 1e-5  # a kT at which a Metropolis test still accepts steps


def on_springs(trial: Trial, run: Spring, dim: int, **changes: Any) -> partial[Array]:
    """`run_packed` in the well and the bath of `run`, with `dim` springs to a chain."""
    well = gaussian(dim, scale=run.stiffness**-0.5) if run.stiffness else flat(dim)
    given = {name: getattr(run, name) for name in ("step_size", "kT", "friction", "mass")}
    return partial(run_packed, trial, well, **given | changes)


def measured_moments(
    trial: Trial, run: Spring, dim: int, count: int, lags: Lags, less_cold: bool
) -> Moments:
    """The moments at the end of `run`, as `leave_one_out` of replicates of `count` numbers each.

    The steps between the two lags stand for all. Where noise does not cancel, the force is read
    in the bitter cold, or else `less_cold` and on more numbers.
    """
    size, kT = len(run.start), run.kT
    few = max(count // 32, 1 if trial.slow or trial.traits.warmup else 256)  # pairs scatter little
    if not noise_cancels(trial):
        kT, few = (_COLD, count) if less_cold else (_BITTER_COLD, few)

    def after(steps: int) -> tuple[Array, Array, Array]:
        """The map of that many steps, and its noise's covariance and mean."""
        nudges = np.full((size, REPLICATES * few), _NUDGE)
        quietly = on_springs(trial, run, dim, steps=steps, kT=kT)
        response = paired.response(quietly, nudges, trial.seed(REPLICATES * few))
        matrix = np.moveaxis(response.reshape(size, size, REPLICATES, few).mean(axis=-1), -1, 0)

        ends = on_springs(trial, run, dim, steps=steps)(at_rest(trial, REPLICATES * count))
        noise = ends.reshape(size, REPLICATES, count)
        covariance = np.einsum("irn,jrn->rij", noise, noise) / count
        offset = noise.mean(axis=-1).T[..., None]
        return leave_one_out(matrix), leave_one_out(covariance), leave_one_out(offset)

    matrix, noise, offset = after(lags[1])
    if lags[0]:
        early, early_noise, early_offset = after(lags[0])
        matrix = matrix @ np.linalg.pinv(np.nan_to_num(early, posinf=0, neginf=0))
        noise, offset = noise - matrix @ early_noise @ matrix.mT, offset - matrix @ early_offset
    return _repeated(run, matrix, noise, offset, run.steps // (lags[1] - lags[0]))


def _repeated(run: Spring, matrix: Array, noise: Array, offset: Array, times: int) -> Moments:
    """Apply the map to the start of `run` that many times, by squaring it."""
    path, covariance, shift = np.array(run.start)[:, None], run.first_covariance, 0 * offset
    while times:
        if times % 2:
            path, shift = matrix @ path, matrix @ shift + offset
            covariance = matrix @ covariance @ matrix.mT + noise
        noise, offset = matrix @ noise @ matrix.mT + noise, matrix @ offset + offset
        matrix, times = matrix @ matrix, times // 2
    return Moments(path[..., 0], covariance, shift[..., 0])
