"""Whether a Markov kernel gets anywhere."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, share
from samplerspec.laws.parts.tuning import Setting, lengthen, rank
from samplerspec.targets.target import Target

MOST_STEPS = 600


def per_group(trial: Trial, values: Array) -> Array:
    """Only groups are independent."""
    return np.asarray(values.reshape(-1, trial.group).mean(axis=1))


def _changes(before: Array, after: Array, direction: Array) -> dict[str, Array]:
    """Which chains changed a size by 0.3 of its spread. Sizes, since x → −x changes none."""
    dim = before.shape[1]
    sizes = [
        {
            "energy": np.sqrt(2 * np.sum(z * z, axis=1)),
            "slowest direction": abs(z @ direction),
            **{f"coordinate {i}": abs(z[:, i]) for i in range(dim)},
        }
        for z in (before, after)
    ]
    return {name: ~(abs(sizes[1][name] - sizes[0][name]) < 0.3) for name in sizes[0]}


def expect_mixing(trial: Trial, target: Target) -> None:
    chains = -(-max(4 * target.dim, 32 if trial.slow else 256) // trial.group) * trial.group
    directions: dict[Setting, Array] = {}

    def least_change(setting: Setting) -> float:
        before, after = setting.scores(trial, chains)
        moves = np.nan_to_num(after - before, posinf=0, neginf=0)
        directions[setting] = np.linalg.eigh(moves.T @ moves)[1][:, 0]
        return min(float(np.mean(c)) for c in _changes(before, after, directions[setting]).values())

    # The fastest step size may resonate, so the next few get their chance too.
    tried = []
    for _, candidate in rank(trial, target)[:3]:
        tried.append(
            lengthen(trial, replace(candidate, steps=trial.steps(5)), least_change, 0.3, MOST_STEPS)
        )
        if tried[-1][0] >= 0.3:
            break
    _, setting = max(tried, key=lambda pair: pair[0])

    def experiment(chains: int) -> Iterator[Observation]:
        for name, changed in _changes(*setting.scores(trial, chains), directions[setting]).items():
            key = f"the share of chains whose {name} changed {setting}"
            yield share(key, per_group(trial, changed), 0.15, 0.13).one_sided("at least")

    trial.measure(experiment, target.dim, first=64 * trial.group, budget=8192 * trial.group)
