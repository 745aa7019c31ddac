"""A library's top-level call, its own starts and warm-up included, samples exp(−U)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import Observation, at_most, equal, mean
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.driver import diagnose
from samplerspec.measure import chains as whole_chains
from samplerspec.measure import setups
from samplerspec.measure.normality import plot_draws
from samplerspec.measure.seeding import expect_whole_seed
from samplerspec.targets.product import Product

laws = Book("driver", diagnose)

_DRAWS = 1000
_FEW_MOVES = 30  # fewer numbers than this can be nearly parallel by chance
_LEAST_SPREAD = 0.25  # of the target's variance, within a chain: R-hat is 2 there


def _draws(trial: Trial, target: Product, chains: int, draws: int) -> Array:
    return np.asarray(trial.run(target, chains=chains, draws=draws))


@laws.law(cause="shared-noise")
def independent_chains(trial: Trial) -> None:
    """The chains of one call, and the calls of two seeds, differ from one another.

    Why: chains that share a generator agree perfectly, which every diagnostic reads as convergence.
    Targets: a Gaussian of 4 dimensions.
    Tolerance: 0.25 on the mean correlation of two chains' moves, of which 0.05 is allowance; no two
    may reach 0.95.
    """
    target = setups.plain(trial.dim(4))
    first, second = (_draws(trial, target, 4, 50) for _ in "ab")
    if np.array_equal(first, second):
        trial.cause = "seed-ignored"
    trial.expect(
        equal("the share of draws that two seeds have in common", np.mean(first == second), 0, 0.25)
    )

    def experiment(chains: int) -> Iterator[Observation]:
        moves = np.diff(_draws(trial, target, chains, 200), axis=1).reshape(chains, -1)
        moves[np.count_nonzero(moves, axis=1) < _FEW_MOVES] = 0
        moves /= np.linalg.norm(moves, axis=1, keepdims=True) + 1e-300
        alike = np.sum(moves[::2] * moves[1::2], axis=1)
        yield mean("the correlation of neighbouring chains", alike, 0.0, 0.25, 0.05)
        yield at_most(
            "the correlation of the two most alike chains", np.triu(moves @ moves.T, 1), 0.95
        )

    if not trial.failed:
        trial.measure(experiment, 4096, Budget(first=16, most=512))
    if not trial.failed:
        expect_whole_seed(trial, lambda seed: trial.run(target, chains=4, draws=50, seed=seed))


@laws.law(headline=True)
def distribution(trial: Trial) -> None:
    """Chains move, and each coordinate has the target's law, tails and dependence included.

    Why: adaptation, warm-up and bookkeeping are code too. Whole chains are the independent
    units, so the verdict needs no estimate of their autocorrelation.
    Targets: a correlated Gaussian, and a skewed one with 1,000 added to its energy, of 6
    dimensions, with 1,000 draws a chain.
    Tolerance: t on the variance and mean of all normal scores, 1.5 t on each coordinate's, and 2 t
    on each correlation; 0.4 t is allowance. Five quantiles are held to 0.6 t in probability, and
    each coordinate must be seen in its outer 0.3% on both sides.
    """
    tolerance, dim = trial.tolerance, trial.dim(6)

    def experiment(target: Product, chains: int) -> Iterator[Observation]:
        draws = _draws(trial, target, chains, _DRAWS)
        if target.floor and not trial.figures:
            plot_draws(trial, target, draws.reshape(-1, dim))
        z, where = target.marginal_scores(draws), f"on the {target.name}"
        yield from whole_chains.movement(where, z)
        yield from whole_chains.moments(where, z, tolerance)
        yield from whole_chains.dependence(where, z, target, tolerance)
        yield from whole_chains.quantiles(where, z, tolerance)
        spreads[target] = float(z.var(axis=1).mean(axis=0).min())

    spreads: dict[Product, float] = {}
    targets = setups.correlated(dim), setups.raised(setups.skewed(dim), 1000.0)
    # A chain is counted as 512 numbers, which keeps a batch to 128 chains.
    budget = max(10 / tolerance**2, 4000)  # the tails take as many chains under any profile
    trial.settle(
        trial.repeat(partial(experiment, t), 512, Budget(first=16, most=budget)) for t in targets
    )
    if min(spreads.values()) < _LEAST_SPREAD:
        raise Undecided(
            f"in {_DRAWS:,} draws a chain covers only {min(spreads.values()):.2g} of a "
            "coordinate's variance, so its draws show little but its start; thin them more"
        )
