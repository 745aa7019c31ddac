"""Whether a Markov kernel gets anywhere."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, share
from samplerspec.measure.step_search import Setting, lengthen, rank
from samplerspec.targets.product import Product

MOST_STEPS = 600
_PATIENCE = 8  # times as many, before a kernel is said to be frozen
_SLOW = "it mixes too slowly to tell, so let each of the adapter's steps take several of its own"


def _differences(target: Product, ends: Array, direction: Array) -> dict[str, Array]:
    """For pairs of chains, whether each quantity differs by 0.3 of its spread.

    Sizes count, not signs, about the centre and about the origin alike: a mirror image is not
    progress.
    """
    z = target.scores(ends)
    sizes = {
        "energy": [np.sqrt(2 * np.sum(z * z, axis=1))],
        "slowest direction": [z @ direction],
        **{
            f"coordinate {i}": [abs(z[:, i]), abs(ends[:, i]) / target.scale]
            for i in range(target.dim)
        },
    }
    return {
        name: np.all([~(abs(np.subtract(*np.split(size, 2))) < 0.3) for size in views], axis=0)
        for name, views in sizes.items()
    }


def expect_mixing(trial: Trial, target: Product) -> None:
    """Chains that start from one point must come apart."""
    point = (
        target.shape.draw(trial.rng, (trial.group, target.dim), 1.0) * 0.8
    )  # well inside any support
    groups = max((16 if trial.slow else 128) // trial.group, target.dim + 2)
    directions: dict[Setting, Array] = {}

    def spread(setting: Setting, pairs: int) -> Array:
        return setting.advance(trial, np.tile(setting.target.place(point), (2 * pairs, 1)))

    def least_difference(setting: Setting) -> float:
        ends = spread(setting, groups)
        gaps = np.nan_to_num(
            np.subtract(*np.split(setting.target.scores(ends), 2)), posinf=0, neginf=0
        )
        directions[setting] = np.linalg.eigh(gaps.T @ gaps)[1][:, 0]
        return min(
            float(np.mean(d))
            for d in _differences(setting.target, ends, directions[setting]).values()
        )

    # The fastest step size may resonate, so the next few get their chance too.
    tried = []
    for _, candidate in rank(trial, target)[:3]:
        first = replace(candidate, steps=trial.steps(5))
        tried.append(lengthen(first, least_difference, 0.3, MOST_STEPS))
        if tried[-1][0] >= 0.3:
            break
    _, setting = max(tried, key=lambda pair: pair[0])

    def experiment(longer: Setting, pairs: int) -> Iterator[Observation]:
        ends = spread(longer, pairs // trial.group)
        for name, differs in _differences(setting.target, ends, directions[setting]).items():
            key = f"the share of chains that come apart in {name} on the {target.name}"
            seen = share(key, trial.per_group(differs), 0.15, 0.13).one_sided("at least")
            yield seen.saying(f"{{key}} is {{measured}} {longer.after(trial)}, not {{expected}}")

    # A kernel that is only slow gets further in a longer run, and a frozen one does not.
    runs = setting, replace(setting, steps=_PATIENCE * setting.steps)
    pairs, budget = 64 * trial.group, 8192 * trial.group
    trial.outlast(
        (
            trial.repeat(partial(experiment, r), target.dim, Budget(first=pairs, most=budget))
            for r in runs
        ),
        _SLOW,
    )
