"""Claims about a long Langevin run in a harmonic well.

Short runs bound its end sharply, but only the whole run sees a sampler that goes wrong late.
"""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import EULER, UNDERDAMPED_EULER, Seen, reference
from samplerspec.claims.fairness import heating, narrowed, require_independent_chains
from samplerspec.claims.long_runs import takes_plain_steps
from samplerspec.claims.rerun import rerun
from samplerspec.claims.spreading import SMALL_STEP
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.measure.jackknife import jackknife
from samplerspec.measure.pilots import shares_randomness
from samplerspec.measure.short_runs import Lags, decide, effort, lags_to_try
from samplerspec.measure.spring import measured_moments, on_springs
from samplerspec.theory.spring import Q, Quantity, Spring, variance_of

ALLOWANCE = 2
"""Without a scheme, the relative error allowed is this multiple of (step × rate)^order."""

FAINT = 1e-6
"""The kT, or the friction, that stands in for none."""

_SLIGHT_FRICTION = 1e-2  # with less, a scheme that subtracts nearly equal exponentials is all noise
_AT_REST = 1e-5  # what counts as zero in a run without noise
_FINER = 10  # times smaller steps, at which gradient noise of 3 heats by under 1%
_MOST_DIM = 256  # up to here, a call of a one-chain adapter costs little more than for one number
_HEADLINE_WORK, _WORK = 1500, 350  # chain-steps that a one-chain adapter spends on short runs

# Of whole runs:
_SHOWN_NUMBERS = 8192  # a variance to 1.6%, for figures that stand beside the text's
_NUMBERS = 1024  # a variance to 4%, for little more than a NumPy loop's own overhead
_SLOW_CHAIN_STEPS = 16_000  # what a one-chain adapter can afford: four of the longest runs
_FEWEST_NUMBERS = 128  # with fewer, a batch could hardly tell a variance of 0 from one of 1
_ERRORS = 8  # standard errors in the tolerance, which one batch then usually decides
_SHARED_SCATTER = 3  # × √(step × rate): six standard deviations, for a force that is 50% noise


def measure_temperatures(trial: Trial, runs: Mapping[str, Spring], of: int = Q) -> None:
    """Hold each run to its kT, as the settled variance of a state shows it."""
    for key, run in runs.items():
        extrapolate(trial, run, {key: variance_of(of, ideal=run.kT)})


def extrapolate(
    trial: Trial, run: Spring, quantities: Mapping[str, Quantity], headline: bool = False
) -> None:
    """Hold each quantity, as short runs predict it, to its exact value.

    A `headline` gets the profile's full tolerance. The deep profile also takes every step.
    """
    require_independent_chains(trial)
    floor = _floor(run)
    run = _in_small_steps(trial, _within_contract(trial, run))
    dim, allowed = _dim(trial, run), _allowance(trial, run)
    wanted, work = (trial.tolerance, _HEADLINE_WORK) if headline else (3 * trial.tolerance, _WORK)
    count, precision = effort(trial, wanted, work, dim, least=32)
    precision = narrowed(precision, allowed)
    spans = lags_to_try(trial)
    if trial.traits.warmup * run.step_size * run.rate > 2:  # the first lag would forget its start
        spans = [(0, spans[0][1])]

    def batch(lags: Lags) -> Seen:
        whole = run.in_multiples_of(lags[1] - lags[0])
        last_resort = lags != spans[0] and lags == spans[-1]
        exact = whole.moments(trial.traits.scheme)
        measured = measured_moments(trial, whole, dim, count, lags, less_cold=last_resort)
        for key, quantity in quantities.items():
            values, expected = jackknife(quantity.read(measured)), float(quantity.read(exact))
            if quantity.ideal is not None:
                values, expected = values * quantity.ideal / expected, quantity.ideal
            allowance = allowed * abs(expected) + floor
            margin = precision * max(abs(expected), quantity.scale) + floor
            seen = mean(key, values, expected, allowance + margin, allowance)
            yield seen if quantity.signed or floor else seen.bounding()

    decide(trial, spans, batch)
    if trial.profile == "deep" and takes_plain_steps(trial):
        name, texts_chains = next(iter(quantities)), 20_000 if run.inertial else 4_000
        variances = {
            f"{name}: variance of {state}, every step taken": variance_of(index)
            for index, state in enumerate("qp" if run.inertial else "q")
        }
        _take_every_step(trial, run, variances, texts_chains)


def run_in_full(trial: Trial, run: Spring, quantities: Mapping[str, Quantity]) -> None:
    """Take each quantity from the whole run in one call, and bound it sharply from short ones."""
    if trial.failed:
        return
    numbers = _affordable(trial, run)
    if numbers < _FEWEST_NUMBERS:
        trial.notes.append(
            f"the run of {run.steps:,} steps was extrapolated from short ones, "
            f"since the adapter takes one chain of {_dim(trial, run)} dimension(s) a call"
        )
    else:
        _take_every_step(trial, run, quantities, numbers)
        if not trial.failed:
            seen = trial.ledger.tallies[next(iter(quantities))].measurement()
            trial.notes.append(
                f"after all {trial.steps(run.steps):,} steps {seen.key} is {seen.measured:.3g} "
                f"({seen.low:.3g} to {seen.high:.3g})"
            )
        quantities = {f"{key} from short runs": each for key, each in quantities.items()}
    extrapolate(trial, run, quantities, headline=True)


