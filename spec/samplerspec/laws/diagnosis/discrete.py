"""The simplest lattice on which a discrete kernel goes wrong says what it mishandles."""

from dataclasses import replace

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.shared.lattices import independent_chains
from samplerspec.measure.enumeration import LEAST_FORGOTTEN, Sweeps, forgetful, keeps
from samplerspec.targets.lattice import Lattice

_MARGIN = 3  # tolerances, to which a control must keep the law
_PILOT_CHAINS = 128
_MOVING = 0.1  # the share of chains in which a control must change each site
_SETTLING = 4  # times the steps that forget most of the start, after which nearly all of it is gone
_ERRORS = 4.5  # standard errors, beyond which a count does not fit
_INVERSE_TEMPERATURES = np.linspace(0.05, 4, 791)


def diagnose(trial: Trial) -> str | None:
    for levels in (2, 5):
        coupled = Lattice("control", trial.dim(3), levels, coupling=1.0, field=0.7)
        run, forgotten = forgetful(trial, coupled)
        if forgotten < LEAST_FORGOTTEN:  # every control would hold, and take long to
            return None
        if levels == 2 and trial.traits.batched and trial.breaks(independent_chains):
            return "shared-noise"
        if _breaks(trial, run):
            return _simplest_failure(trial, run)
    return None


def _simplest_failure(trial: Trial, run: Sweeps) -> str | None:
    independent = replace(run.target, coupling=0.0)
    single = replace(independent, dim=trial.dim(1))
    if _only_temperature_is_off(trial, run):
        return "wrong-temperature"
    if _keeps(trial, Sweeps(run.target, 1, calls=run.steps)):
        return "steps-interfere"
    if _keeps(trial, replace(run, target=independent)):
        return "simultaneous-update"
    if single.dim > 1:
        return None
    if _breaks(trial, Sweeps(replace(single, field=0.0), 1)):
        return "uneven-proposal"
    if _keeps(trial, replace(run, target=single)):
        return "sites-interfere"
    return "accept-rule" if _breaks(trial, Sweeps(single, 1)) else None


def _keeps(trial: Trial, run: Sweeps) -> bool:
    """A control says nothing of a site that it hardly moves."""
    start = run.target.draw(trial.rng, _PILOT_CHAINS)
    if np.mean(run.advance(trial, start) != start, axis=0).min() < _MOVING:
        return False
    return trial.holds(lambda: trial.settle([keeps(trial, run, _MARGIN * trial.tolerance)]))


def _breaks(trial: Trial, run: Sweeps) -> bool:
    return trial.breaks(lambda _: trial.settle([keeps(trial, run, _MARGIN * trial.tolerance)]))


def _only_temperature_is_off(trial: Trial, run: Sweeps) -> bool:
    """Whether the counts of all states fit exp(−βU) at some β, and at β = 1 they do not."""
    target, chains = run.target, int(4 / trial.tolerance**2)
    ends = replace(run, steps=_SETTLING * run.steps).ends(trial, chains)
    counts = np.bincount(target.index(ends), minlength=target.size)

    def misfit(beta: float) -> float:
        """Twice the log of the likelihood ratio, which is χ² if β is right."""
        due = chains * target.law**beta / np.sum(target.law**beta)
        return float(2 * counts @ np.log(np.maximum(counts, 1) / due))

    best, freedom = min(map(misfit, _INVERSE_TEMPERATURES)), target.size - 2
    fits = best < freedom + _ERRORS * (2 * freedom) ** 0.5
    return bool(fits and misfit(1.0) - best > _ERRORS**2)
