"""Claims about overdamped motion across a one-dimensional landscape.

Rare crossings and slow equilibria follow from a sampler's own drift and diffusion, and so need not
be waited for.
"""

from collections.abc import Callable, Mapping

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.profiles import PROFILES
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen
from samplerspec.claims.fairness import heating, require_independent_chains
from samplerspec.evidence.observations import mean
from samplerspec.measure.jackknife import jackknife, leave_one_out
from samplerspec.measure.landscape import BRIEF, STARTS, Landscape, motions, small_step
from samplerspec.measure.short_runs import Lags, decide, effort, lags_to_try
from samplerspec.theory.landscape import Motion

Read = Callable[[Motion], Mapping[str, float]]

_HEADLINE_EFFORT, _EFFORT = (4000, 4000), (500, STARTS)  # the `work` and `least` of `effort`
_GRID_ERROR = 5e-4  # of the trapezoid rule on the starts, as a share of kT
_FAR_OFF = 4  # the factor in kT beyond which a barrier's exponential is no longer worth reading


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
    precision *= min(trial.tolerance / PROFILES["default"], 1 if headline else 2)
    work, least = _HEADLINE_EFFORT if headline else _EFFORT
    count, precision = effort(trial, precision, work, dim, least)
    own_step = step_size if trial.traits.scheme and not trial.traits.warmup else None
    expected, true = read(landscape.motion()), landscape.motion(STARTS)
    name, weights = next(iter(expected)), true.equilibrium().mass * true.drift
    seen: dict[Lags, list[Motion]] = {}

    def batch(lags: Lags) -> Seen:
        step = own_step or small_step(trial, landscape, lags, dim)
        replicates = motions(trial, landscape, dim, count, step, lags)
        seen.setdefault(lags, []).extend(replicates)
        brief = max(step * sum(lags) * landscape.rate, BRIEF)
        slack = _GRID_ERROR + (0 if own_step else brief ** min(trial.traits.order or 1, 1))
        slack += heating(trial, step, **landscape.bath)

        # These two name the fault, and hold where a reading would overflow.
        diffusions = [motion.diffusion / true.diffusion for motion in replicates]
        drifts = [weights @ motion.drift / (weights @ true.drift) for motion in replicates]
        basics = {"diffusion, relative to kT/ζ": diffusions, "drift, relative to −∇U/ζ": drifts}
        for what, ratios in basics.items():
            key, tolerance = f"{name}: {what}", 3 * slack + precision
            yield mean(key, ratios, 1.0, tolerance, 3 * slack).optional()

        readings = _jackknifed(read, replicates, true)
        for key, value in expected.items():
            allowance, margin = gain * abs(value) * np.array([slack, precision])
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
