"""Causes that a diffusion sampler's recorded steps bear out: each must explain all of them."""

from itertools import pairwise

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure.denoising import noise
from samplerspec.measure.denoising.fits import fit, rms
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.recognition import RULES
from samplerspec.measure.denoising.replay import LAST_LEVEL, replay, residuals
from samplerspec.measure.denoising.rules import Replay, inside, mean_distances, probe
from samplerspec.measure.denoising.single_point import point_model
from samplerspec.targets.models import Model, two_modes, wide
from samplerspec.theory.denoising import (
    ANCESTRAL,
    CLEAN,
    RULE_OF,
    STEPS,
    Level,
    ancestral_sd,
    euler,
)

_COUNTS = (30, 23, 17)  # these divide no usual grid, so a rounded stride shows
_FEWEST_LEVELS = 5  # with fewer, too many stories fit
_FIT = 1e-5  # of the state's size: a story that explains a step leaves float32 rounding only
_ON_CURVE = 1e-4  # in alpha² + sigma², for levels worked out from many such steps
_TIED = 3  # states that are equal at an extreme, which only a bound makes them
_DISTINCT = 0.9  # the share of the others that differ, even in float32
_ALONG = 20  # times further along the curve of levels than off it
_REUSED = 0.7  # the agreement of noise with itself is 0.8
_CLEARLY = 1.2  # times the allowed last level, which no sampling error explains
_CHANCE = 5  # standard errors


def diagnose_steps(trial: Trial) -> str | None:
    """The cause of a departure from the declared rule, or from any rule if none is declared."""
    steps = next((n for n in _COUNTS if n <= trial.traits.max_steps), trial.traits.max_steps)
    model, seed = inside(trial, two_modes(trial.dim(64))), trial.seed(2**16)
    path = probe(trial, model, steps, seed)
    if not path.finite or len(path.levels) < _FEWEST_LEVELS:
        return None
    far = probe(trial, inside(trial, wide(model.dim)), steps)
    if _state_is_clipped(path) or _state_is_clipped(far):
        return "clips-state"
    declared = RULE_OF.get(trial.traits.scheme or "")
    followed = [rule for rule in RULES if _follows(trial, rule, model, steps)]
    if declared and followed:
        return None if declared in followed else "declared-scheme"
    for rule in [declared] if declared else RULES:
        found = _of_noise(trial, path, seed) if rule == ANCESTRAL else _of_steps(trial, path, rule)
        if found:
            return found
    return None


def _follows(trial: Trial, rule: str, model: Model, steps: int) -> bool:
    attempt = Replay(Trial(trial.sampler, "diagnosis", 0, trial.profile), rule)
    attempt.judge_run(model, steps, closely=True)
    return not attempt.trial.failed


def _state_is_clipped(path: Path) -> bool:
    """Whether some states tie at their extreme and nowhere else, at a level of mostly noise."""
    for level, (x, *_) in zip(path.levels, path.visits, strict=True):
        tied = max(np.sum(x == x.max()), np.sum(x == x.min()))
        between = x[(x.min() < x) & (x < x.max())]
        if level.snr < 1 and tied >= _TIED and len(np.unique(between)) > _DISTINCT * between.size:
            return True
    return False


def _of_steps(trial: Trial, path: Path, rule: str) -> str | None:
    distances = replay(path, STEPS[rule], trial.traits.data_range)
    first = next((index for index, value in distances if value > path.precision), None)
    if first is None:
        return None
    if first == len(path.levels) - 1:
        return "noise-left" if _leaves_noise(trial, path.steps) else None
    if rule == "ddim" and (_lands_elsewhere(path) or _told_otherwise(path)):
        return "level-mismatch"
    # Undeclared, another weight is another correct rule.
    if rule == "dpmpp-2m" and trial.traits.scheme and first > 0 and _only_the_weight(path):
        return "multistep-weight"
    return None


def _leaves_noise(trial: Trial, steps: int) -> bool:
    """On a single point, whatever varies in the output is noise."""
    path = noise.survey(trial, point_model(trial), steps)
    return bool(_CLEARLY * LAST_LEVEL < path.end.std() < _CLEARLY * path.levels[-1].noise)


