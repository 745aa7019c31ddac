"""A Markov kernel for a user's own model keeps the joint law of its parameters and data.

Parameters from the prior are an exact posterior draw for the data simulated from them, so every
chain starts in equilibrium. The idea is Geweke's, and the exact starts are Gandy and Scott's.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import Kind
from samplerspec.evidence.observations import Observation, at_most
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.posterior import ignored_data
from samplerspec.laws.shared.posterior import FEW_ROWS, expect_answer, expect_own_noise, state_bias
from samplerspec.measure.posterior import forgetting
from samplerspec.measure.posterior.comparison import Comparison, Terms
from samplerspec.measure.posterior.paths import HOPS, ranked_paths
from samplerspec.measure.posterior.quantities import Quantities
from samplerspec.measure.posterior.ranks import SHIFT_SLOPE, slope_with_ties
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, stack, take

KIND = Kind(
    "posterior-kernel",
    subject="theta",
    states=("data",),
    required=("steps", "seed"),
    gentle=None,
    traits=("model",),
    required_traits=("model",),
    headline="bias",
)

CAUSES["parameter-frozen"] = (
    "a parameter keeps its start; check that it is updated and returned, to its last element"
)

_CHAINS = 100  # over the tolerance squared: what deciding the bias of every element takes
_PATIENCE = 12  # times that, for following up an error that is smaller than the tolerance
_FIRST = ByCost(512, 128)  # chains
_BATCH_DIM = 32  # as a chain's size, it keeps batches between 512 and 2,048 chains
_CONTROLS = 8  # fresh simulations for each chain
_EARLY = 4096  # chain-steps, after which those would cost more time than they save
_FEW_STEPS = 8
_MOST_NAMED = 5  # frozen elements


@law()
def contract(trial: Trial) -> None:
    """The model is sound, and one call returns its parameters, finite and of the right shapes.

    Why: a broken model or adapter should be said to be that, once, before anything is measured.
    Targets: the adapter's model.
    Tolerance: none.
    """
    runs = Runs(trial)
    expect_answer(runs, runs.advance(*runs.draw(FEW_ROWS), steps=2))


@law(chains=ByCost(64, 32), longest=1024, sweeps=128)
def moves(trial: Trial, chains: int, longest: int, sweeps: int) -> None:
    """Every element of every parameter changes.

    Why: a kernel that leaves a parameter alone keeps every law.
    Targets: the adapter's model, with {chains} chains of up to {longest:,} steps, or {sweeps} for
    each element if that is more, since a step may update only one.
    Tolerance: one move in any chain is enough. What never varies in the prior need not move.
    """
    runs = Runs(trial)
    frozen, steps = np.ones(len(runs.labels), bool), 1
    while frozen.any() and steps <= max(longest, sweeps * len(frozen)):
        theta, data = runs.draw(chains)
        end = runs.advance(theta, data, steps)
        frozen &= np.all(runs.elements(end) == runs.elements(theta), axis=0)
        steps *= 4
    key = "the count of parameters that never move"
    if frozen.any():
        trial.cause = "parameter-frozen"
        key += f" ({', '.join(np.array(runs.labels)[frozen][:_MOST_NAMED])})"
    trial.expect(at_most(key, frozen.sum(), 0))


@law(chains=32, longest=_FEW_STEPS**2)
def independent_noise(trial: Trial, chains: int, longest: int) -> None:
    """Each seed, and each chain of a call, has noise of its own.

    Why: the other laws take chains for independent.
    Targets: the adapter's model, with {chains} chains that start in pairs, over up to {longest}
    steps.
    Tolerance: neither two seeds nor the pairs may agree throughout.
    """
    runs = Runs(trial)
    theta, data = (take(part, np.arange(chains) // 2) for part in runs.draw(chains // 2))

    def moved(steps: int) -> Array:
        return np.asarray(runs.elements(runs.advance(theta, data, steps)) - runs.elements(theta))

    expect_own_noise(trial, (partial(moved, steps) for steps in (1, _FEW_STEPS, longest)))


def _with_fresh_controls(runs: Runs, quantities: Quantities, starts: Array) -> Array:
    """The starts' scores, with fresh simulations' for each parameter relative to the others.

    A Gibbs step draws those anew, so its start is no better a control than any other draw, and
    several of them nearly halve the variance.
    """
    theta, data = runs.draw(len(starts) * _CONTROLS)
    fresh = quantities.scores(quantities.of(stack([theta], axis=1), data))
    exact, columns = np.repeat(starts, _CONTROLS, axis=1), quantities.conditionals
    exact[..., columns] = fresh.reshape(exact.shape)[..., columns]
    return exact


@law(few=_FEW_STEPS, tolerance=Tolerance(5, most=0.5))
def invariance(trial: Trial, few: int, tolerance: float) -> None:
    """After a step, or a few, parameters and data have the joint law that they had before.

    Why: a wrong update shows most sharply at once, and against the other parameters.
    Targets: the adapter's model, after one step and after {few}: each parameter, the given
    quantities, pairs of parameters, and parameters with each other and with the data.
    Tolerance: {tolerance} of a standard deviation on each parameter's mean, and as much on its
    log width. That deviation is what a linear regression on the data leaves of the parameter.
    """
    runs = Runs(trial)
    quantities = Quantities(runs)

    def experiment(comparison: Comparison, steps: int, chains: int) -> Iterator[Observation]:
        theta, data = runs.draw(chains)
        path = stack([theta, runs.advance(theta, data, steps)], axis=1)
        if not trial.failed:
            scores = quantities.scores(quantities.of(path, data))
            exact, drawn = scores[:, :1], scores[:, 1:]
            if trial.chain_steps <= _EARLY:
                exact = _with_fresh_controls(runs, quantities, exact)
            yield from comparison.observe(exact, drawn, data)

    for steps, where in ((1, " after one step"), (few, f" after {few} steps")):
        comparison = Comparison(
            trial, quantities, Terms("residual sd", SHIFT_SLOPE, tolerance, where=where)
        )
        budget = Budget(_FIRST, _PATIENCE * _CHAINS / tolerance**2)
        trial.measure(partial(experiment, comparison, steps), _BATCH_DIM, budget)
        if trial.failed or steps == few:
            comparison.conclude()
            return


@law(
    hops=HOPS,
    pilots=ByCost(128, 64),
    longest=ByCost(4096, 1024),
    tolerance=Tolerance(5, most=0.5),
    widest=0.3,
    brisk=ByCost(8, 12),
)
def bias(
    trial: Trial, hops: int, pilots: int, longest: int, tolerance: float, widest: float, brisk: int
) -> None:
    """In the long run each parameter is unbiased, on the scale of its posterior.

    Why: a few steps show little of a slow kernel's error, and the prior's scale hides the error of
    a narrow posterior. A chain in equilibrium looks alike from any time, reversible or not, so its
    start must rank among the states that follow as a later state does among its own.
    Targets: the adapter's model, over {hops} hops. A pilot of {pilots} chains, with hops of up to
    {longest} steps, picks a hop in which each parameter forgets {forgetting.LEAST_SHARE:.0%} or
    more of its start. The bias that is seen is divided by that share.
    Tolerance: {tolerance} of a posterior standard deviation. To keep the work level it widens,
    up to {widest:.0%}, once a hop's steps over the square of that share exceed {brisk}.
    """
    runs = Runs(trial)
    quantities = Quantities(runs)
    hop = forgetting.find_forgetting(runs, pilots, longest)
    tolerance = max(tolerance, min(tolerance * sqrt(hop.cost / brisk), widest))

    def experiment(comparison: Comparison, twice: bool, chains: int) -> Iterator[Observation]:
        if ranked := ranked_paths(runs, quantities, hop.steps, chains, twice):
            yield from comparison.observe(*ranked)

    # A bias shows in a start's rank by the share that a hop forgets, or by more.
    slopes = hop.shares * slope_with_ties(hop.untied)
    terms = Terms("posterior sd", slopes, tolerance, widths_required=False, centred=True)
    budget = Budget(_FIRST, _PATIENCE * _CHAINS / (tolerance * hop.shares.min()) ** 2)
    # A start ranks in the middle of what follows it, unless the kernel is wrong or irreversible.
    comparison = Comparison(trial, quantities, terms)
    if not trial.shortcut(trial.repeat(partial(experiment, comparison, False), _BATCH_DIM, budget)):
        moved = 1 - (1 - hop.shares) ** hops  # what the second start has forgotten
        terms = replace(terms, slopes=slopes * moved, centred=False)
        comparison = Comparison(trial, quantities, terms)
        trial.measure(partial(experiment, comparison, True), _BATCH_DIM, budget)
    comparison.conclude()
    how = f", extrapolated from {hop.steps}-step hops that forget {hop.shares.min():.0%} or more"
    state_bias(trial, comparison, how)


def diagnose(trial: Trial) -> str | None:
    if trial.breaks(independent_noise):
        return trial.cause
    runs = Runs(trial)

    def run(theta: Batch, data: Batch, seed: int) -> Batch:
        return runs.advance(theta, data, _FEW_STEPS, seed)

    return ignored_data(runs, run, _FIRST.value(trial.cost))


LAWS = [moves, independent_noise, invariance, bias]
