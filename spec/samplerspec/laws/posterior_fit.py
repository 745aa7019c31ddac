"""A whole fit of a user's own model is calibrated: the truth ranks among its draws as they do.

This is simulation-based calibration, after Talts et al., with the quantities of parameters and
data that Modrák et al. showed it to need.
"""

from collections.abc import Iterator
from functools import partial
from math import inf, sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import Kind
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import Observation
from samplerspec.laws.diagnosis.posterior import ignored_data
from samplerspec.laws.shared.posterior import FEW_ROWS, expect_answer, expect_own_noise, state_bias
from samplerspec.measure.posterior.comparison import Comparison, Terms
from samplerspec.measure.posterior.fits import DRAWS, KEPT, Fits
from samplerspec.measure.posterior.quantities import Quantities
from samplerspec.measure.posterior.ranks import slope_with_ties
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import take

KIND = Kind(
    "posterior-fit",
    subject="data",
    states=(),
    required=("draws", "seed"),
    gentle=None,
    traits=("model", "max_fits"),
    required_traits=("model",),
    headline="calibration",
)

_DATA_SETS = 100  # over the tolerance squared: what deciding the bias of every element takes
_PATIENCE = 4  # times that, for sticky draws and for following up a small error
_FIRST = ByCost(256, 32)  # data sets
_BATCH_DIM = 256  # as a data set's size, it keeps every batch to 256, so that JAX compiles once


@law()
def contract(trial: Trial) -> None:
    """The model is sound, and one call returns draws of its parameters, finite and well shaped.

    Why: a broken model or adapter should be said to be that, once, before anything is measured.
    Targets: the adapter's model.
    Tolerance: none.
    """
    runs = Runs(trial)
    _, data = runs.draw(FEW_ROWS if trial.traits.batched else 1)
    expect_answer(runs, runs.fit(data, DRAWS))


@law(data_sets=2)
def independent_draws(trial: Trial, data_sets: int) -> None:
    """Each seed, and each data set of a call, has noise of its own.

    Why: calibration takes fits for independent.
    Targets: the adapter's model, with {data_sets} data sets that are each given twice.
    Tolerance: neither two seeds nor the twin data sets may agree throughout.
    """
    runs = Runs(trial)
    data = take(runs.draw(data_sets)[1], np.arange(2 * data_sets) // 2)

    def moves() -> Array:
        return np.diff(runs.elements(runs.fit(data, DRAWS), leading=2), axis=1)

    expect_own_noise(trial, [moves])


@law(draws=DRAWS, kept=KEPT, tolerance=Tolerance(ByCost(10, 5), most=0.5), widest=0.5)
def calibration(trial: Trial, draws: int, kept: int, tolerance: float, widest: float) -> None:
    """The parameters that made the data rank among a fit's draws as those of a second fit do.

    Why: ranks are uniform only among independent draws, but this holds under any autocorrelation.
    The halves of one fit stand in for two fits until something looks off, and can only pass.
    Targets: the adapter's model, with {kept} of {draws} draws a data set: each parameter, the given
    quantities, pairs of parameters, and parameters with each other and with the data.
    Tolerance: {tolerance} of a posterior standard deviation on each parameter's bias, and as much
    on its log width. A declared `max_fits` widens that, up to {widest:.0%}.
    """
    runs, most = Runs(trial), trial.traits.max_fits or inf
    quantities, fits = Quantities(runs), Fits(runs, most)
    first = _FIRST.value(trial.cost)
    slopes = slope_with_ties(fits.untied(2 * first))
    tolerance = max(tolerance, min(sqrt(_DATA_SETS / max(fits.left, 1)), widest))
    terms = Terms("posterior sd", slopes, tolerance, centred=True)
    budget = Budget(first, _PATIENCE * _DATA_SETS / tolerance**2)

    def experiment(comparison: Comparison, twice: bool, data_sets: int) -> Iterator[Observation]:
        if ranked := fits.ranked(quantities, data_sets, twice):
            yield from comparison.observe(*ranked)

    comparison = Comparison(trial, quantities, terms)
    halves = trial.repeat(partial(experiment, comparison, False), _BATCH_DIM, budget)
    # Fits that are too few for any pass are all spent on what can prove an error.
    passed = fits.left >= _DATA_SETS / widest**2 and trial.shortcut(halves)
    if not passed and fits.left >= 2:
        comparison = Comparison(trial, quantities, terms)
        trial.measure(partial(experiment, comparison, True), _BATCH_DIM, budget)
    comparison.conclude()
    state_bias(trial, comparison)
    if trial.ledger.verdict == "inconclusive" and fits.left < 2:
        raise Undecided(
            f"{most:,} fits neither bound every bias to ±{tolerance:.2g} posterior sd nor prove an "
            f"error; raise max_fits, to {max(2 * most, _DATA_SETS / widest**2):,.0f} or more"
        )


def diagnose(trial: Trial) -> str | None:
    if trial.breaks(independent_draws):
        return trial.cause
    runs = Runs(trial)
    return ignored_data(runs, lambda theta, data, seed: runs.fit(data, DRAWS, seed), FEW_ROWS)


LAWS = [independent_draws, calibration]
