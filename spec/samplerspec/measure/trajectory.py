"""Whether a kernel's trajectories follow the force, which exactness alone does not show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, mean
from samplerspec.measure import setups
from samplerspec.measure.step_search import Setting, rank
from samplerspec.targets.product import Product, flat, ramp
from samplerspec.targets.shapes import Ramp

_LEAPFROG_STEPS = 8
_STEP_SIZE = 0.2  # at which a wrong force along a ramp errs in energy by tens
_PILOT_CHAINS = ByCost(256, 64)
_PILOT_STEPS = (1, 8, 64)
_SEEN_MOVING = 0.3  # the share of chains that makes a pilot long enough
_MOST_TRIED = 0.9  # beyond this share of chains that moved, the rate of tries cannot be read


@dataclass(frozen=True)
class _ReversedRamp(Ramp):
    """Its gradient has the wrong sign, which suits a kernel that makes the same mistake."""

    def slope(self, xp: Any, u: Any) -> Any:
        return -super().slope(xp, u)


def expect_trajectories(trial: Trial, dim: int, least: float) -> None:
    """The kernel accepts its moves on a ramp, or else each forgets `least` of a position."""
    chains = trial.whole_groups(_PILOT_CHAINS.value(trial.cost))

    def moved(target: Product, steps: int, chains: int) -> Array:
        start = trial.rng.standard_normal((chains, dim))
        end = Setting(target, _STEP_SIZE, steps, _LEAPFROG_STEPS).advance(trial, start)
        return trial.per_group(np.any(abs(end - start) > 1e-5, axis=1))

    # With no force at all every try is accepted, which shows how lazy the kernel is.
    for steps in _PILOT_STEPS:
        free = float(moved(flat(dim), steps, chains).mean())
        if free > _SEEN_MOVING:
            break

    def accepts(target: Product, chains: int) -> Iterator[Observation]:
        key = "the share of chains that move under a constant force"
        seen = mean(key, moved(target, steps, chains), free, free / 2, free / 4, bounds=(0.0, 1.0))
        yield seen.one_sided("at least")

    def is_accepted(target: Product) -> bool:
        stream = trial.repeat(
            lambda n: accepts(target, n), dim, Budget(first=chains, most=32 * chains)
        )
        return free > 0 and trial.shortcut(stream)

    if is_accepted(ramp(dim)):
        return
    tries = min(-np.log1p(-min(free, _MOST_TRIED)) / steps, 1.0) or 1.0
    _expect_speed(trial, dim, tries, least)
    if trial.failed:
        reversed_ = replace(ramp(dim), shape=_ReversedRamp(0.7))
        if free > 0 and moved(reversed_, steps, chains).mean() > free / 2:
            trial.cause = "force-sign"


def _expect_speed(trial: Trial, dim: int, tries: float, least: float) -> None:
    """`tries` is the share of steps in which the kernel tries to move."""
    _, setting = rank(trial, setups.plain(dim), _LEAPFROG_STEPS)[0]

    def experiment(chains: int) -> Iterator[Observation]:
        before, after = setting.scores(trial, chains)
        forgotten = np.mean((after - before) ** 2, axis=1) / 2 / (tries * setting.steps)
        key = f"the share of the position forgotten in a move {setting.where(trial)}"
        seen = mean(key, np.fmin(forgotten, 10 * least), least, least / 2, bounds=(0, 10 * least))
        yield seen.one_sided("at least")

    trial.measure(experiment, dim, Budget(first=16, most=20_000))
