"""Claims about overdamped motion across a one-dimensional landscape.

Rare crossings and slow equilibria follow from a sampler's own drift and diffusion, and so need not
be waited for.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen
from samplerspec.claims.fairness import heating, require_independent_chains
from samplerspec.evidence.observations import mean, share
from samplerspec.measure.landscape import BRIEF, STARTS, Landscape, motions, small_step
from samplerspec.measure.short_runs import (
    Effort,
    Lags,
    decide,
    jackknife,
    lags_to_try,
    leave_one_out,
)
from samplerspec.targets.shapes import Shape
from samplerspec.theory.landscape import Motion

Read = Callable[[Motion], Mapping[str, float]]

SHARE_PER_KT = 0.5
"""The most that a probability can change for each relative change in kT.

It is the covariance of an event with U/kT, whose standard deviations are at most ½ and about 1.
"""

_GRID_ERROR = 5e-4  # of the trapezoid rule on the starts, as a share of kT
_FAR_OFF = 4  # the factor in kT beyond which a barrier's exponential is no longer worth reading
_SHARE_PER_STEP = 0.2  # the most that a first-order step shifts a share, over step × rate
_SHARE_MARGIN = 0.035  # on a histogram's shares, which one batch of 8,192 chains usually decides

HISTOGRAM = Budget(first=8192, most=2**17)
"""The chains of a long run whose ends are counted."""


def judge_motion(
    trial: Trial,
    landscape: Landscape,
    read: Read,
    *,
    step_size: float | None = None,
    precision: float = 0.03,
    gain: float = 1.0,
    headline: bool = False,
    thermal: bool = False,
) -> Motion | None:
    """Hold what `read` makes of the sampler's motion to what it makes of the true one.

    A declared scheme takes one step of `step_size`. Otherwise the steps are so small that the
    answer is the continuum's. `precision` is the tolerance on kT under the default profile, and
    `gain` the most by which a reading magnifies an error in kT. A `thermal` reading is itself a
    temperature. Returns the mean motion seen.
    """
    if trial.failed:
        return None
    require_independent_chains(trial)
    dim = trial.dim(1024 if trial.slow else 1)
    precision *= min(trial.tolerance / 0.01, 1 if headline else 2)
    least = 4000 if headline else STARTS
    effort = Effort.within(trial, precision, 4000 if headline else 500, dim, least)
    own_step = step_size if trial.traits.scheme and not trial.traits.warmup else None
    expected, true = read(landscape.motion()), landscape.motion(STARTS)
    name, weights = next(iter(expected)), true.equilibrium().mass * true.drift
    seen: dict[Lags, list[Motion]] = {}

    def batch(lags: Lags) -> Seen:
        step = own_step or small_step(trial, landscape, lags, dim)
        replicates = motions(trial, landscape, dim, effort.count, step, lags)
        seen.setdefault(lags, []).extend(replicates)
        brief = max(step * sum(lags) * landscape.rate, BRIEF)
        slack = _GRID_ERROR + (0 if own_step else brief ** min(trial.traits.order or 1, 1))
        slack += heating(trial, step, **landscape.bath)

        # These two name the fault, and hold where a reading would overflow.
        diffusions = [motion.diffusion / true.diffusion for motion in replicates]
        drifts = [weights @ motion.drift / (weights @ true.drift) for motion in replicates]
        basics = {"diffusion, relative to kT/ζ": diffusions, "drift, relative to −∇U/ζ": drifts}
        for what, ratios in basics.items():
            key, tolerance = f"{name}: {what}", 3 * slack + effort.precision
            yield mean(key, ratios, 1.0, tolerance, 3 * slack).optional()

        readings = _jackknifed(read, replicates, true)
        for key, value in expected.items():
            allowance, margin = gain * abs(value) * np.array([slack, effort.precision])
            observation = mean(key, readings.get(key, []), value, allowance + margin, allowance)
            yield observation.bounding() if thermal else observation

    decide(trial, [(0, 1)] if own_step else lags_to_try(trial), batch)
    last = seen[max(seen)]
    drift = np.mean([motion.drift for motion in last], axis=0)
    return Motion(true.x, drift, float(np.mean([motion.diffusion for motion in last])))


def _jackknifed(read: Read, replicates: list[Motion], true: Motion) -> dict[str, Array]:
    """Each reading's values, or none where the diffusion is so far off that one could overflow."""
    drifts = leave_one_out(np.array([motion.drift for motion in replicates]))
    diffusions = leave_one_out(np.array([motion.diffusion for motion in replicates]))
    if not np.all(np.abs(np.log(diffusions / true.diffusion)) < np.log(_FAR_OFF)):
        return {}
    readings = [read(Motion(true.x, *pair)) for pair in zip(drifts, diffusions, strict=True)]
    return {key: jackknife([reading[key] for reading in readings]) for key in readings[0]}


def long_run_dim(trial: Trial) -> int | None:
    """The dimension in which to take every step of a long run, if the adapter can afford one."""
    dim = trial.dim(1024 if trial.slow else 1)
    return None if trial.slow and (dim < 512 or not trial.traits.scheme) else dim


def boltzmann_shares(well: Shape, kT: float) -> dict[float, float]:
    """The share of the Boltzmann law below each of five cuts through two wells at ±1."""
    return {cut: float(well.cdf(np.array(cut), kT)) for cut in (-1.3, -0.6, 0.0, 0.6, 1.3)}


def shares_below(key: str, ends: Array, exact: Mapping[float, float], allowance: float) -> Seen:
    """A histogram of independent chains against the `exact` share below each of some cuts."""
    for cut, chance in exact.items():
        events = np.where(np.isfinite(ends), ends < cut, np.nan)
        yield share(f"{key} below {cut:g}", events, chance, allowance + _SHARE_MARGIN, allowance)


def judge_histogram(
    trial: Trial,
    well: Landscape,
    span: float,
    steps: int,
    step: float,
    exact: Mapping[float, float],
) -> None:
    """Run chains from anywhere between −span and span, and hold them to `shares_below`."""
    if (dim := long_run_dim(trial)) is None:
        return
    allowance = _SHARE_PER_STEP * step * well.shape.curvature / well.friction
    allowance += SHARE_PER_KT * heating(trial, step, **well.bath)

    def experiment(chains: int) -> Seen:
        starts = trial.rng.uniform(-span, span, (1, chains))
        (ends,) = well.advance(trial, dim, steps, step)(starts)
        return shares_below(f"after {steps} steps, share", ends, exact, allowance)

    trial.measure(experiment, budget=HISTOGRAM)


def snapshots(trial: Trial, well: Landscape, x: Array, step: float, waits: Sequence[int]) -> Array:
    """Where chains from `x` are after each of the `waits`, in steps, with every step taken."""
    seen = []
    for steps in waits:
        x = well.advance(trial, 1, steps, step)(x.reshape(1, -1), padded=False)[0]
        seen.append(x)
    return np.array(seen)
