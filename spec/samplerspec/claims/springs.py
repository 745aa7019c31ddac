"""Follow a sampler through a long run in a harmonic well, where its steps are a linear map.

The map and its noise are measured from short runs, and then applied as often as the run asks.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.claims import short_runs
from samplerspec.claims.claim import Sampled
from samplerspec.claims.fairness import narrowed
from samplerspec.claims.randomness import heating, require_independent_chains
from samplerspec.claims.short_runs import (
    REPLICATES,
    Effort,
    Lags,
    advance,
    jackknife,
    leave_one_out,
)
from samplerspec.claims.spreading import SMALL_STEP
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.targets.product import Product, flat, gaussian
from samplerspec.theory.spring import Moments, Q, Spring

ALLOWANCE = 2
"""Without a scheme, the relative error allowed is this multiple of (step × rate)^order."""

FAINT = 1e-6
"""The kT that stands in for none."""

_NUDGE = 0.1  # small, so that a tamed force is still linear
_AT_REST = 1e-5  # what counts as zero in a run without noise
_FINER = 10  # times smaller steps, at which gradient noise of 3 heats by under 1%
_MOST_DIM = 256  # up to here, a call of a one-chain adapter costs little more than for one number


@dataclass(frozen=True)
class Reading:
    """A number that the moments give."""

    read: Callable[[Moments], Array]
    scale: float = 0.0  # what its error is measured against, if it is near zero itself
    ideal: float | None = None  # report it as this, times its ratio to the finite step's value
    of: int = Q  # the state that a literal run takes it from
    signed: bool = False  # whether it is a mean, and not a variance or a mean square


def temperature(run: Spring, of: int = 0) -> Reading:
    """The kT that a settled variance stands for, given the scheme's own step bias."""
    return Reading(lambda moments: moments.variance(of), ideal=run.kT, of=of)


VARIANCE = Reading(Moments.variance)


def exact_variance(run: Spring) -> float:
    """Of an overdamped run under the text's rule."""
    return float(run.moments("euler-maruyama").variance())


def sampled_variance(run: Spring, chains: int = 4000) -> Sampled:
    return Sampled(exact_variance(run), exact_variance(run) * (2 / chains) ** 0.5)


def follow(
    trial: Trial, run: Spring, readings: Mapping[str, Reading], headline: bool = False
) -> None:
    """Hold each reading to its exact value. A `headline` gets the profile's full tolerance."""
    if trial.failed:
        return
    require_independent_chains(trial)
    at_rest = floor(run)
    run = _in_small_steps(trial, within_contract(trial, run))
    scheme, reach, dim = trial.traits.scheme, run.step_size * run.rate, dim_for(trial, run)
    allowed = slack(trial, run) + heating(trial, run.step_size, run.kT, run.friction)
    wanted, work = (trial.tolerance, 1500) if headline else (3 * trial.tolerance, 350)
    effort = Effort.within(trial, wanted, work, dim, least=32)
    precision = narrowed(effort.precision, allowed)
    probe = _Probe.of(trial, run, dim, effort.count)
    ladder = short_runs.lags_to_try(trial)
    if trial.traits.warmup * reach > 2:  # the first lag would have forgotten its start
        ladder = [(0, ladder[0][1])]

    def batch(lags: Lags) -> Iterator[Observation]:
        whole = run.in_multiples_of(lags[1] - lags[0])
        last_resort = lags != ladder[0] and lags == ladder[-1]
        exact, measured = whole.moments(scheme), probe.moments(whole, lags, last_resort)
        for key, reading in readings.items():
            values, expected = jackknife(reading.read(measured)), float(reading.read(exact))
            if reading.ideal is not None:
                values, expected = values * reading.ideal / expected, reading.ideal
            allowance = allowed * abs(expected) + at_rest
            margin = precision * max(abs(expected), reading.scale) + at_rest
            seen = mean(key, values, expected, allowance + margin, allowance)
            yield seen if reading.signed or at_rest else seen.bounding()

    short_runs.decide(trial, ladder, batch)
    if short_runs.can_run_literally(trial):
        _literally(trial, run, probe, next(iter(readings)))


def floor(run: Spring) -> float:
    """The absolute error that is allowed, which is none unless the run comes to rest."""
    return _AT_REST if run.kT == 0 and not run.noise else 0.0


def slack(trial: Trial, run: Spring) -> float:
    """The relative error that rounding may leave, and the step of a scheme that is not named."""
    return 30 * trial.rounding + (0 if trial.traits.scheme else _step_error(trial, run))


def dim_for(trial: Trial, run: Spring) -> int:
    """How many independent springs ride in one chain."""
    if not trial.slow:
        return trial.dim(1)
    if trial.traits.scheme:
        return trial.dim(_MOST_DIM)
    # Taming by the norm and accepting all coordinates at once both err more as dimensions grow.
    reach = run.step_size * run.rate
    return trial.dim(min(max(round(1 / reach), 8), _MOST_DIM))


def well(run: Spring, dim: int) -> Product:
    return gaussian(dim, scale=run.stiffness**-0.5) if run.stiffness else flat(dim)


def setting(run: Spring) -> dict[str, Any]:
    return {name: getattr(run, name) for name in ("step_size", "kT", "friction", "mass")}


def within_contract(trial: Trial, run: Spring) -> Spring:
    """An adapter is promised positive friction and kT, so it gets faint ones for none."""
    precise = trial.traits.scheme and trial.traits.dtype == "float64"
    # Schemes that subtract nearly equal exponentials lose every digit at a fainter friction.
    friction = run.friction or (1e-6 if precise else 1e-2)
    kT = run.noise**2 / (2 * friction) if run.noise else run.kT or (FAINT**2 if precise else FAINT)
    if not run.friction and not precise:
        trial.notes.append(f"friction {friction:g} stands in for none")
    return replace(run, friction=friction, kT=kT, noise=None)


