"""A Markov kernel on a user's target, at step sizes that suit its scale."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import percent
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import Observation, equal, mean, variance
from samplerspec.measure.invariance import many
from samplerspec.measure.step_search import Setting, lengthen, rank
from samplerspec.targets.density import Density

BOLDER, MEEKER = 2.5, 0.25
"""Factors on the best step size, since a fault may steer the search away from itself."""

_ENOUGH = 0.6  # the share of its start that a run should forget, in every coordinate
_LEAST = 0.1  # below which keeping a coordinate's law says nothing of where it would settle
_PILOT = 256  # chains, which put that share within about 0.1


def expect_own_law(trial: Trial, target: Density, margin: float, most_steps: int) -> None:
    """Exact draws must stay exact, in each coordinate and in what shows their dependence."""
    widths = float(target.curvature**-0.5), float(target.extent[1].max())
    speed, best = rank(trial, target, widths=widths)[0]
    if speed == 0:
        raise Undecided(f"it never moves on the {target.name}, at any step size that was tried")
    shares: dict[Setting, Array] = {}

    def least_forgotten(setting: Setting) -> float:
        before, after = setting.scores(trial, trial.whole_groups(_PILOT))
        shares[setting] = np.minimum(np.mean((after**2 - before**2) ** 2, axis=0) / 4, 1)
        return float(np.mean(np.sort(shares[setting])[: 1 + target.dim // 4]))

    short = replace(best, steps=max(best.steps, many(trial)))
    _, long = lengthen(short, least_forgotten, _ENOUGH, most_steps * (1 + 3 * (trial.group > 1)))
    features = target.features

    def experiment(setting: Setting, chains: int) -> Iterator[Observation]:
        end, where = setting.advance(trial, target.draw(trial.rng, chains)), setting.where(trial)
        if escaped := np.mean(~np.isfinite(target.energy(end))):
            yield equal(f"the share of chains outside {where}", escaped, 0)
        margins = features.allowance + margin, features.allowance
        gains = [1 / share if share > _LEAST else 0.0 for share in shares[long]]
        for i, (name, z) in enumerate(zip(features.names, features(end).T, strict=True)):
            gain = gains[i] if setting == long and i < target.dim else 0.0
            yield variance(f"the relative variance of {name} {where}", z, 1, *margins).bounding(
                gain
            )
            yield mean(f"the mean, in standard deviations, of {name} {where}", z, 0, *margins, sd=1)

    streams = [trial.repeat(partial(experiment, long), target.dim, Budget.deciding(margin))]
    for factor in (BOLDER, MEEKER) if trial.takes("step_size") else ():
        other = replace(short, step_size=factor * best.step_size)
        refusable = other.as_refusal if factor > 1 else None
        budget = Budget.deciding(margin)
        streams.append(trial.repeat(partial(experiment, other), target.dim, budget, refusable))
    trial.settle(streams)
    if (slowest := shares[long].min()) <= _LEAST and not trial.failed:
        trial.notes.append(
            f"on the {target.name}, coordinate {shares[long].argmin()} forgets only "
            f"{percent(slowest)} of its start {long.after(trial)}, "
            "so its law is kept but not bounded"
        )