def _weights(path: Path) -> list[list[float]] | None:
    """Of the predicted data and noise in each step, if nothing else enters."""
    found = []
    for index, state in enumerate([*(visit[0] for visit in path.visits[1:]), path.end]):
        now = path.points[index]
        step = fit(state, now.clean, now.epsilon)
        if step.miss > _FIT * path.size(index) + path.rounding(index):
            return None
        found.append(step.weights)
    return found


def _lands_elsewhere(path: Path) -> bool:
    """Whether every step is an exact one to some variance-preserving level, but not to the next."""
    weights = _weights(path)
    if weights is None:
        return False
    return _other_levels(np.array(weights), [*path.levels[1:], CLEAN])


def _other_levels(found: Array, told: list[Level]) -> bool:
    """Whether these pairs are variance-preserving levels, and clearly not the ones told."""
    off = abs(np.hypot(*found.T) - 1).max()
    along = abs(found - told).max()
    return bool(found.min() > -_ON_CURVE and off < min(_ON_CURVE, along / _ALONG))


def _told_otherwise(path: Path) -> bool:
    """Whether the steps are exact between variance-preserving levels that the model is not told.

    A step x′ = a·x + b·ε that ends at a known level gives the level that it began at.
    """
    weights = _weights(path)
    if weights is None or not path.levels[0].alpha:
        return False
    used: list[tuple[float, float]] = []
    alpha, sigma = CLEAN
    for (of_data, of_noise), told in zip(weights[::-1], path.levels[::-1], strict=True):
        a = of_data / told.alpha
        b = of_noise - a * told.sigma
        if a <= 0:
            return False
        alpha, sigma = alpha / a, (sigma - b) / a
        used.append((alpha, sigma))
    return _other_levels(np.array(used[::-1]), path.levels)


def _only_the_weight(path: Path) -> bool:
    """Whether each step differs from Euler's only by a multiple of the prediction's change."""
    for index in range(1, len(path.levels) - 1):
        before, now = path.points[index - 1], path.points[index]
        extra = path.visits[index + 1][0] - euler(path.denoise, before, now, path.after(index))
        miss = fit(extra, now.clean - before.clean).miss
        if miss > _FIT * path.size(index) + path.rounding(index):
            return False
    return True


def _of_noise(trial: Trial, path: Path, seed: int) -> str | None:
    """What is wrong with the noise, where the mean of every step is the ancestral rule's."""
    if any(then.snr < now.snr for now, then in pairwise(path.levels)):
        return None
    if all(rms(left) < path.precision * path.size(k) for k, left in enumerate(residuals(path))):
        return "no-noise"
    means = list(mean_distances(trial, path, seed))
    if not means or any(value > path.precision for _, value in means):
        return None
    path = noise.survey(trial, path.model, path.steps)
    seen = noise.views(path)
    draws = seen.get(noise.VARIANCE, {})
    if len(draws) < _FEWEST_LEVELS - 1:
        return None
    centre = np.mean(list(draws.values()))
    if not all(_centred(z) for z in draws.values()):
        return "noise-has-mean" if all(_centred(z - centre) for z in draws.values()) else None
    if all(z.mean() > _REUSED * rms(z) for z in seen[noise.ECHO].values()):
        return "shared-noise"
    return _of_variance(trial, path, draws)


def _centred(z: Array) -> bool:
    return noise.surprise(noise.MEAN, z / z.std()) < _CHANCE


def _of_variance(trial: Trial, path: Path, draws: dict[int, Array]) -> str | None:
    def explains(sds: Array) -> bool:
        scaled = np.array([z / sd for z, sd in zip(draws.values(), sds, strict=True)])
        parts = [scaled, *scaled, *scaled.T]  # all of it, each step and each coordinate
        return all(noise.surprise(noise.VARIANCE, z) < _CHANCE for z in parts)

    steps = [(path.levels[index], path.after(index)) for index in draws]
    right = np.ones(len(steps))
    if explains(right):
        return "noise-left" if _leaves_noise(trial, path.steps) else None
    if explains(right * rms(np.array(list(draws.values())))):
        return "noise-off-by-factor"
    sds = np.array([ancestral_sd(now, then) for now, then in steps])
    if explains(sds) or explains(sds / [then.alpha for _, then in steps]):
        return "variance-as-sd"
    if trial.traits.scheme and explains(np.array([now.sigma / then.sigma for now, then in steps])):
        return "forward-variance"
    return None