def _in_small_steps(trial: Trial, run: Spring) -> Spring:
    """The same run on a faster clock, where its spring is so soft that the step is large.

    An unnamed scheme may have a time scale of its own, taken to be no shorter than the friction.
    With inertia no survey takes small steps, so a noisy gradient gets them here.
    """
    if run.inertial and trial.traits.gradient_noise and trial.traits.dtype == "float64":
        return replace(run, step_size=run.step_size / _FINER)
    if trial.traits.scheme or run.inertial or not trial.takes("kT"):
        return run
    c = min(1.0, max(run.stiffness, SMALL_STEP * run.friction / run.step_size))
    return replace(
        run,
        step_size=c * run.step_size,
        time=c * run.time,
        stiffness=run.stiffness / c,
        kT=run.kT / c,
    )


def _step_error(trial: Trial, run: Spring) -> float:
    rate = run.rate if run.inertial else max(run.rate, 1 / run.friction)
    if run.inertial:
        # A step's error in the energy piles up for as long as the oscillator remembers it.
        heated = run.kT > _AT_REST
        memory = min(run.mass / run.friction, run.time / 2) if heated else run.time
        rate = max(rate, run.stiffness / run.mass * memory)
    return float(ALLOWANCE * (run.step_size * rate) ** (trial.traits.order or 1))


@dataclass(frozen=True)
class _Probe:
    trial: Trial
    target: Product
    given: dict[str, Any]
    replays: bool
    count: int

    @classmethod
    def of(cls, trial: Trial, run: Spring, dim: int, count: int) -> "_Probe":
        given = setting(run)
        return cls(trial, well(run, dim), given, short_runs.replays(trial, dim, **given), count)

    def quiet(self, last_resort: bool) -> tuple[dict[str, Any], int]:
        """The setting in which to read the force, and how many numbers a replicate then needs."""
        few = max(self.count // 32, 1 if self.trial.slow or self.trial.traits.warmup else 256)
        if self.replays:
            return self.given, few
        # In the bitter cold a Metropolis test refuses steps, so the last try is less cold.
        kT, count = (1e-5, self.count) if last_resort else (1e-14, few)
        return self.given | {"kT": kT}, count

    def after(self, steps: int, size: int, last_resort: bool) -> tuple[Array, Array, Array]:
        """The map of that many steps, and its noise's covariance and mean, by `leave_one_out`."""
        quiet, few = self.quiet(last_resort)
        starts = _NUDGE * np.eye(size + 1, size, k=-1)[:, :, None] * np.ones(REPLICATES * few)
        runs = [(self.target, start) for start in starts]
        base, *nudged = advance(self.trial, runs, steps=steps, **quiet)
        response = (np.array(nudged) - base).reshape(size, size, REPLICATES, few).mean(axis=-1)

        origin = np.zeros((size, REPLICATES * self.count))
        (ends,) = advance(self.trial, [(self.target, origin)], steps=steps, **self.given)
        noise = ends.reshape(size, REPLICATES, self.count)
        covariance = np.einsum("irn,jrn->rij", noise, noise) / self.count
        matrix, offset = response.T / _NUDGE, noise.mean(axis=-1).T[..., None]
        return leave_one_out(matrix), leave_one_out(covariance), leave_one_out(offset)

    def moments(self, run: Spring, lags: Lags, last_resort: bool) -> Moments:
        size = len(run.start)
        matrix, noise, offset = self.after(lags[1], size, last_resort)
        if lags[0]:
            early, early_noise, early_offset = self.after(lags[0], size, last_resort)
            matrix = matrix @ np.linalg.pinv(np.nan_to_num(early, posinf=0, neginf=0))
            noise, offset = noise - matrix @ early_noise @ matrix.mT, offset - matrix @ early_offset

        path, covariance = np.array(run.start)[:, None], run.first_covariance
        shift = 0 * offset
        for bit in reversed(f"{run.steps // (lags[1] - lags[0]):b}"):
            if bit == "1":
                path, shift = matrix @ path, matrix @ shift + offset
                covariance = matrix @ covariance @ matrix.mT + noise
            noise, offset = matrix @ noise @ matrix.mT + noise, matrix @ offset + offset
            matrix = matrix @ matrix
        return Moments(path[..., 0], covariance, shift[..., 0])


def _literally(trial: Trial, run: Spring, probe: _Probe, name: str) -> None:
    """Take every step of the run, with as many chains as the text has or more."""
    exact, chains = run.moments(trial.traits.scheme), 20_000 if run.inertial else 4_000
    spread = np.sqrt(np.diag(run.first_covariance))[:, None]

    def experiment(count: int) -> Iterator[Observation]:
        draws = trial.rng.standard_normal((len(spread), count))
        starts = np.array(run.start)[:, None] + spread * draws
        (ends,) = advance(trial, [(probe.target, starts)], steps=run.steps, **probe.given)
        for index, state in enumerate("qp"[: len(ends)]):
            scores = (ends[index] - exact.mean(index)) / exact.variance(index) ** 0.5
            key = f"{name}: standardised variance of {state}, every step taken"
            yield variance(key, scores, 1.0, 12 / chains**0.5, 30 * trial.rounding)

    trial.measure(experiment, budget=Budget(first=chains, most=16 * chains))