def _affordable(trial: Trial, run: Spring) -> int:
    """How many independent coordinates take the whole run."""
    if trial.slow:
        return min(_SLOW_CHAIN_STEPS // trial.steps(run.steps) * _dim(trial, run), _NUMBERS)
    if _floor(run):  # it comes to rest, so more chains would show nothing more
        return _NUMBERS
    chapters_own = trial.sampler in (reference(EULER), reference(UNDERDAMPED_EULER))
    return _SHOWN_NUMBERS if chapters_own or trial.profile == "deep" else _NUMBERS


def _take_every_step(
    trial: Trial, run: Spring, quantities: Mapping[str, Quantity], numbers: int
) -> None:
    """These observations can fail a sampler, but a pass takes its bound from the short runs."""
    floor, dim = _floor(run), _dim(trial, run)
    run = _within_contract(trial, run)
    run = replace(run, time=trial.steps(run.steps) * run.step_size)
    exact, margin = run.moments(trial.traits.scheme), _ERRORS * sqrt(2 / numbers)
    slack = _allowance(trial, run) + _whole_run_allowance(trial, run, dim)

    def observe(key: str, quantity: Quantity, ends: Array) -> Observation:
        expected = float(quantity.read(exact))
        if quantity.signed:
            sd = sqrt(exact.variance(quantity.of))
            widest = sd * sqrt(1 + slack)
            return mean(key, ends, expected, (slack + margin) * sd, slack * sd, sd=widest)
        if quantity.centred:
            ends = ends - exact.mean(quantity.of)
        if quantity.ideal is not None:
            ends, expected = ends * sqrt(quantity.ideal / expected), quantity.ideal
        # Squares of normals scatter less about a mean other than 0, so the interval still holds.
        allowance = slack * expected + floor
        return variance(key, ends, expected, allowance + margin * expected + floor, allowance)

    def experiment(count: int) -> Seen:
        spread = np.sqrt(np.diag(run.first_covariance))
        starts = trial.rng.normal(run.start, spread, (count, len(spread)))
        ends = on_springs(trial, run, dim, steps=run.steps, padded=False)(starts.T)
        for key, quantity in quantities.items():
            wording = f"after all {run.steps:,} steps " + Observation.wording
            yield observe(key, quantity, ends[quantity.of]).saying(wording).optional()

    rerun(trial, experiment, numbers)


def _floor(run: Spring) -> float:
    """The absolute error that is allowed, which is none unless the run comes to rest."""
    return _AT_REST if run.kT == 0 and not run.noise else 0.0


def _allowance(trial: Trial, run: Spring) -> float:
    """The relative error that rounding, a noisy gradient and an unnamed scheme's step may leave."""
    allowance = 30 * trial.rounding + heating(trial, run.step_size, run.kT, run.friction)
    if trial.traits.scheme:
        return allowance
    rate = max(run.rate, 1 / run.friction)
    if run.inertial:
        # A step's error in the energy piles up for as long as the oscillator remembers it.
        heated = run.kT > _AT_REST
        memory = min(run.mass / run.friction, run.time / 2) if heated else run.time
        rate = max(run.rate, run.stiffness / run.mass * memory)
    return float(allowance + ALLOWANCE * (run.step_size * rate) ** (trial.traits.order or 1))


def _whole_run_allowance(trial: Trial, run: Spring, dim: int) -> float:
    """What a whole run adds to it: the force is read far from rest, and in a single call."""
    if trial.traits.scheme:
        return 0.0
    # Taming divides the force by 1 + h|∇U|, whose norm grows with dimension and with that heating.
    taming = run.step_size * run.rate * sqrt((dim - 1) * run.moments(None).square())
    allowance = taming * (1 + taming)
    if shares_randomness(trial.sampler):
        allowance += _SHARED_SCATTER * sqrt(run.step_size * run.rate)
    return allowance


def _dim(trial: Trial, run: Spring) -> int:
    """How many independent springs ride in one chain."""
    if not trial.slow:
        return trial.dim(1)
    if trial.traits.scheme:
        return trial.dim(_MOST_DIM)
    # Taming by the norm and accepting all coordinates at once both err more as dimensions grow.
    return trial.dim(min(max(round(1 / (run.step_size * run.rate)), 8), _MOST_DIM))


def _within_contract(trial: Trial, run: Spring) -> Spring:
    """An adapter is promised positive friction and kT, so it gets faint ones for none."""
    precise = trial.traits.scheme and trial.traits.dtype == "float64"
    friction = run.friction or (FAINT if precise else _SLIGHT_FRICTION)
    kT = run.kT or (FAINT**2 if precise else FAINT)
    if run.noise:
        kT = run.noise**2 / (2 * friction)
    if not run.friction and not precise:
        trial.notes.append(f"friction {friction:g} stands in for none")
    return replace(run, friction=friction, kT=kT, noise=None)


def _in_small_steps(trial: Trial, run: Spring) -> Spring:
    """The same run on a faster clock, where its spring is so soft that the step is large.

    An unnamed scheme may have a time scale of its own, taken to be no shorter than the friction.
    With inertia no other claim takes small steps, so a noisy gradient gets them here.
    """
    if run.inertial and trial.traits.gradient_noise and trial.traits.dtype == "float64":
        return replace(run, step_size=run.step_size / _FINER)
    if trial.traits.scheme or run.inertial or not trial.takes("kT"):
        return run
    c = min(1.0, max(run.stiffness, SMALL_STEP * run.friction / run.step_size))
    shorter = replace(run, step_size=c * run.step_size, time=c * run.time)
    return replace(shorter, stiffness=run.stiffness / c, kT=run.kT / c)
