"""An overdamped sampler's own drift and diffusion across a one-dimensional landscape."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure import paired
from samplerspec.measure.packing import run_packed
from samplerspec.measure.short_runs import REPLICATES, Lags, noise_cancels
from samplerspec.targets.product import Product, flat
from samplerspec.targets.shapes import Shape
from samplerspec.theory.grid import cells
from samplerspec.theory.landscape import Motion

STARTS = 512  # the points at which the drift is read
BRIEF = 0.002  # a time × the fastest rate, over which a drift is as good as constant
_LEAST_FLOAT32_STEP = 1e-5  # a smaller move is lost in rounding


@dataclass(frozen=True)
class Landscape:
    """A shape between −reach and reach, and the bath in which chains move on it."""

    shape: Shape
    reach: float
    kT: float = 1.0
    friction: float = 1.0

    def motion(self, points: int = 4096) -> Motion:
        """The true drift and diffusion, on a grid of that many points."""
        x = cells(-self.reach, self.reach, 2 * self.reach / (points - 0.5))
        return Motion(x, -self.shape.slope(np, x) / self.friction, self.kT / self.friction)

    @cached_property
    def rate(self) -> float:
        """The fastest rate on it: of a change in the drift, or of the drift outrunning the noise.

        The second is the rate at which a force that is noisy in proportion to its size heats.
        """
        motion = self.motion(STARTS)
        bending = np.abs(np.gradient(motion.drift, motion.x)).max()
        return float(max(bending, np.mean(motion.drift**2) / motion.diffusion))

    @property
    def bath(self) -> dict[str, Any]:
        """The parameters that an adapter is given."""
        return {"kT": self.kT, "friction": self.friction}

    def advance(self, trial: Trial, dim: int, steps: int, step_size: float) -> partial[Array]:
        """`run_packed` on it, for states of shape (1, numbers) in chains of `dim`."""
        target = Product(type(self.shape).__name__, self.shape, dim)
        return partial(run_packed, trial, target, steps=steps, step_size=step_size, **self.bath)


def small_step(trial: Trial, landscape: Landscape, lags: Lags, dim: int) -> float:
    """A step so small that the drift stays as it is over both lags."""
    step = BRIEF / landscape.rate / sum(lags)
    if trial.traits.dtype == "float32":
        return max(step, _LEAST_FLOAT32_STEP * landscape.friction)
    return float(step / dim**0.5)  # a force tamed by its norm errs as √dim


def motions(
    trial: Trial, landscape: Landscape, dim: int, count: int, step: float, lags: Lags
) -> list[Motion]:
    """A batch of replicates of `count` numbers, each from the change between the two lags."""
    x, time = landscape.motion(STARTS).x, (lags[1] - lags[0]) * step
    quiet, copies = landscape, 1
    if not noise_cancels(trial):
        # Cold enough to hide the noise, and yet so warm that a Metropolis test still accepts.
        colder = 1e-12 if trial.traits.scheme else 0.1 * time / landscape.friction
        quiet = replace(landscape, kT=colder * landscape.kT)
        copies = 1 if trial.traits.scheme else ceil(count / STARTS)
    places = np.linspace(0, STARTS, count, endpoint=False).astype(int)

    def shift_and_spread(steps: int) -> tuple[Array, Array]:
        starts = np.tile(x, (1, REPLICATES * copies))
        forced = quiet.advance(trial, dim, steps, step)
        free = partial(run_packed, trial, flat(dim), **forced.keywords)
        push = paired.push(forced, free, starts, trial.seed(starts.size))
        shift = push.reshape(REPLICATES, copies, STARTS).mean(axis=1)
        starts = np.tile(x[places], (1, REPLICATES))
        ends = landscape.advance(trial, dim, steps, step)(starts)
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
    (ends,) = landscape.advance(trial, trial.dim(1), steps, step_size)(x[None, rows])
    place = np.clip((ends - x[0]) / (x[1] - x[0]), 0.5, len(x) - 1.501)
    nearest = np.maximum(np.nan_to_num(np.rint(place)), 1).astype(int)
    # Sharing an end among three points keeps its mean and its square, and so adds no heat.
    off = place - nearest
    shares = {-1: off * (off - 1) / 2, 0: 1 - off**2, 1: off * (off + 1) / 2}
    entry = rows * len(x) + nearest
    counts = sum(np.bincount(entry + side, part, len(x) ** 2) for side, part in shares.items())
    return np.asarray(np.reshape(counts, (len(x), -1)) / np.bincount(rows)[:, None])
