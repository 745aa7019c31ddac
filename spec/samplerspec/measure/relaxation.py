"""Pilot runs that find steps for a dynamics, and how many of them it needs to forget its start.

A step size may be a time, a length or anything else, so only its effect is looked at. Nothing here
takes a target's coordinates to be independent.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, inf

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import equal
from samplerspec.targets.target import Target

MOST_STEPS = 4096  # in which the first run must forget
MEMORY = 0.35  # the correlation with the start that may be left anywhere in a run's second half
FORGOTTEN = 0.85  # what that leaves forgotten at its end, since 0.35² is 0.12
LOST = 8.0  # the score of a chain that has diverged, and the largest of any other
_PILOT_NUMBERS, _LEAST_CHAINS = ByCost(2048, 512), ByCost(256, 48)
_PROBE_STEPS = 4  # enough to move a dynamics that starts from rest
_REACH = 1.2  # widths of the stiffest direction that the probe may move; fresh draws are √2 apart
_WARMED_REACH = 0.9  # less, since the step that a longer probe finds is then scaled up
_GAIN = 1.1  # in that move, below which doubling the step no longer pays
_DOUBLINGS = 24  # in either direction from the first guess
_UNSTABLE_TRIES = 4  # halvings of a step at which chains run away
_RUNAWAY = 25.0  # a mean squared score
_LENGTH_LIKE = 3.4  # halving a length takes four times the steps, and halving a time twice
_LENGTH_LIKE_TWICE = 9.5  # and halving it again sixteen times, against four
_CHANCE = 2.5  # standard errors, by which the worst of many correlations is too high


@dataclass(frozen=True)
class Course:
    """A target, and the steps that a dynamics takes on it."""

    target: Target
    step_size: float
    steps: int

    @property
    def as_refusal(self) -> str:
        return f"a step of {self.step_size:.2g} on the {self.target.name}"

    def longer(self, factor: float) -> "Course":
        return replace(self, steps=ceil(factor * self.steps))

    def advance(self, trial: Trial, x: Array, **shared: int) -> Array:
        end: Array = trial.run(self.target, x, steps=self.steps, step_size=self.step_size, **shared)
        return end

    def scores(self, trial: Trial, chains: int) -> tuple[Array, Array]:
        """Normal scores of exact draws, and of where the dynamics takes them.

        A correct one may diverge at a large step, so that counts as a large error and no more.
        """
        start = self.target.draw(trial.rng, chains)
        end = self.advance(trial, start)
        lost = ~np.isfinite(end).all(axis=1, keepdims=True)
        after = np.where(lost, LOST, self.target.scores(np.where(lost, start, end)))
        return self.target.scores(start), np.nan_to_num(after, nan=LOST).clip(-LOST, LOST)


def most_steps(trial: Trial) -> int:
    """The longest first run. Its second half lies beyond the warm-up."""
    return MOST_STEPS + 3 * trial.traits.warmup


def pilot_chains(trial: Trial, dim: int) -> int:
    """Enough to tell a correlation of `MEMORY` from none."""
    return int(max(_PILOT_NUMBERS.value(trial.cost) // dim, _LEAST_CHAINS.value(trial.cost)))


def probe(trial: Trial, target: Target) -> Course:
    """A short run at the largest step that still resolves the target's stiffest direction.

    The search goes upwards, since a kernel that rejects moves little at a huge step too.
    """
    width, steps = target.curvature**-0.5, trial.steps(_PROBE_STEPS)
    start = target.draw(trial.rng, pilot_chains(trial, target.dim))
    seed = trial.seed(len(start))

    def move(step_size: float) -> float:
        run = Course(target, step_size, steps)
        with trial.may_refuse(run.as_refusal if step_size > guess else None):
            squares = np.mean((run.advance(trial, start, seed=seed) - start) ** 2, axis=1)
            return float(np.median(np.nan_to_num(squares, nan=inf, posinf=inf)) ** 0.5 / width)
        return inf

    reach = _REACH if steps == _PROBE_STEPS else _WARMED_REACH
    step_size = guess = min(width, width**2) / 64
    moved = move(step_size)
    for _ in range(_DOUBLINGS):
        if moved > reach:
            step_size /= 2
            moved = move(step_size)
        elif _GAIN * moved < (further := move(2 * step_size)) <= reach:
            step_size, moved = 2 * step_size, further
        else:
            break
    if moved == inf:
        trial.expect(equal(f"a move on the {target.name} at a step of {step_size:.2g}", inf, 0))
        raise Undecided("it diverges at every step size")
    return Course(target, step_size, steps)


def memory(before: Array, after: Array) -> float:
    """The largest correlation that is left with the start, in a coordinate, its size or the radius.

    A hidden velocity holds half of the energy, so sizes show only half of what is remembered of it.
    """
    noise = len(before) ** -0.5
    places, sizes = abs(_kept(before, after)), _kept(abs(before), abs(after))
    radius = _kept(*(np.linalg.norm(z, axis=1) for z in (before, after)))
    worst = max(places.max(), sizes.max()) - _CHANCE * noise
    energy = max(sizes.mean(), float(radius) - _CHANCE / 2 * noise)
    return float(max(places.mean(), worst, 2 * energy))


def _kept(before: Array, after: Array) -> Array:
    """The correlation of each column, but one that shrinks if chains collapse to a point."""
    covariance = np.mean((before - before.mean(axis=0)) * (after - after.mean(axis=0)), axis=0)
    spread = before.std(axis=0)
    return np.asarray(covariance / spread / np.maximum(spread, after.std(axis=0)))


def forgetting(trial: Trial, run: Course, most: int) -> tuple[Course | None, bool]:
    """The run, lengthened until its whole second half has forgotten, and whether chains ran away.

    Three lengths in a row must have, because an oscillation passes through zero.
    """
    streak = 0
    with trial.may_refuse(run.as_refusal):
        while run.steps <= most:
            before, after = run.scores(trial, pilot_chains(trial, run.target.dim))
            streak = streak + 1 if memory(before, after) < MEMORY else 0
            if streak == 3:
                return run, False
            if not streak and np.mean(after**2, axis=0).max() > _RUNAWAY:
                break
            run = run.longer(2**0.5)
    return None, run.steps <= most


def first_run(trial: Trial, short: Course) -> Course | None:
    """A run that forgets, at about the step of the probe `short`, if there is one."""
    # A warm-up made the probe's step small. This undoes that for a length, and partly for a time.
    step_size = short.step_size * (short.steps / _PROBE_STEPS) ** 0.5
    for halvings in range(_UNSTABLE_TRIES):
        start = replace(short, step_size=step_size / 2**halvings)
        run, ran_away = forgetting(trial, start, most_steps(trial))
        if not ran_away:
            return run
    return None


def refinements(trial: Trial, run: Course, most: int) -> Iterator[Course]:
    """The run, and then runs that forget at steps ever four times finer, within `most` steps.

    A step that acts as a length is only halved, since its square is the time.
    """

    def halved(run: Course) -> Course | None:
        """The search starts where the second half did, so that no length is kept by habit."""
        start = Course(run.target, run.step_size / 2, trial.steps(run.steps // 2))
        return forgetting(trial, start, most)[0]

    while True:
        yield run
        half = halved(run)
        if half is None:
            return
        if half.steps >= _LENGTH_LIKE * run.steps:
            run = half
            continue
        quarter = halved(half)
        if quarter is None:
            return
        run = half if quarter.steps >= _LENGTH_LIKE_TWICE * run.steps else quarter
