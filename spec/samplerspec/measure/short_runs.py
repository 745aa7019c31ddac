"""Measure a Langevin sampler from many runs of a few steps, in place of a few long ones.

Paired runs show the force, and the growth of the spread between two lags shows the noise.
Independent replicates give the error.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from math import ceil

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.contract.sampler import Sampler
from samplerspec.errors import NotApplicable
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation
from samplerspec.measure import paired, pilots
from samplerspec.measure.packing import run_packed
from samplerspec.targets.product import flat, gaussian

Lags = tuple[int, int]
"""Two numbers of steps, between which a run is read."""

REPLICATES = 16  # in a batch
_USUAL, _MOST = 64, 1024  # replicates that a verdict takes
_BATCHED_WORK = 3200  # numbers that a batched adapter steps, for each chain-step of a slow one
_DEEP_WORK = 25  # times as much, for the deep profile's five times tighter tolerance
_DECISIVE = 1.5  # a replicate's standard error over the margin that the usual number decide
_MOSTLY = 0.7  # a force that moves some chains, but fewer than this share, acts by jumps


def noise_cancels(trial: Trial) -> bool:
    """Whether paired runs share their noise. If not, the force is read in the cold.

    Raises `NotApplicable` where the force can be read in neither way.
    """
    replays = pilots.replays(trial.sampler)
    if not replays and not trial.takes("kT"):
        raise NotApplicable("the adapter neither repeats a seed's noise nor takes kT")
    overdamped = len(trial.sampler.kind.states) == 1
    if replays and overdamped and not trial.traits.scheme and _acts_by_jumps(trial.sampler):
        raise NotApplicable("the force acts by rare jumps, which short runs cannot resolve")
    return replays


@lru_cache(maxsize=8)
def _acts_by_jumps(sampler: Sampler) -> bool:
    """Barker's scheme feels a force only as a rare flip of its noise, which pairs cannot read."""
    trial, dim = pilots.pilot(sampler, "jumps")
    step = partial(run_packed, trial, steps=1, step_size=0.02)
    forced, free = partial(step, gaussian(dim)), partial(step, flat(dim))
    push = paired.push(forced, free, np.full((1, 96), 3.0), trial.seed(96))
    return bool(0 < np.mean(push != 0) < _MOSTLY)


def lags_to_try(trial: Trial) -> list[Lags]:
    """Cheapest first. Noise with memory looks wrong at once, and right between later lags."""
    if warmup := trial.traits.warmup:
        return [(warmup, 4 * warmup)]
    return [(0, 2)] if trial.traits.scheme else [(0, 2), (1, 5), (4, 24)]


def effort(trial: Trial, precision: float, work: float, dim: int, least: int) -> tuple[int, float]:
    """How many numbers make one replicate, and to what share they decide a variance.

    They are enough for `precision`, or what about `work` chain-steps of a slow adapter buy, but
    no fewer than `least`. Raises `NotApplicable` if that would cost four times the work.
    """
    wanted = ceil(2 / (_DECISIVE * precision) ** 2)
    steps = _USUAL * sum(lags_to_try(trial)[0])
    if trial.profile == "deep":
        work *= _DEEP_WORK
    bought = int(work * (dim if trial.slow else _BATCHED_WORK) / steps)
    if 4 * bought < least:
        raise NotApplicable(
            f"it would take {steps * least // dim:,} chain-steps or more; "
            "a batched adapter with a short warm-up, or more dimensions a call, would run it"
        )
    count = max(min(wanted, bought), least)
    return count, (2 / count) ** 0.5 / _DECISIVE


def decide(
    trial: Trial, spans: Sequence[Lags], batch: Callable[[Lags], Iterable[Observation]]
) -> None:
    """Pass at the first lags that allow it. Only the last may fail the sampler."""

    def stream(lags: Lags) -> Stream:
        yield [*batch(lags), *batch(lags)]
        for _ in range(_MOST // REPLICATES - 2):
            yield batch(lags)

    if not any(trial.shortcut(stream(lags)) for lags in spans[:-1]):
        trial.settle([stream(spans[-1])])
