"""A driver's whole runs, weighted or not, held to a target's law."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, equal
from samplerspec.measure import chains as whole
from samplerspec.targets.target import Target

LONGER = (1, 4, 16)
"""Factors on the number of particles. Their bias falls as its inverse, and a fault's does not."""

PARTICLES = "its error shrinks with more draws, so let it use more particles than it returns"

_LEAST_SPREAD = 0.25  # of the target's variance, within a chain: R-hat is 2 there
_APART = 0.15  # of the variance within chains: so much between them is no chance
_EARLY = 10  # the first of that many parts of a run, in which a warm-up would show
_UNSETTLED = 1.5  # a relative variance there that no correct run has


class Output(NamedTuple):
    """What a call returned. The weights of a chain sum to 1."""

    x: Array
    weights: Array | None
    log_evidence: Array | None

    @classmethod
    def of(cls, trial: Trial, target: Target, chains: int, draws: int, **given: int) -> "Output":
        returned = trial.run(target, chains=chains, draws=draws, **given)
        x, *more = returned if isinstance(returned, tuple) else (returned,)
        by_axes = {part.ndim: part for part in more}
        return cls(x, by_axes.get(2), by_axes.get(1))

    @property
    def of_particles(self) -> bool:
        """Whether the draws are a population, as in importance sampling and SMC, and no chain."""
        return self.weights is not None or self.log_evidence is not None

    def resampled(self, rng: np.random.Generator) -> Array:
        """Draws of equal weight, by systematic resampling, which biases no mean."""
        if self.weights is None:
            return self.x
        chains, draws = self.weights.shape
        edges = np.floor(draws * self.weights.cumsum(axis=1) + rng.random((chains, 1)))
        edges[:, -1] = draws
        copies = np.diff(edges.clip(max=draws), prepend=0).astype(int)
        return (
            self.x.reshape(chains * draws, -1).repeat(copies.ravel(), axis=0).reshape(self.x.shape)
        )


class Judged(NamedTuple):
    """A target, its points' standard normal scores, and what is asked of those."""

    target: Target
    scores: Callable[[Array], Array]
    observe: Callable[[str, Array], Iterator[Observation]]
    least_spread: float = _LEAST_SPREAD


def expect_law(
    trial: Trial, cases: list[Judged], draws: int, tolerance: float
) -> tuple[Target, Array]:
    """Runs must have each target's law. The last that was run is returned, with some draws."""
    seen: dict[Target, Array] = {}
    latest: list[Output] = []

    def batches(case: Judged, draws: int) -> Stream:
        def experiment(chains: int) -> Iterator[Observation]:
            run, where = Output.of(trial, case.target, chains, draws), f"on the {case.target.name}"
            latest[:] = [run]
            if run.weights is not None and not np.isfinite(run.weights).all():
                yield equal(f"a weight {where}", run.weights, 0)
                return
            x = run.resampled(trial.rng)
            latest[:] = [run._replace(x=x)]
            seen[case.target] = z = case.scores(x)
            if not run.of_particles:
                yield from whole.movement(where, z[..., : case.target.dim])
            yield from case.observe(where, z)

        # The tails take as many chains under any profile. As 512 numbers, 128 fill a batch.
        return trial.repeat(experiment, 512, Budget(16, max(10 / tolerance**2, 4000)))

    for case in cases:
        first = batches(case, draws)
        begun = chain([next(first)], first)
        if latest[0].of_particles:
            longer = (batches(case, factor * draws) for factor in LONGER[1:])
            trial.outlast(chain([begun], longer), PARTICLES)
        else:
            trial.settle([begun])
        if trial.failed:
            if latest[0].weights is not None and np.ptp(latest[0].weights):
                trial.fallback_cause = "weights-wrong"
            elif case.target in seen:
                trial.fallback_cause = _transient(seen[case.target])
            break
        _require_spread(seen[case.target], draws, case.least_spread)
    return case.target, latest[0].x


def _require_spread(z: Array, draws: int, least: float) -> None:
    if (spread := z.var(axis=1).mean(axis=0).min()) < least:
        raise Undecided(
            f"in {draws:,} draws a chain covers only {spread:.2g} of a "
            "coordinate's variance, so its draws show little but its start; thin them more"
        )


def _transient(z: Array) -> str | None:
    """The cause, if the chains' course shows it."""
    squares = np.mean(z * z, axis=(0, 2))
    early, late = squares[: len(squares) // _EARLY].mean(), squares[len(squares) // 2 :].mean()
    if early > _UNSETTLED * late and late < _UNSETTLED:
        return "keeps-warm-up"
    between = z.mean(axis=1).var(axis=0)
    return "chains-stuck" if np.any(between > _APART * z.var(axis=1).mean(axis=0)) else None
