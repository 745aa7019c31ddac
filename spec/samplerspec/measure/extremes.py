"""A Markov kernel at the sizes of real models: many dimensions, and large energies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, at_least, equal, mean
from samplerspec.measure import setups
from samplerspec.measure.invariance import many
from samplerspec.measure.step_search import Setting, lengthen, pilot_chains, rank

_UNCHANGED = 1e-6  # a move smaller than this is rounding
_LEAST_EXCHANGE = 0.02  # of energy squared in a step; a random walk at its best has 0.5
_SWEEPS = 30  # steps for each coordinate, in which even a random scan misses none


def expect_level_energy(trial: Trial, dim: int, tolerance: float) -> Setting | None:
    """The setting that was judged, or None if the kernel exchanges too little energy to tell."""
    _, best = rank(trial, setups.plain(dim))[0]
    setting = replace(best, steps=max(best.steps, many(trial)))

    def rises(chains: int) -> Array:
        before, after = setting.scores(trial, chains)
        return np.asarray(np.sum(after * after - before * before, axis=1) / 2)

    first = 2 * pilot_chains(trial, dim)
    exchange = float(np.nan_to_num(np.mean(rises(first) ** 2), nan=1.0))
    if exchange < _LEAST_EXCHANGE * setting.steps:
        trial.notes.append(f"it hardly moves in {dim:,} dimensions, where nothing is bounded")
        return None

    def experiment(chains: int) -> Iterator[Observation]:
        temperatures = 1 + 2 * trial.per_group(rises(chains)) / exchange
        key = f"the temperature that the energy's drift implies {setting.where(trial)}"
        yield mean(key, temperatures, 1.0, tolerance, least_sd=(exchange * trial.group) ** -0.5)

    budget = max(4000 / tolerance**2 / exchange, 256 * trial.group)
    trial.measure(experiment, dim, Budget(first=first, most=budget))
    return setting


def expect_small_steps_taken(trial: Trial, dim: int) -> None:
    """Bold proposals fail in many dimensions, which is no fault. Tiny ones have no such excuse."""

    def furthest(dim: int) -> float:
        target = setups.plain(dim)
        start = target.draw(trial.rng, pilot_chains(trial, dim))
        return float(abs(Setting(target, 1e-6, 500).advance(trial, start) - start).max())

    if trial.takes("step_size") and 0 < furthest(trial.dim(8)) < 0.5:
        trial.cause = "never-moves"
        seen = at_least(f"the furthest move in {dim} dimensions", furthest(dim), 1e-9)
        trial.expect(seen.saying(f"takes tiny steps in few dimensions, and none in {dim}"))


def expect_all_move(trial: Trial, setting: Setting) -> None:
    """Every coordinate must move in some chain, given steps enough for a random scan."""
    target = setting.target
    start = target.draw(trial.rng, pilot_chains(trial, target.dim))

    def moving(setting: Setting) -> float:
        moves = abs(setting.advance(trial, start) - start)
        return float(np.mean(moves.max(axis=0) > _UNCHANGED))

    most = _SWEEPS * target.dim
    share, _ = lengthen(setting, moving, 1.0, most)
    if share < 1:
        share = moving(replace(setting, steps=most))
        trial.cause = "frozen-direction" if share < 1 else None
    trial.expect(equal(f"the share of {target.dim} coordinates that ever move", share, 1.0))


def moves_alike(trial: Trial, usual: Setting, other: Setting) -> bool:
    """Whether most chains move, and one seed moves them alike in both settings. That is a pass."""
    chains = 4 * pilot_chains(trial, usual.target.dim)
    start, seed = usual.target.draw(trial.rng, chains), trial.seed(chains)
    here, there = (setting.advance(trial, start, seed=seed) for setting in (usual, other))
    moved = np.mean(np.any(abs(here - start) > 1e-3, axis=1)) > 0.5
    alike = bool(moved and np.all(abs(there - here) < _UNCHANGED))
    if alike:
        key = f"the change in a move {other.where(trial)}"
        trial.expect(equal(key, there - here, 0, _UNCHANGED))
    return alike
