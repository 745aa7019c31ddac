"""Survey an overdamped sampler's own drift and diffusion across a one-dimensional landscape.

Rare crossings and slow equilibria follow from those two, and so need not be waited for.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims import short_runs
from samplerspec.claims.randomness import heating, require_independent_chains
from samplerspec.claims.short_runs import (
    REPLICATES,
    Effort,
    Lags,
    advance,
    jackknife,
    leave_one_out,
)
from samplerspec.evidence.observations import Observation, mean, share
from samplerspec.targets.product import Product, flat
from samplerspec.targets.shapes import Shape
from samplerspec.theory.grid import Density, cells
from samplerspec.theory.landscape import Motion

Read = Callable[[Motion], Mapping[str, float]]

SHARE_PER_KT = 0.5
"""The most that a probability can change for each relative change in kT.

It is the covariance of an event with U/kT, whose standard deviations are at most ½ and about 1.
"""

_STARTS = 512
_BRIEF = 0.002  # the surveyed time × the fastest rate, over which a drift is as good as constant
_GRID_ERROR = 5e-4  # of the trapezoid rule on the starts, as a share of kT
_FAR_OFF = 4  # the factor in kT beyond which a barrier's exponential is no longer worth reading


@dataclass(frozen=True)
class Landscape:
    """A shape between −reach and reach, and the bath in which chains move on it."""

    shape: Shape
    reach: float
    kT: float = 1.0
    friction: float = 1.0

    def motion(self, points: int = 4096) -> Motion:
        x = cells(-self.reach, self.reach, 2 * self.reach / (points - 0.5))
        return Motion(x, -self.shape.slope(np, x) / self.friction, self.kT / self.friction)

    @cached_property
    def rate(self) -> float:
        """The fastest rate on it: of a change in the drift, or of the drift outrunning the noise.

        The second is the rate at which a force that is noisy in proportion to its size heats.
        """
        motion = self.motion(_STARTS)
        bending = np.abs(np.gradient(motion.drift, motion.x)).max()
        return float(max(bending, np.mean(motion.drift**2) / motion.diffusion))

    @property
    def bath(self) -> dict[str, float]:
        return {"kT": self.kT, "friction": self.friction}

    def target(self, dim: int) -> Product:
        return Product(type(self.shape).__name__, self.shape, dim)


def boltzmann_law(well: Shape, kT: float) -> Density:
    return Density.of(lambda x: np.exp(-well.energy(np, x) / kT), cells(-4, 4, 0.005))


def survey(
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
    least = 4000 if headline else _STARTS
    effort = Effort.within(trial, precision, 4000 if headline else 500, dim, least)
    own_step = step_size if trial.traits.scheme and not trial.traits.warmup else None
    replays = short_runs.replays(trial, dim, step_size=1e-3, **landscape.bath)
    expected, true = read(landscape.motion()), landscape.motion(_STARTS)
    name, weights = next(iter(expected)), true.equilibrium().mass * true.drift
    seen: dict[Lags, list[Motion]] = {}

    def batch(lags: Lags) -> Iterator[Observation]:
        step = own_step or _small_step(trial, landscape, lags, dim)
        motions = _motions(trial, landscape, dim, effort.count, step, lags, replays)
        seen.setdefault(lags, []).extend(motions)
        brief = max(step * sum(lags) * landscape.rate, _BRIEF)
        slack = _GRID_ERROR + (0 if own_step else brief ** min(trial.traits.order or 1, 1))
        slack += heating(trial, step, **landscape.bath)

        # These two name the fault, and hold where a reading would overflow.
        basics = {
            "diffusion, relative to kT/ζ": [m.diffusion / true.diffusion for m in motions],
            "drift, relative to −∇U/ζ": [
                weights @ m.drift / (weights @ true.drift) for m in motions
            ],
        }
        for what, ratios in basics.items():
            key, tolerance = f"{name}: {what}", 3 * slack + effort.precision
            yield mean(key, ratios, 1.0, tolerance, 3 * slack).optional()

        readings = _jackknifed(read, motions, true)
        for key, value in expected.items():
            allowance, margin = gain * abs(value) * np.array([slack, effort.precision])
            observation = mean(key, readings.get(key, []), value, allowance + margin, allowance)
            yield observation.bounding() if thermal else observation

    short_runs.decide(trial, [(0, 1)] if own_step else short_runs.lags_to_try(trial), batch)
    last = seen[max(seen)]
    drift = np.mean([motion.drift for motion in last], axis=0)
    return Motion(true.x, drift, float(np.mean([motion.diffusion for motion in last])))


def _jackknifed(read: Read, motions: list[Motion], true: Motion) -> dict[str, Array]:
    """Each reading's values, or none where the diffusion is so far off that one could overflow."""
    drifts = leave_one_out(np.array([motion.drift for motion in motions]))
    diffusions = leave_one_out(np.array([motion.diffusion for motion in motions]))
    if not np.all(np.abs(np.log(diffusions / true.diffusion)) < np.log(_FAR_OFF)):
        return {}
    readings = [read(Motion(true.x, *pair)) for pair in zip(drifts, diffusions, strict=True)]
    return {key: jackknife([reading[key] for reading in readings]) for key in readings[0]}


