"""A library's top-level call, its own starts and warm-up included, samples exp(−U)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.errors import AdapterError, NotApplicable
from samplerspec.evidence.observations import Observation, at_most, equal, mean
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.driver import diagnose as diagnose
from samplerspec.measure import chains as whole
from samplerspec.measure import setups
from samplerspec.measure.normality import plot_draws
from samplerspec.measure.runs import LONGER, PARTICLES, Judged, Output, expect_law
from samplerspec.measure.seeding import expect_whole_seed
from samplerspec.measure.vetting import judge_on_own_targets
from samplerspec.targets.density import Density
from samplerspec.targets.product import Product
from samplerspec.targets.walled import Walled

KIND = Kind(
    "driver",
    states=(),
    required=("chains", "draws", "seed"),
    extra=lambda target, states, given: {"draws": (given["chains"], given["draws"], target.dim)},
    gentle=lambda traits, dim: GentleCall(setups.plain(dim), {"chains": 4, "draws": 50}),
    traits=("bounds", "handles", "targets"),
    weighted=True,
    headline="distribution",
    slow=True,
)

_FEW_MOVES = 30  # fewer numbers than this can be nearly parallel by chance
_FAR_OFF = 30.0  # in the log evidence: a larger error counts as this, so that nothing overflows
_BOTH_MODES = 0.6  # of the variance: a chain that keeps to one mode covers 0.4
_HARD = {
    "far": (setups.far, 3),
    "ill-scaled": (setups.ill_scaled, 4),
    "multimodal": (setups.separated, 2),
    "heavy-tailed": (setups.heavy_tailed, 3),
}

CAUSES["keeps-warm-up"] = "the first draws have not yet reached the target; discard the warm-up"
CAUSES["chains-stuck"] = (
    "each chain stays in a part of the target; "
    "check that the step and the metric adapt, and that tempered chains swap"
)
CAUSES["weights-wrong"] = (
    "the weighted draws have another law; check that a weight is the target's density over the "
    "proposal's, and that any moves keep the law that they are meant to"
)
CAUSES["evidence-biased"] = (
    "the evidence is off; check each density's normalising constant, "
    "and that weights are averaged and not summed"
)


def _draws(trial: Trial, target: Product, chains: int, draws: int, **given: int) -> Array:
    return Output.of(trial, target, chains, draws, **given).x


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
    expect_whole_seed(trial, lambda seed: _draws(trial, target, 4, 50, seed=seed))


def _exact(target: Product | Walled, tolerance: float) -> Judged:
    """A walled target's scores are of each coordinate given the one before, and so independent."""
    correlation = target.correlation if isinstance(target, Product) else 0.0

    def observe(where: str, z: Array) -> Iterator[Observation]:
        yield from whole.moments(where, z, tolerance)
        yield from whole.dependence(where, z, correlation, tolerance)
        yield from whole.quantiles(where, z, tolerance)

    return Judged(target, getattr(target, "marginal_scores", target.scores), observe)


def _raised(dim: int) -> Product:
    return setups.raised(setups.skewed(dim), 1e3)


_DRAWS = 1000


@law(targets=[On(setups.correlated, 6), On(_raised, 6)], draws=_DRAWS, tolerance=Tolerance(1))
def distribution(trial: Trial, targets: list[Product], draws: int, tolerance: float) -> None:
    """Chains move, and each coordinate has the target's law, tails and dependence included.

    Why: adaptation, warm-up and bookkeeping are code too. Whole chains are the independent
    units, so the verdict needs no estimate of their autocorrelation. Weighted draws are resampled.
    A population of particles has a bias of its own, so it fails only if more draws repeat an error.
    Targets: with {draws:,} draws a chain: {targets}
    Tolerance: {tolerance} on the variance and mean of all normal scores. It is {whole.ON_ONE} times
    that on each coordinate's, {whole.ON_PAIR} times on each correlation and {whole.ON_QUANTILE}
    times on the share below each of five quantiles, with {whole.ALLOWED} times as allowance. Each
    coordinate must be seen in its outer {whole.TAIL:.1%} on both sides.
    """
    target, x = expect_law(trial, [_exact(t, tolerance) for t in targets], draws, tolerance)
    plot_draws(trial, target, x.reshape(-1, target.dim))


