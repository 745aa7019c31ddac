"""A library's top-level call, its own starts and warm-up included, samples exp(−U)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, at_most, equal, mean
from samplerspec.laws.book import Book
from samplerspec.laws.parts import setups
from samplerspec.laws.parts.normality import plot_draws
from samplerspec.targets.target import Target

laws = Book("driver")


def _draws(trial: Trial, target: Target, chains: int, draws: int) -> Array:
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
        moves /= np.linalg.norm(moves, axis=1, keepdims=True) + 1e-300
        alike = np.sum(moves[::2] * moves[1::2], axis=1)
        yield mean("the correlation of neighbouring chains", alike, 0.0, 0.25, 0.05)
        yield at_most(
            "the correlation of the two most alike chains", np.triu(moves @ moves.T, 1), 0.95
        )

    if trial.ledger.verdict != "fail":
        trial.measure(experiment, 4096, first=16, budget=512)


@laws.law(headline=True)
def distribution(trial: Trial) -> None:
    """The draws have the target's law.

    Why: adaptation, warm-up and bookkeeping are code too. Whole chains are the independent
    units, so no autocorrelation has to be estimated.
    Targets: a correlated Gaussian and a skewed one, of 6 dimensions, with 1,000 draws a chain.
    Tolerance: t on the variance and the mean of normal scores, of which 0.4 t is allowance.
    """
    tolerance, dim = trial.tolerance, trial.dim(6)

    def experiment(target: Target, chains: int) -> Iterator[Observation]:
        draws = _draws(trial, target, chains, 1000)
        if target.name == "skewed" and not trial.figures:
            plot_draws(trial, target, draws.reshape(-1, dim))
        z, where = target.scores(draws), f"on the {target.name}"
        for key, values, expected in [
            ("the relative variance", z * z, 1.0),
            ("the mean, in standard deviations,", z, 0.0),
        ]:
            yield mean(
                f"{key} {where}", values.mean(axis=(1, 2)), expected, tolerance, 0.4 * tolerance
            )
        for axis in {0, dim - 1}:
            values = np.mean(z[..., axis] ** 2, axis=1)
            yield mean(
                f"the relative variance of axis {axis} {where}",
                values,
                1.0,
                3 * tolerance,
                tolerance,
            ).optional()

    first, budget = 16, 20 / tolerance**2
    targets = setups.correlated(dim), setups.skewed(dim)
    trial.ledger.settle(
        trial.repeat(partial(experiment, t), 1024, first=first, budget=budget) for t in targets
    )