def _small_step(trial: Trial, landscape: Landscape, lags: Lags, dim: int) -> float:
    step = _BRIEF / landscape.rate / sum(lags)
    if trial.traits.dtype == "float32":
        return max(step, 1e-5 * landscape.friction)  # a smaller move is lost in rounding
    return float(step / dim**0.5)  # a force tamed by its norm errs as √dim


def _motions(
    trial: Trial, landscape: Landscape, dim: int, count: int, step: float, lags: Lags, replays: bool
) -> list[Motion]:
    """One batch of replicates, each from the change between the two lags."""
    x, target = landscape.motion(_STARTS).x, landscape.target(dim)
    given = landscape.bath | {"step_size": step}
    time = (lags[1] - lags[0]) * step
    # Cold enough to hide the noise, and yet so warm that a Metropolis test still accepts.
    cold = landscape.kT * (1e-12 if trial.traits.scheme else 0.1 * time / landscape.friction)
    quiet = given if replays else given | {"kT": cold}
    copies = 1 if replays or trial.traits.scheme else -(-count // _STARTS)
    places = np.linspace(0, _STARTS, count, endpoint=False).astype(int)

    def shift_and_spread(steps: int) -> tuple[Array, Array]:
        starts = np.tile(x, (1, REPLICATES * copies))
        pushed, free = advance(trial, [(target, starts), (flat(dim), starts)], steps=steps, **quiet)
        shift = (pushed - free).reshape(REPLICATES, copies, _STARTS).mean(axis=1)
        starts = np.tile(x[places], (1, REPLICATES))
        (ends,) = advance(trial, [(target, starts)], steps=steps, **given)
        noise = (ends - starts).reshape(REPLICATES, count) - shift[:, places]
        return shift, (noise**2).mean(axis=1)

    early = shift_and_spread(lags[0]) if lags[0] else (0.0, 0.0)
    shift, spread = shift_and_spread(lags[1])
    changes = zip((shift - early[0]) / time, (spread - early[1]) / (2 * time), strict=True)
    return [Motion(x, drift, float(diffusion)) for drift, diffusion in changes]


def transition_matrix(
    trial: Trial, landscape: Landscape, x: Array, steps: int, step_size: float
) -> Array:
    """Count where runs from each point of a grid end. It assumes noise without memory."""
    rows = np.arange(2**15) % len(x)
    runs = [(landscape.target(trial.dim(1)), x[None, rows])]
    ((ends,),) = advance(trial, runs, steps=steps, step_size=step_size, **landscape.bath)
    place = np.clip((ends - x[0]) / (x[1] - x[0]), 0.5, len(x) - 1.501)
    nearest = np.maximum(np.nan_to_num(np.rint(place)), 1).astype(int)
    # Sharing an end among three points keeps its mean and its square, and so adds no heat.
    off = place - nearest
    shares = {-1: off * (off - 1) / 2, 0: 1 - off**2, 1: off * (off + 1) / 2}
    entry = rows * len(x) + nearest
    counts = sum(np.bincount(entry + side, part, len(x) ** 2) for side, part in shares.items())
    return np.asarray(np.reshape(counts, (len(x), -1)) / np.bincount(rows)[:, None])


def long_run_dim(trial: Trial) -> int | None:
    """The dimension in which to take every step of a long run, if the adapter can afford one."""
    dim = trial.dim(1024 if trial.slow else 1)
    return None if trial.slow and (dim < 512 or not trial.traits.scheme) else dim


def shares_below(
    key: str, ends: Array, law: Density, cuts: Sequence[float], allowance: float
) -> Iterator[Observation]:
    """A histogram of independent chains against a density, as the shares below some cuts."""
    for cut in cuts:
        events = np.where(np.isfinite(ends), ends < cut, np.nan)
        yield share(f"{key} below {cut:g}", events, law.below(cut), allowance + 0.035, allowance)


def run_from_uniform(
    trial: Trial, landscape: Landscape, dim: int, span: float, chains: int, **given: float
) -> Array:
    """Where chains end that start anywhere between −span and span."""
    starts = trial.rng.uniform(-span, span, (1, chains))
    (ends,) = advance(trial, [(landscape.target(dim), starts)], **given, **landscape.bath)
    return ends.ravel()
