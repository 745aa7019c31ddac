"""How far a recorded run is from a rule, step by step and without sampling error."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.denoising.fits import fit, rms
from samplerspec.measure.denoising.paths import Path
from samplerspec.theory.denoising import Level, Point, Step, ancestral_mean, heun, multistep

LAST_LEVEL = 0.05
"""The noise that a schedule may leave in."""

_NEGLIGIBLE = 0.1  # of the precision: after a step with more rounding, the replay starts afresh
_CHANCE = 7  # standard errors, which the noise left in a correct run does not reach
_FEWEST_FOR_SPREAD = 256  # numbers, from which their own spread is a safe measure of that


class Distance(NamedTuple):
    """From the rule after a step, counted from 0: beyond rounding, over the state's size."""

    step: int
    value: float


def replay(path: Path, step: Step, data_range: tuple[float, float] | None) -> Iterator[Distance]:
    """Run a deterministic rule from the first state, so that small errors add up as they do.

    The rules do not say what clipping does, so a chain is dropped once it predicts data outside
    `data_range`, as those of second order do over long steps.
    """
    low, high = data_range or (-np.inf, np.inf)
    kept = np.ones(len(path.z), bool)

    def denoise(x: Array, level: Level) -> Point:
        point = path.denoise(x, level)
        kept[np.any((point.clean < low) | (point.clean > high), axis=1)] = False
        return point

    before, shown = None, path.visits[0][0]
    now = denoise(shown, path.levels[0])
    usual_visits = min(map(len, path.visits))
    for index, then in enumerate(path.levels[1:]):
        # A level that is repeated may rightly wipe a multistep rule's memory.
        memories = [before, None] if len(path.visits[index]) > usual_visits else [before]
        guesses = [step(denoise, memory, now, then) for memory in memories]
        if not kept.any():
            return
        # Heun's rule shows the model its first guess at a level, and then the state.
        states = path.visits[index + 1][-1:] if step is heun else path.visits[index + 1]
        pairs = list(product(guesses, states))
        gaps = [abs(guess - state)[kept].max() for guess, state in pairs]
        guess, shown = pairs[np.argmin(gaps)]
        rounding = path.rounding(index, corrected=step is heun)
        if step is multistep and before and now.level.alpha:  # it reuses a rounded prediction
            rounding += path.rounding(index - 1) * then.alpha / now.level.alpha
        yield _distance(path, index, min(gaps) - rounding)
        blurred = rounding > _NEGLIGIBLE * path.precision * path.size(index)
        before, now = now, denoise(shown if blurred else guess, then)

    last = denoise(shown, path.levels[-1])
    if kept.any():
        last = Point(last.x[kept], last.level, last.clean[kept])
        yield _last_distance(path, _from_an_ending(last, path.end[kept]))


def residuals(path: Path) -> Array:
    """For each step but the last, the state less the ancestral rule's mean."""
    found = [
        path.visits[index + 1][0] - ancestral_mean(path.points[index], then)
        for index, then in enumerate(path.levels[1:])
    ]
    return np.reshape(found, (-1, *path.z.shape))


def replay_pair(one: Path, other: Path) -> Iterator[Distance]:
    """The ancestral rule's mean, from two runs whose noise is the same and so cancels."""
    for index, difference in enumerate(residuals(one) - residuals(other)):
        rounding = one.rounding(index) + other.rounding(index)
        yield _distance(one, index, abs(difference).max() - rounding)
    last, twin = one.points[-1], other.points[-1]
    step = fit(one.end - other.end, last.clean - twin.clean, last.epsilon - twin.epsilon)
    yield _last_distance(one, step.miss)
    # On Gaussian data the two differences are parallel, so their weights mean nothing.
    if len(one.model.means) > 1 and one.z.size >= _FEWEST_FOR_SPREAD and _ends_in_noise(one):
        yield _last_distance(one, _from_its_last_level(last, one.end, *step.weights))


def _from_its_last_level(last: Point, end: Array, alpha: float, carried: float) -> float:
    """The noise that is left tells the last level, and so how far alpha may be from 1."""
    fresh = end - alpha * last.clean - carried * last.epsilon
    sigma = np.hypot(carried, fresh.std()) * (1 + _CHANCE / np.sqrt(2 * fresh.size))
    scaled = abs(alpha - np.clip(alpha, 1 - sigma, 1)) * rms(last.clean)
    shifted = abs(fresh.mean()) - _CHANCE * fresh.std() / np.sqrt(fresh.size)
    return float(max(scaled, shifted))


def _ends_in_noise(path: Path) -> bool:
    last = path.points[-1]
    return _last_distance(path, fit(path.end, last.clean, last.epsilon).miss).value > path.precision


def noisy_ending(path: Path) -> Distance:
    """The last step of the ancestral rule, which adds noise unless it ends at level 0."""
    last = path.points[-1]
    if not _ends_in_noise(path):
        return _last_distance(path, _from_an_ending(last, path.end))
    level = min(LAST_LEVEL, last.level.noise)
    alpha = np.clip(fit(path.end, last.clean).weights[0], 1 - level, 1)
    allowed = level * (1 + _CHANCE / np.sqrt(2 * path.z.size))
    return _last_distance(path, rms(path.end - alpha * last.clean) - allowed)


def _from_an_ending(last: Point, end: Array) -> float:
    """The distance from an Euler step to the allowed last level that fits best.

    That level is never shown to the model. Schedules put its alpha between 1 − sigma and 1.
    """
    highest = min(LAST_LEVEL, last.level.noise)
    sigma = np.clip(fit(end, last.clean, last.epsilon).weights[1], 0, highest)
    signal = end - sigma * last.epsilon
    alpha = np.clip(fit(signal, last.clean).weights[0], 1 - sigma, 1)
    return float(abs(signal - alpha * last.clean).max())


def _last_distance(path: Path, gap: float) -> Distance:
    index = len(path.levels) - 1
    return _distance(path, index, gap - path.rounding(index))


def _distance(path: Path, index: int, gap: float) -> Distance:
    return Distance(index, max(gap, 0.0) / path.size(index))
