"""Claims that take every step of a long run in a well, and count where its chains end."""

from collections.abc import Sequence

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen
from samplerspec.claims.fairness import heating
from samplerspec.claims.rerun import rerun
from samplerspec.evidence.observations import share
from samplerspec.measure.landscape import Landscape
from samplerspec.targets.shapes import Shape

Shares = dict[float, float]
"""The probability below each of some cuts."""

_SHARE_PER_KT = 0.5
"""The most that a probability can change for each relative change in kT.

It is the covariance of an event with U/kT, whose standard deviations are at most ½ and about 1.
"""

_SHARE_PER_STEP = 0.2  # the most that a first-order step shifts a share, over step × rate
_SHARE_MARGIN = 0.035  # on a histogram's shares, which one batch of 8,192 chains usually decides


def takes_plain_steps(trial: Trial) -> bool:
    """Whether each step has a known law, and millions of them are cheap."""
    return bool(trial.traits.scheme) and not (trial.slow or trial.traits.warmup)


def long_run_dim(trial: Trial) -> int | None:
    """The dimension in which to take every step of a long run, if the adapter can afford one."""
    dim = trial.dim(1024 if trial.slow else 1)
    return None if trial.slow and (dim < 512 or not trial.traits.scheme) else dim


def boltzmann_shares(well: Shape, kT: float) -> Shares:
    """The share of the Boltzmann law below each of five cuts through two wells at ±1."""
    return {cut: float(well.cdf(np.array(cut), kT)) for cut in (-1.3, -0.6, 0.0, 0.6, 1.3)}


def shares_below(key: str, ends: Array, exact: Shares, bias: float, heat: float) -> Seen:
    """A histogram of independent chains against the `exact` share below each of some cuts.

    A share may be off by the step's `bias`, and by what a relative rise in kT of `heat` explains.
    """
    allowance = bias + _SHARE_PER_KT * heat
    for cut, chance in exact.items():
        events = np.where(np.isfinite(ends), ends < cut, np.nan)
        yield share(f"{key} below {cut:g}", events, chance, allowance + _SHARE_MARGIN, allowance)


def judge_histogram(
    trial: Trial, well: Landscape, span: float, steps: int, step: float, exact: Shares
) -> None:
    """Run chains from anywhere between −span and span, and hold them to `shares_below`."""
    if (dim := long_run_dim(trial)) is None:
        return
    bias = _SHARE_PER_STEP * step * well.shape.curvature / well.friction
    heat = heating(trial, step, **well.bath)

    def experiment(chains: int) -> Seen:
        starts = trial.rng.uniform(-span, span, (1, chains))
        (ends,) = well.advance(trial, dim, steps, step)(starts)
        return shares_below(f"after {steps} steps, share", ends, exact, bias, heat)

    rerun(trial, experiment, 8192)


def snapshots(trial: Trial, well: Landscape, x: Array, step: float, waits: Sequence[int]) -> Array:
    """Where chains from `x` are after each of the `waits`, in steps, with every step taken."""
    seen = []
    for steps in waits:
        x = well.advance(trial, 1, steps, step)(x.reshape(1, -1), padded=False)[0]
        seen.append(x)
    return np.array(seen)
