"""Laws about calling an adapter, whatever it computes."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, agreement, at_most, equal, unrelated
from samplerspec.measure.gentle import Gentle
from samplerspec.measure.seeding import LARGEST_SEED, expect_whole_seed
from samplerspec.measure.setups import CENTRE


@law()
def contract(trial: Trial) -> None:
    """One gentle call returns finite arrays of the right shape.

    Why: a broken adapter should be said to be broken once, before anything is measured.
    Targets: a few small steps on a Gaussian, or on the kind's own molecule, data or field.
    Tolerance: none.
    """
    call = Gentle(trial)
    ends = call.run(call.draw(4))
    trial.expect(equal("the count of non-finite numbers returned", np.sum(~np.isfinite(ends)), 0))


@law(cause="state-leaks", tolerance=0.25, budget=Budget(ByCost(1024, 32), draws=1.6, groups=True))
def no_memory(trial: Trial, tolerance: float) -> None:
    """What a call returns does not depend on the call before it.

    Why: a cached position, gradient or momentum makes a run depend on its history.
    Targets: the gentle call, from one start after two different calls.
    Tolerance: {tolerance} on the mean product of the signs in which those calls differ.
    """
    call = Gentle(trial)

    def echo(groups: int) -> Array:
        start, seed = call.draw(groups), trial.seed(groups * trial.group)
        first, after_first = call.run(call.draw(groups)), call.run(start, seed=seed)
        second, after_second = call.run(call.draw(groups)), call.run(start, seed=seed)
        origin = start[0].reshape(groups, -1)
        further = _reach(after_first, origin) - _reach(after_second, origin)
        higher = _reach(first, origin * 0 + CENTRE) - _reach(second, origin * 0 + CENTRE)
        pairs = [(first - second, after_first - after_second), (higher, further)]
        return np.array([agreement(before, np.round(after, 7)) for before, after in pairs])

    def experiment(chains: int) -> Iterator[Observation]:
        # A one-chain adapter's previous call is the previous chain's, so those go one at a time.
        groups = chains // trial.group
        state, energy = np.hstack(
            [echo(n) for n in ([groups] if trial.traits.batched else [1] * groups)]
        )
        yield unrelated("the echo of the previous call's state", state, tolerance)
        yield unrelated("the echo of the previous call's energy", energy, tolerance).optional()

    trial.measure(experiment)


@law(
    "seed",
    cause="shared-noise",
    tolerance=Tolerance(5, most=0.25),
    chains=ByCost(8, 1),
    budget=Budget(ByCost(512, 32), draws=20, groups=True),
)
def independent_noise(trial: Trial, tolerance: float, chains: int) -> None:
    """Chains get noise of their own, and so do seeds, near one another or far apart.

    Why: shared noise leaves every marginal right, and every error bar wrong.
    Targets: the gentle call, with all chains started from one point. Where it can be, that is the
    mode, so that chains may share a random step size or axis, which favours no direction.
    Tolerance: {tolerance} on the mean product of signs. No two seeds may give one run by habit.
    """
    call = Gentle(trial, dim=8)
    point = call.draw(1)
    from_mode = trial.sampler.kind.always_random and trial.group == 1
    if from_mode:
        point = [state * 1e-6 + rest for state, rest in zip(point, (CENTRE, 0.0), strict=False)]

    def experiment(pairs: int) -> Iterator[Observation]:
        half = pairs // trial.group
        start, seed = [np.concatenate([state] * 2 * half) for state in point], trial.seed(2 * pairs)
        a, b = call.run(start, seed=seed), call.run(start, seed=seed % LARGEST_SEED + 1)
        seeds = agreement(a[:half] - a[half:], b[:half] - b[half:])
        yield unrelated("the agreement of neighbouring seeds", seeds, tolerance)
        if from_mode:
            repeated = np.mean((_reach(a, point[0]) > 1e-8) & (a == b))
            yield at_most("the share of moves that another seed repeats", repeated, 0.9)
        # Otherwise a chain has a seed of its own, or an ensemble a shared choice of partners.
        if trial.traits.batched and trial.group == 1 and not trial.sampler.kind.shares_choices:
            # Two runs differ by something symmetric, so independent chains agree by chance.
            apart = a - call.run(start)
            near, far = agreement(apart[::2], apart[1::2]), agreement(apart[:half], apart[half:])
            yield unrelated("the agreement of neighbouring chains", near, tolerance)
            yield unrelated("the agreement of distant chains", far, tolerance)

    trial.measure(experiment)
    start = call.draw(chains)
    expect_whole_seed(trial, lambda seed: call.run(start, seed=seed), pool=128)


def _reach(rows: Array, origin: Array) -> Array:
    """A column of each row's squared distance from `origin`, in position."""
    return np.asarray(np.sum((rows[:, : origin.shape[1]] - origin) ** 2, axis=1)[:, None])
