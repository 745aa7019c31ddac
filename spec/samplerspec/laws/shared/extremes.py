"""Laws of a Markov kernel at the sizes of real models: many dimensions, and large energies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, at_least, equal, mean
from samplerspec.measure import setups
from samplerspec.measure.invariance import expect_kept, many
from samplerspec.measure.mixing import expect_mixing
from samplerspec.measure.step_search import Setting, lengthen, pilot_chains, rank

_MANY = 128
_FLOOR = 20_000.0  # exp overflows past 710, or past 11,357 in extended precision
_LEAST_EXCHANGE = 0.02  # of energy squared in a step; a random walk at its best has 0.5
_SWEEPS = 30  # steps for each coordinate, in which even a random scan misses none


def many_dimensions(trial: Trial) -> None:
    """In many dimensions, every coordinate moves, and the energy falls as much as it rises.

    Why: there a random walk forgets too slowly for any other law to see a fault. A kernel at the
    temperature 1 + δ gains δ/2 times the mean square of its energy changes, from the first step.
    Targets: Gaussians of 128 dimensions and, unless t is widened, of 1,024.
    Tolerance: 5 t on δ, and 20 t in 1,024 dimensions, with no allowance.
    """
    dim = trial.dim(_MANY)
    if dim <= _MANY // 2:
        raise NotApplicable(f"the adapter takes only {dim} dimensions")
    setting = _expect_level_energy(trial, dim, 5 * trial.tolerance)
    if setting is None:
        _expect_small_steps_taken(trial, dim)
        raise NotApplicable(f"the kernel hardly moves in {dim} dimensions")
    if not trial.failed:
        _expect_all_move(trial, setting)
    if not trial.failed and setups.wide(trial) > dim:
        _expect_level_energy(trial, setups.wide(trial), 20 * trial.tolerance)


def _expect_level_energy(trial: Trial, dim: int, tolerance: float) -> Setting | None:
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


def _expect_small_steps_taken(trial: Trial, dim: int) -> None:
    """Bold proposals fail in many dimensions, which is no fault. Tiny ones have no such excuse."""

    def furthest(dim: int) -> float:
        target = setups.plain(dim)
        start = target.draw(trial.rng, pilot_chains(trial, dim))
        return float(abs(Setting(target, 1e-6, 500).advance(trial, start) - start).max())

    if trial.takes("step_size") and 0 < furthest(trial.dim(8)) < 0.5:
        trial.cause = "never-moves"
        seen = at_least(f"the furthest move in {dim} dimensions", furthest(dim), 1e-9)
        trial.expect(seen.saying(f"takes tiny steps in few dimensions, and none in {dim}"))


def _expect_all_move(trial: Trial, setting: Setting) -> None:
    target = setting.target
    start = target.draw(trial.rng, pilot_chains(trial, target.dim))

    def moving(setting: Setting) -> float:
        return float(np.mean(np.any(abs(setting.advance(trial, start) - start) > 1e-6, axis=0)))

    most = _SWEEPS * target.dim
    share, _ = lengthen(setting, moving, 1.0, most)
    if share < 1:
        share = moving(replace(setting, steps=most))
        trial.cause = "frozen-direction" if share < 1 else None
    trial.expect(equal(f"the share of {target.dim} coordinates that ever move", share, 1.0))


def energy_offset(trial: Trial) -> None:
    """A constant added to the energy changes nothing.

    Why: the energy of a real model is in the thousands, where exp(−U) is 0 or infinite.
    Targets: a Gaussian of 4 dimensions, with 20,000 added and taken away. Unless a seed gives the
    same moves as without, it must keep its law and mix.
    Tolerance: 5 t on normal scores, with no allowance, and as for mixing.
    """
    plain = Setting(setups.plain(trial.dim(4)), 0.5, many(trial))
    chains = 4 * pilot_chains(trial, plain.target.dim)
    start, seed = plain.target.draw(trial.rng, chains), trial.seed(chains)
    usual = plain.advance(trial, start, seed=seed)
    moved = np.mean(np.any(abs(usual - start) > 1e-3, axis=1)) > 0.5
    for floor in (_FLOOR, -_FLOOR):
        raised = replace(plain, target=setups.raised(plain.target, floor))
        change = raised.advance(trial, start, seed=seed) - usual
        if moved and np.all(abs(change) < 1e-6):
            trial.expect(equal(f"the change in a move {raised.where(trial)}", change, 0, 1e-6))
            continue
        _expect_sound(trial, raised)
        if trial.failed:
            if trial.holds(lambda: _expect_sound(trial, plain)):
                trial.cause = "energy-exponentiated"
            return


def _expect_sound(trial: Trial, setting: Setting) -> None:
    expect_kept(trial, [setting], 5 * trial.tolerance)
    if not trial.failed:
        expect_mixing(trial, setting.target)
