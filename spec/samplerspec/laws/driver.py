"""A library's top-level call, its own starts and warm-up included, samples exp(−U)."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import Observation, at_most, equal, mean
from samplerspec.laws.diagnosis.driver import diagnose as diagnose
from samplerspec.measure import chains as whole
from samplerspec.measure import setups
from samplerspec.measure.normality import plot_draws
from samplerspec.measure.seeding import expect_whole_seed
from samplerspec.targets.product import Product

KIND = Kind(
    "driver",
    states=(),
    required=("chains", "draws", "seed"),
    extra=lambda target, states, given: {"draws": (given["chains"], given["draws"], target.dim)},
    gentle=lambda traits, dim: GentleCall(setups.plain(dim), {"chains": 4, "draws": 50}),
    headline="distribution",
    slow=True,
)

_FEW_MOVES = 30  # fewer numbers than this can be nearly parallel by chance
_LEAST_SPREAD = 0.25  # of the target's variance, within a chain: R-hat is 2 there


def _draws(trial: Trial, target: Product, chains: int, draws: int) -> Array:
    return np.asarray(trial.run(target, chains=chains, draws=draws))


@law(
    cause="shared-noise",
    target=On(setups.plain, 4),
    tolerance=0.25,
    allowance=0.05,
    most=0.95,
    budget=Budget(16, 512),
)
def independent_chains(
    trial: Trial, target: Product, tolerance: float, allowance: float, most: float
) -> None:
    """The chains of one call, and the calls of two seeds, differ from one another.

    Why: chains that share a generator agree perfectly, which every diagnostic reads as convergence.
    Targets: {target}.
    Tolerance: {tolerance} on the mean correlation of two chains' moves, of which {allowance} is
    allowance; no two may reach {most}.
    """
    first, second = (_draws(trial, target, 4, 50) for _ in range(2))
    if np.array_equal(first, second):
        trial.cause = "seed-ignored"
    common = np.mean(first == second)
    trial.expect(equal("the share of draws that two seeds have in common", common, 0, tolerance))

    def experiment(chains: int) -> Iterator[Observation]:
        moves = np.diff(_draws(trial, target, chains, 200), axis=1).reshape(chains, -1)
        moves[np.count_nonzero(moves, axis=1) < _FEW_MOVES] = 0
        moves /= np.linalg.norm(moves, axis=1, keepdims=True) + 1e-300
        alike = np.sum(moves[::2] * moves[1::2], axis=1)
        yield mean("the correlation of neighbouring chains", alike, 0.0, tolerance, allowance)
        pairs = np.triu(moves @ moves.T, 1)
        yield at_most("the correlation of the two most alike chains", pairs, most)

    trial.measure(experiment, 4096)
    expect_whole_seed(trial, lambda seed: trial.run(target, chains=4, draws=50, seed=seed))


@law(
    targets=[On(setups.correlated, 6), On(lambda dim: setups.raised(setups.skewed(dim), 1e3), 6)],
    draws=1000,
    tolerance=Tolerance(1),
)
def distribution(trial: Trial, targets: list[Product], draws: int, tolerance: float) -> None:
    """Chains move, and each coordinate has the target's law, tails and dependence included.

    Why: adaptation, warm-up and bookkeeping are code too. Whole chains are the independent
    units, so the verdict needs no estimate of their autocorrelation.
    Targets: with {draws:,} draws a chain: {targets}
    Tolerance: {tolerance} on the variance and mean of all normal scores. It is {whole.ON_ONE} times
    that on each coordinate's, {whole.ON_PAIR} times on each correlation and {whole.ON_QUANTILE}
    times on the share below each of five quantiles, with {whole.ALLOWED} times as allowance. Each
    coordinate must be seen in its outer {whole.TAIL:.1%} on both sides.
    """
    spreads: dict[Product, float] = {}

    def experiment(target: Product, chains: int) -> Iterator[Observation]:
        x = _draws(trial, target, chains, draws)
        if target is targets[-1] and not trial.figures:
            plot_draws(trial, target, x.reshape(-1, target.dim))
        z, where = target.marginal_scores(x), f"on the {target.name}"
        yield from whole.movement(where, z)
        yield from whole.moments(where, z, tolerance)
        yield from whole.dependence(where, z, target.correlation, tolerance)
        yield from whole.quantiles(where, z, tolerance)
        spreads[target] = float(z.var(axis=1).mean(axis=0).min())

    # The tails take as many chains under any profile. Counting 512 numbers keeps a batch to 128.
    trial.settle(trial.each(experiment, targets, 512, Budget(16, max(10 / tolerance**2, 4000))))
    if min(spreads.values()) < _LEAST_SPREAD:
        raise Undecided(
            f"in {draws:,} draws a chain covers only {min(spreads.values()):.2g} of a "
            "coordinate's variance, so its draws show little but its start; thin them more"
        )


LAWS = [independent_chains, distribution]
