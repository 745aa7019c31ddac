"""Read the cause of a kernel's fault from how its error moves with mass, step and dimension."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.laws.diagnosis.proposals import explain
from samplerspec.measure import setups
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.invariance import MOVES, first_setting
from samplerspec.measure.exact.kernel import steer
from samplerspec.measure.exact.repetition import require_repeated
from samplerspec.measure.exact.verdicts import threshold
from samplerspec.measure.invariance import expect_kept, many
from samplerspec.measure.mixing import expect_mixing
from samplerspec.measure.steering.steered import LONG, Reused, repeats
from samplerspec.measure.step_search import Setting, forgetful, pilot_chains, rank

_SWING = 0.05  # in the acceptance of 1,024 chains, which by chance is at most 0.016
_STALE_RUNS = 128  # of which a stale energy changes the second decision in dozens
_STRAIGHT = 0.99  # the cosine between one step and three, which fresh noise puts near 0.58


def diagnose(trial: Trial) -> str | None:
    return _from_reading(trial) or _from_sampling(trial)


def _from_reading(trial: Trial) -> str | None:
    try:
        proposal = Proposal.read(trial, first_setting(trial))
        if proposal.imbalance(MOVES) <= threshold(trial):
            # All that a random walk can cache is the energy that its accept rule compares.
            stale = "accept-rule" if proposal.walks else "state-leaks"
            return stale if _goes_stale(trial, proposal) else None
    except Reused:
        return "shared-noise"
    except Unreadable:
        return None
    # With a draw held, one that restores the balance may be missing.
    return explain(trial, proposal) if proposal.kernel.plain else None


def _goes_stale(trial: Trial, proposal: Proposal) -> bool:
    """A cache is stale after a rejection or after a move, where an adaptation acts after both."""
    with suppress(Unreadable):
        require_repeated(proposal, LONG)
        return False
    kernel = proposal.kernel
    two = steer(trial, replace(kernel.setting, steps=2), _STALE_RUNS)
    stayed = kernel.steered.same(kernel.steered(two.starts, two.draws), two.starts)
    strays = ~repeats(kernel.steered, two, 2)
    return bool(strays[stayed].any() != strays[~stayed].any())


def _from_sampling(trial: Trial) -> str | None:
    target = setups.correlated(trial.dim(3))
    chains = 4 * pilot_chains(trial, target.dim)
    _, best = rank(trial, target)[0]
    before, after = replace(best, steps=max(best.steps, many(trial))).scores(trial, chains)
    if np.allclose(before, after, atol=1e-5):
        return "never-moves"
    if trial.breaks(lambda trial: expect_mixing(trial, target)):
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
    cosines = (
        np.sum(one * three, axis=1) / np.linalg.norm(one, axis=1) / np.linalg.norm(three, axis=1)
    )
    return bool(np.std(moved) > _SWING or (target.dim > 3 and np.mean(cosines > _STRAIGHT) > 0.8))


def _by_step_size(trial: Trial) -> str | None:
    """A wrong temperature is the same at every step. A wrong accept rule's error is not."""
    found = forgetful(trial, trial.dim(4), 400)
    if found is None or not trial.takes("step_size"):
        return "accept-rule" if _rejects(trial) and trial.breaks(_biased) else None
    _, best = found
    chains = trial.whole_groups(6 / trial.tolerance**2)
    settings = [
        replace(best, steps=3 * best.steps),
        replace(best, steps=6 * best.steps, step_size=best.step_size * 0.6),
    ]
    noise = (2 / chains / best.target.dim) ** 0.5
    ends = [setting.scores(trial, chains)[1] for setting in settings]
    large, small = (float(np.mean(z * z)) - 1 for z in ends)
    shifted = any(abs(z.mean()) > 5 * noise for z in ends)
    if max(abs(large), abs(small)) < 5 * noise and not shifted:
        return None
    if not shifted and abs(large - small) < 4 * noise + 0.03 * abs(large):
        return "wrong-temperature"
    return "accept-rule" if _rejects(trial) else None


def _rejects(trial: Trial) -> bool:
    target = setups.plain(trial.dim(4))
    start = target.draw(trial.rng, 4 * pilot_chains(trial, 4))
    return bool(np.all(Setting(target, 1.2).advance(trial, start) == start, axis=1).any())


def _biased(trial: Trial, mass: float | None = None) -> None:
    target = setups.correlated(trial.dim(3))
    settings = [Setting(target, h, many(trial), mass=mass) for h in (0.65, 1.2, 0.25)]
    expect_kept(trial, settings, 2 * trial.tolerance)
