"""The headline experiments in a harmonic well, with every step taken in one call.

Short runs are sharper, but only this sees a sampler that goes wrong late.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims import springs
from samplerspec.claims.claim import reference
from samplerspec.claims.randomness import heating, shares_randomness
from samplerspec.claims.short_runs import advance_far
from samplerspec.claims.springs import Reading
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.theory.spring import Spring

CHAPTERS_OWN = "langevin.euler_maruyama", "langevin.underdamped_euler"

_SHOWN_NUMBERS = 8192  # a variance to 1.6%, for figures that stand beside the text's
_NUMBERS = 1024  # a variance to 4%, for little more than a NumPy loop's own overhead
_SLOW_CHAIN_STEPS = 16_000  # what a one-chain adapter can afford: four of the longest runs
_FEWEST_NUMBERS = 128  # with fewer, a batch could hardly tell a variance of 0 from one of 1
_MOST_BATCHES = 16  # in following up a suspicious one
_ERRORS = 8  # standard errors in the tolerance, which one batch then usually decides
_SHARED_SCATTER = 3  # × √(step × rate): six standard deviations, for a force that is 50% noise


def follow_literally(trial: Trial, run: Spring, readings: Mapping[str, Reading]) -> None:
    """Take each reading from the whole run, and bound it more sharply from short ones."""
    if trial.failed:
        return
    dim = springs.dim_for(trial, run)
    numbers = _affordable(trial, run, dim)
    if numbers >= _FEWEST_NUMBERS:
        _take_every_step(trial, run, readings, dim, numbers)
        readings = {f"{key} from short runs": reading for key, reading in readings.items()}
    else:
        trial.notes.append(
            f"the run of {run.steps:,} steps was extrapolated from short ones, "
            f"since the adapter takes one chain of {dim} dimension(s) a call"
        )
    springs.follow(trial, run, readings, headline=True)


def _affordable(trial: Trial, run: Spring, dim: int) -> int:
    """How many independent coordinates take the whole run."""
    if trial.slow:
        return min(_SLOW_CHAIN_STEPS // trial.steps(run.steps) * dim, _NUMBERS)
    if springs.floor(run):  # it comes to rest, so more chains would show nothing more
        return _NUMBERS
    if trial.profile == "deep" or any(trial.sampler is reference(own) for own in CHAPTERS_OWN):
        return _SHOWN_NUMBERS
    return _NUMBERS


def _allowance(trial: Trial, run: Spring, dim: int) -> float:
    """The relative error in a mean square that a correct sampler may have."""
    allowance = springs.slack(trial, run) + heating(trial, run.step_size, run.kT, run.friction)
    if trial.traits.scheme:
        return allowance
    # Taming divides the force by 1 + h|∇U|, whose norm grows with dimension and with that heating.
    taming = run.step_size * run.rate * sqrt((dim - 1) * run.moments(None).square())
    allowance += taming * (1 + taming)
    if shares_randomness(trial.sampler):
        allowance += _SHARED_SCATTER * sqrt(run.step_size * run.rate)
    return allowance


def _take_every_step(
    trial: Trial, run: Spring, readings: Mapping[str, Reading], dim: int, numbers: int
) -> None:
    """These readings can fail a sampler, but a pass takes its bound from the short runs."""
    floor = springs.floor(run)
    run = springs.within_contract(trial, run)
    run = replace(run, time=trial.steps(run.steps) * run.step_size)
    exact, slack = run.moments(trial.traits.scheme), _allowance(trial, run, dim)
    margin = _ERRORS * sqrt(2 / numbers)
    target, starts = springs.well(run, dim), np.outer(run.start, np.ones(numbers))

    def observe(key: str, reading: Reading, ends: Array) -> Observation:
        expected = float(reading.read(exact))
        if reading.signed:
            sd = sqrt(exact.variance(reading.of))
            allowance = slack * sd
            return mean(
                key, ends, expected, allowance + margin * sd, allowance, sd=sd * sqrt(1 + slack)
            )
        if reading.ideal is not None:
            ends, expected = ends * sqrt(reading.ideal / expected), reading.ideal
        # Squares of normals scatter less about a mean other than 0, so the interval still holds.
        allowance = slack * expected + floor
        return variance(key, ends, expected, allowance + margin * expected + floor, allowance)

    def experiment() -> Iterator[Observation]:
        ends = advance_far(trial, target, starts, steps=run.steps, **springs.setting(run))
        for key, reading in readings.items():
            wording = f"after all {run.steps:,} steps " + Observation.wording
            yield observe(key, reading, ends[reading.of]).saying(wording).optional()

    trial.settle([(experiment() for _ in range(_MOST_BATCHES))])
    if not trial.failed:
        seen = trial.ledger.tallies[next(iter(readings))].measurement()
        trial.notes.append(
            f"after all {run.steps:,} steps {seen.key} is {seen.measured:.3g} "
            f"({seen.low:.3g} to {seen.high:.3g})"
        )
