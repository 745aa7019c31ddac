"""Read the cause of a kernel's fault from how its error moves with mass, step and dimension."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.laws.diagnosis.proposals import explain
from samplerspec.measure import setups
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.invariance import MOVES, first_setting
from samplerspec.measure.exact.kernel import steer
from samplerspec.measure.exact.repetition import NotRepeated, require_repeated
from samplerspec.measure.exact.verdicts import threshold
from samplerspec.measure.invariance import expect_kept, many
from samplerspec.measure.steering.steered import LONG, SHORT, Reused, repeats
from samplerspec.measure.step_search import Setting, forgetful, pilot_chains, rank
from samplerspec.targets.target import Target

_SWING = 0.05  # in the acceptance of 1,024 chains, which by chance is at most 0.016
_STILL = 1e-4  # a change that is rounding, in single precision too
_STALE_RUNS = 128  # of which a stale energy changes the second decision in dozens
_STRAIGHT = 0.1  # how far three steps are from thrice the first, which fresh noise puts above 1


def diagnose(trial: Trial) -> str | None:
    return _from_reading(trial) or _from_sampling(trial)


def _from_reading(trial: Trial) -> str | None:
    try:
        proposal = Proposal.read(trial, first_setting(trial))
        if not proposal.kernel.plain:  # a draw that is held may be one that restores the balance
            return None
        if proposal.imbalance(MOVES) <= threshold(trial):
            return _between_steps(trial, proposal)
    except Reused:
        return "shared-noise"
    except Unreadable:
        return None
    return explain(trial, proposal)


def _between_steps(trial: Trial, proposal: Proposal) -> str | None:
    """One step is in balance, so see what several do that it does not."""
    with suppress(NotRepeated):
        require_repeated(proposal, LONG)
        return None
    kernel = proposal.kernel
    one, two = kernel.steered, steer(trial, replace(kernel.setting, steps=2), _STALE_RUNS)
    if any(
        0 < first.shape[1] == both.shape[1]
        for first, both in zip(one.draws, two.draws, strict=True)
    ):
        return "shared-noise"  # the second step draws nothing of its own
    stayed, strays = one.same(one(two.starts, two.draws), two.starts), ~repeats(one, two, 2)
    if not strays.any():
        with suppress(NotRepeated):
            require_repeated(proposal, SHORT)
            return "late-change"
    if strays[stayed].any() == strays[~stayed].any():
        return None
    # A cache is stale after a rejection or after a move. A walk's can hold only an energy.
    return "accept-rule" if proposal.walks else "state-leaks"


def _from_sampling(trial: Trial) -> str | None:
    target = setups.correlated(trial.dim(3))
    chains = 4 * pilot_chains(trial, target.dim)
    _, best = rank(trial, target)[0]
    before = best.target.draw(trial.rng, chains)
    after = replace(best, steps=max(best.steps, many(trial))).advance(trial, before)
    if np.allclose(before, after, atol=1e-5):
        return "never-moves"
    if _conserves(best.target, before, after):
        return "frozen-direction"
    if _reuses_draws(trial):
        return "shared-noise"
    if (
        trial.takes("mass")
        and trial.breaks(_biased)
        and not trial.breaks(partial(_biased, mass=1.0))
    ):
        return "mass-mishandled"
    return _by_step_size(trial)


def _conserves(target: Target, before: Array, after: Array) -> bool:
    """Whether no chain moves along some direction, or changes its energy or its distance from 0."""
    if not np.isfinite(after).all():
        return False
    moves = (after - before)[np.any(after != before, axis=1)]
    if len(moves) > 2 * target.dim and np.linalg.matrix_rank(moves, _STILL) < target.dim:
        return True
    sizes = target.energy, partial(np.linalg.norm, axis=1)
    return any(np.allclose(size(before), size(after), atol=_STILL) for size in sizes)


def _reuses_draws(trial: Trial) -> bool:
    """One uniform for all chains makes acceptance swing from call to call, and one normal for
    all steps makes a chain run straight."""
    if trial.slow or trial.traits.warmup:
        return False
    target = setups.plain(trial.dim(8))
    start, seed = target.draw(trial.rng, 1024), trial.seed(1024)
    best = replace(rank(trial, target)[0][1], target=target, steps=1)
    moved = [np.mean(best.advance(trial, start) != start) for _ in range(16)]
    one, three = (
        trial.run(target, start, steps=n, step_size=1e-3, seed=seed) - start for n in (1, 3)
    )
    straight = np.linalg.norm(three - 3 * one, axis=1) < _STRAIGHT * np.linalg.norm(three, axis=1)
    return bool(np.std(moved) > _SWING or (target.dim > 3 and np.mean(straight) > 0.8))


def _by_step_size(trial: Trial) -> str | None:
    """A wrong temperature is the same at every step and dimension. Other errors are not."""
    found, line = forgetful(trial, trial.dim(4), 400), forgetful(trial, trial.dim(1), 400)
    if found is None or line is None or not trial.takes("step_size"):
        return _of_one_step(trial)
    best, numbers = found[1], 24 / trial.tolerance**2
    settings = [
        replace(best, steps=3 * best.steps),
        replace(best, steps=6 * best.steps, step_size=best.step_size * 0.6),
        replace(line[1], steps=3 * line[1].steps),
    ]
    noise = (2 / numbers) ** 0.5
    ends = [s.scores(trial, trial.whole_groups(numbers / s.target.dim))[1] for s in settings]
    errors = np.array([np.mean(z * z) - 1 for z in ends])
    shifted = any(abs(z.mean()) > 5 * noise for z in ends)
    if abs(errors).max() < 5 * noise and not shifted:
        return None
    alike = np.ptp(errors) < min(5 * noise + 0.03 * abs(errors[0]), abs(errors).min())
    if alike and not shifted:
        return "wrong-temperature"
    return _of_one_step(trial)


def _of_one_step(trial: Trial) -> str | None:
    """An accept rule that is wrong is so from the first step on, unlike a state that persists."""
    steps = 1 if trial.group == 1 else many(trial)  # an ensemble's one step shows too little
    biased = _rejects(trial) and trial.breaks(partial(_biased, steps=steps))
    return "accept-rule" if biased else None


def _rejects(trial: Trial) -> bool:
    target = setups.plain(trial.dim(4))
    start = target.draw(trial.rng, 4 * pilot_chains(trial, 4))
    return bool(np.all(Setting(target, 1.2).advance(trial, start) == start, axis=1).any())


def _biased(trial: Trial, mass: float | None = None, steps: int = 0) -> None:
    target = setups.correlated(trial.dim(3))
    settings = [Setting(target, h, steps or many(trial), mass=mass) for h in (0.65, 1.2, 0.25)]
    expect_kept(trial, settings, 2 * trial.tolerance)