@law(
    cause="evidence-biased",
    targets=[On(setups.correlated, 3), On(_raised, 2)],
    draws=_DRAWS,
    tolerance=Tolerance(1),
    allowance=Tolerance(whole.ALLOWED),
    budget=Budget(16, 8192),
)
def evidence(
    trial: Trial, targets: list[Product], draws: int, tolerance: float, allowance: float
) -> None:
    """The evidence that it returns is the integral of exp(−U), on average.

    Why: a constant that is left out of a density changes no draw and no normalised weight.
    Targets: with {draws:,} draws a run, and more before it fails: {targets}
    Tolerance: {tolerance} on the mean of Z, of which {allowance} is allowance for adaptation.
    """
    if Output.of(trial, targets[0], 4, 50).log_evidence is None:
        raise NotApplicable("the adapter returns no evidence")
    errors: list[float] = []

    def experiment(target: Product, factor: int, chains: int) -> Iterator[Observation]:
        log_evidence = Output.of(trial, target, chains, factor * draws).log_evidence
        if log_evidence is None:
            raise AdapterError("returned an evidence in one call and none in another")
        logs = log_evidence - target.log_evidence
        errors.append(float(np.median(logs)))
        ratios = np.exp(logs.clip(-_FAR_OFF, _FAR_OFF))
        # Z has a long upper tail that few runs miss, so it is no better known than a lognormal.
        least_sd = float(np.exp(np.log(ratios).mean()) * np.sqrt(np.expm1(np.log(ratios).var())))
        key = f"the evidence over its true value on the {target.name}"
        yield mean(key, ratios, 1.0, tolerance, allowance, least_sd=least_sd)

    for target in targets:
        trial.outlast(trial.each(partial(experiment, target), LONGER, 512), PARTICLES)
    if trial.failed:
        trial.notes.append(f"the log evidence is off by {errors[-1]:+.3g}")


@law("bounds", targets=[On(setups.walled, 3), On(setups.boxed, 2)], tolerance=Tolerance(1))
def bounds(trial: Trial, targets: list[Walled], tolerance: float) -> None:
    """Draws stay inside `target.bounds`, and have the target's law up to the walls.

    Why: a transform needs its Jacobian, and a half-line that runs downwards has another sign.
    Targets: {targets}
    Tolerance: as for the distribution.
    """
    expect_law(trial, [_exact(target, tolerance) for target in targets], _DRAWS, tolerance)
    free = _exact(setups.skewed(targets[0].dim), tolerance)
    if trial.failed and trial.holds(lambda: expect_law(trial, [free], _DRAWS, tolerance)):
        trial.cause = "bounds-mishandled"


@law("handles", tolerance=Tolerance(1))
def hard_targets(trial: Trial, tolerance: float) -> None:
    """It samples the harder targets that it promises to.

    Why: on an easy target it does no harm to return the warm-up, never to adapt, or to temper
    without swapping.
    Targets: [one for each promise](targets.md#harder-targets-for-a-driver) in `handles`.
    Tolerance: as for the distribution. Chains that keep to one mode each cannot pass.
    """
    for name in trial.traits.handles:
        family, dim = _HARD[name]
        case = _exact(family(trial.dim(dim)), tolerance)._replace(least_spread=_BOTH_MODES)
        expect_law(trial, [case], _DRAWS, tolerance)
        if trial.failed:
            return


@law("targets", tolerance=Tolerance(1))
def own_target(trial: Trial, tolerance: float) -> None:
    """Draws have the law of each target that the user gave.

    Why: a sampler that is right on the suite's targets may still be wrong on a real one.
    Targets: those of `targets=` and `--target`, once their parts are shown to agree.
    Tolerance: as for the distribution, on the variance and mean of each coordinate, of the energy,
    and of sums and differences of neighbours.
    """

    def judge(target: Density) -> None:
        features = target.features
        given = {"tolerance": tolerance, "names": features.names, "doubt": features.allowance}
        case = Judged(target, features, partial(whole.moments, **given))
        expect_law(trial, [case], _DRAWS, tolerance)

    judge_on_own_targets(trial, judge)


LAWS = [independent_chains, hard_targets, distribution, evidence, bounds, own_target]
