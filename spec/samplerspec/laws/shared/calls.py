"""Laws about calling an adapter, whatever it computes."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, at_most, equal, mean
from samplerspec.measure.seeding import expect_whole_seed
from samplerspec.measure.setups import CENTRE, gentle

_ALWAYS_RANDOM = ("overdamped", "underdamped", "mcmc")


def contract(trial: Trial) -> None:
    """One gentle call returns finite arrays of the right shape.

    Why: a broken adapter should be said to be broken once, before anything is measured.
    Targets: a small one of the kind.
    Tolerance: none.
    """
    call = gentle(trial)
    ends = call.run(trial, call.draw(4 * trial.group))
    trial.expect(equal("the count of non-finite numbers returned", np.sum(~np.isfinite(ends)), 0))


def no_memory(trial: Trial) -> None:
    """What a call returns does not depend on the call before it.

    Why: a cached position, gradient or momentum makes a run depend on its history.
    Targets: a small one of the kind, from one start after two different calls.
    Tolerance: 0.25 on the agreement of signs, with no allowance.
    """
    call = gentle(trial)

    def echo(chains: int) -> Array:
        start, seed = call.draw(chains), trial.seed(chains)
        first, after_first, second, after_second = (
            call.run(trial, states, **shared)
            for _ in range(2)
            for states, shared in [(call.draw(chains), {}), (start, {"seed": seed})]
        )
        origin = start[0].reshape(len(first), -1)
        further = _reach(after_first, origin) - _reach(after_second, origin)
        higher = _reach(first, origin * 0 + CENTRE) - _reach(second, origin * 0 + CENTRE)
        pairs = [(first - second, after_first - after_second), (higher, further)]
        return np.array([agreement(before, np.round(after, 7)) for before, after in pairs])

    def experiment(chains: int) -> Iterator[Observation]:
        # A one-chain adapter's previous call is the previous chain's, so those go one at a time.
        sizes = [chains] if trial.traits.batched else [trial.group] * (chains // trial.group)
        state, energy = np.hstack(list(map(echo, sizes)))
        yield unrelated("the echo of the previous call's state", state, 0.25)
        yield unrelated("the echo of the previous call's energy", energy, 0.25).optional()

    first = (32 if trial.slow else 1024) * trial.group
    trial.measure(experiment, budget=Budget(first=first, most=16 * first))


def independent_noise(trial: Trial) -> None:
    """Chains get noise of their own, and so do seeds, near one another or far apart.

    Why: shared noise leaves every marginal right, and every error bar wrong.
    Targets: a small one of the kind, with all chains started from one point. Where it can be, that
    is the mode, so that chains may share a random step size or axis, which favours no direction.
    Tolerance: 5 t on the agreement of signs, and at most 0.25, with no allowance.
    """
    call = gentle(trial, dim=8)
    point = call.draw(trial.group)
    from_mode = trial.sampler.kind.name in _ALWAYS_RANDOM and trial.group == 1
    if from_mode:
        point = [state * 1e-6 + rest for state, rest in zip(point, (CENTRE, 0.0), strict=False)]
    tolerance = min(5 * trial.tolerance, 0.25)

    def experiment(chains: int) -> Iterator[Observation]:
        half = chains // trial.group
        start = [np.concatenate([state] * 2 * half) for state in point]
        seed = trial.seed(2 * chains)
        a = call.run(trial, start, seed=seed)
        b = call.run(trial, start, seed=seed % (2**31 - 1) + 1)
        seeds = agreement(a[:half] - a[half:], b[:half] - b[half:])
        yield unrelated("the agreement of neighbouring seeds", seeds, tolerance)
        if from_mode:
            moved = _reach(a, point[0]) > 1e-8
            yield at_most(
                "the share of moves that another seed repeats", np.mean(moved & (a == b)), 0.9
            )
        if trial.slow:
            return  # a chain has a seed of its own, or an ensemble a shared choice of partners

        # Two runs differ by something symmetric, so independent chains agree in sign by chance.
        apart = a - call.run(trial, start)
        yield unrelated(
            "the agreement of neighbouring chains", agreement(apart[::2], apart[1::2]), tolerance
        )
        yield unrelated(
            "the agreement of distant chains", agreement(apart[:half], apart[half:]), tolerance
        )

    first = (32 if trial.slow else 512) * trial.group
    trial.measure(experiment, budget=Budget(first=first, most=500 * trial.group / tolerance**2))
    if not trial.failed:
        start = call.draw((1 if trial.slow else 8) * trial.group)
        expect_whole_seed(trial, lambda seed: call.run(trial, start, seed=seed), pool=128)


def _reach(rows: Array, origin: Array) -> Array:
    """A column of each row's squared distance from `origin`, in position."""
    return np.asarray(np.sum((rows[:, : origin.shape[1]] - origin) ** 2, axis=1)[:, None])


def agreement(left: Array, right: Array) -> Array:
    """For each row, the mean product of signs."""
    return np.asarray(np.mean(np.sign(left) * np.sign(right), axis=1))


def unrelated(key: str, agreements: Array, tolerance: float) -> Observation:
    return mean(key, agreements, 0.0, tolerance, bounds=(-1.0, 1.0))
