"""Whether a Markov kernel gets anywhere."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, share
from samplerspec.measure.step_search import Setting, lengthen, rank
from samplerspec.targets.target import Target

MOST_STEPS = 600
PATIENCE = 8  # times as many, before a kernel is said to be frozen
APART = 0.3  # of a spread: the difference at which two chains have parted
PARTED, PROVED = 0.15, 0.02  # the share of pairs that must part, and the least that a pass leaves
_PILOT_CHAINS = ByCost(128, 16)
_INWARD = 0.8  # a start is drawn in by this factor, to lie well inside any support
_SLOW = "it mixes too slowly to tell, so let each of the adapter's steps take several of its own"


def expect_mixing(trial: Trial, target: Target) -> None:
    """Chains that start from one point must come apart."""
    if trial.failed:
        return
    groups = max(_PILOT_CHAINS.value(trial.cost) // trial.group, target.dim + 2)
    directions: dict[Setting, Array] = {}

    @cache
    def start_and_widths(target: Target) -> tuple[Array, Array]:
        draws = target.draw(trial.rng, 256 + trial.group)
        middle = draws.mean(axis=0)
        return middle + _INWARD * (draws[: trial.group] - middle), draws.std(axis=0)

    def spread(setting: Setting, pairs: int) -> Array:
        return setting.advance(trial, np.tile(start_and_widths(setting.target)[0], (2 * pairs, 1)))

    def parted(setting: Setting, ends: Array) -> Iterator[tuple[str, Array]]:
        """Sizes count, about the centre and the origin alike: a mirror image is no progress."""
        z, (_, widths) = setting.target.scores(ends), start_and_widths(setting.target)
        yield "energy", _differ(np.sqrt(2 * np.sum(z * z, axis=1)))
        yield "slowest direction", _differ(z @ directions[setting])
        for i, differs in enumerate((_differ(abs(z)) & _differ(abs(ends) / widths)).T):
            yield f"coordinate {i}", differs

    def least_parted(setting: Setting) -> float:
        ends = spread(setting, groups)
        gaps = np.subtract(*np.split(setting.target.scores(ends), 2))
        gaps = np.nan_to_num(gaps, posinf=0, neginf=0)
        directions[setting] = np.linalg.eigh(gaps.T @ gaps)[1][:, 0]
        return min(float(np.mean(differs)) for _, differs in parted(setting, ends))

    # The fastest step size may resonate, so the next few get their chance too.
    tried = []
    for _, candidate in rank(trial, target)[:3]:
        first = replace(candidate, steps=trial.steps(5))
        tried.append(lengthen(first, least_parted, 2 * PARTED, MOST_STEPS))
        if tried[-1][0] >= 2 * PARTED:
            break
    _, setting = max(tried, key=lambda pair: pair[0])

    def experiment(longer: Setting, pairs: int) -> Iterator[Observation]:
        for name, differs in parted(setting, spread(longer, pairs // trial.group)):
            key = f"the share of chains that come apart in {name} on the {target.name}"
            seen = share(key, trial.per_group(differs), PARTED, PARTED - PROVED)
            wording = f"{{key}} is {{measured}} {longer.after(trial)}, not {{expected}}"
            yield seen.one_sided("at least").saying(wording)

    # A kernel that is only slow gets further in a longer run, and a frozen one does not.
    runs = setting, replace(setting, steps=PATIENCE * setting.steps)
    trial.outlast(trial.each(experiment, runs, target.dim, Budget(64, 8192, groups=True)), _SLOW)


def _differ(values: Array) -> Array:
    """Whether each chain of the first half has parted from its partner in the second."""
    return np.asarray(~(abs(np.subtract(*np.split(values, 2))) < APART))
