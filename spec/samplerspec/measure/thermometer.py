"""A thermostat's temperature in the limit of small steps, from runs that start canonical."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, mean
from samplerspec.measure.bath import POSITIONS, RINGS, Bath

ALLOWED = 0.2  # of the tolerance, for what extrapolation leaves
_FIRST_BATCH = ByCost(1024, 128)
_WORK = 10_000  # system-steps × t², for one experiment: twice what it takes to fail an error of 2 t


def expect_temperature(
    bath: Bath, key: str, part: int, time: float, tolerance: float, shown: float = 1.0
) -> None:
    """Pass on two coarse steps if both read right. Otherwise extrapolate to a step of zero.

    A run from the right temperature shows only the share `shown` of a thermostat's error.
    """
    trial, kT = bath.trial, bath.kT
    step, margin = tolerance**0.5, kT * tolerance * shown
    time = bath.warmed(time, step)
    wording = "runs at {key} = {measured}, but was asked for {expected}"
    dim = bath.molecule.dim

    def squares(time: float, finer: int, systems: int) -> Array:
        scores = bath.run(systems, time, finer * bath.steps(time, step))[part]
        return np.asarray(kT * np.mean(scores**2, axis=1))

    def direct(time: float, systems: int) -> Iterator[Observation]:
        yield mean(key, squares(time, 2, systems), kT, margin).bounding(1 / shown)
        yield mean(f"{key} at twice the step", squares(time, 1, systems), kT, 2 * margin)

    def extrapolated(time: float, systems: int) -> Iterator[Observation]:
        limit = (4 * squares(time, 4, systems) - squares(time, 1, systems)) / 3
        yield mean(key, limit, kT, margin, ALLOWED * margin).bounding(1 / shown).saying(wording)

    def batches(experiment: Callable[[float, int], Iterator[Observation]], wait: float) -> Stream:
        first = max(round(_FIRST_BATCH.value(trial.cost) * time / wait), 32)
        work = _WORK / trial.tolerance**2
        if wait > time and bath.remembers:  # such runs are long, and ringing never gets decided
            work /= 4
        budget = min(300 / (tolerance * shown) ** 2, work / (5 * bath.steps(wait, step)))
        return trial.repeat(partial(experiment, wait), dim, Budget(first=first, most=budget))

    if trial.shortcut(batches(direct, time)):
        return
    if part == POSITIONS and not bath.remembers:  # a wrong force rings, and that is the fault
        trial.settle([batches(extrapolated, time)])
    else:
        trial.outlast((batches(extrapolated, wait) for wait in bath.waits(time)), RINGS)
