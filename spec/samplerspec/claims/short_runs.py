"""Measure a Langevin sampler from many runs of a few steps, in place of a few long ones.

Two runs with one seed share their noise, so their difference shows the force alone. The growth of
the spread between two lags shows the noise. Independent replicates give the error.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, reported
from samplerspec.targets.product import Product, flat, gaussian

Lags = tuple[int, int]

REPLICATES = 16  # in a batch
_USUAL, _MOST = 64, 1024  # replicates that a verdict takes
_BATCH = 2**13  # numbers in every call of a batched adapter, so that JAX compiles for one shape
_BATCHED_WORK = 3200  # numbers that a batched adapter steps, for each chain-step of a slow one


def advance(trial: Trial, runs: Sequence[tuple[Product, Array]], **given: Any) -> list[Array]:
    """Run separable targets from states of shape (1 or 2, numbers), all on the same seeds."""
    batch = _BATCH // 8 if trial.traits.warmup else _BATCH  # long calls can afford less padding
    return _in_batches(trial, runs, batch, given)


def advance_far(trial: Trial, target: Product, states: Array, **given: Any) -> Array:
    """One run as in `advance`, of so many steps that padding would cost more than a new shape."""
    return _in_batches(trial, [(target, states)], states.shape[1], given)[0]


def _in_batches(
    trial: Trial, runs: Sequence[tuple[Product, Array]], batch: int, given: dict[str, Any]
) -> list[Array]:
    if not given["steps"]:
        return [states for _, states in runs]
    dim, size = runs[0][0].dim, runs[0][1].shape[1]
    chains = ceil((size if trial.slow else batch) / dim)
    shape = ceil(size / (chains * dim)), chains, dim
    batches = [np.stack([np.resize(row, shape) for row in states], axis=1) for _, states in runs]
    for index in range(shape[0]):
        seed = trial.seed(chains)
        for (target, _), states in zip(runs, batches, strict=True):
            states[index] = trial.run(target, *states[index], seed=seed, **given)
    return [states.swapaxes(0, 1).reshape(len(states[0]), -1)[:, :size] for states in batches]


def replays(trial: Trial, dim: int, **given: Any) -> bool:
    """Whether a seed repeats its noise. If not, the force is read in the cold, which needs kT."""
    twice = [(flat(dim), np.zeros((len(trial.sampler.kind.states), 48)))] * 2
    first, second = advance(trial, twice, steps=2, **given)
    same = np.allclose(first, second, atol=0, equal_nan=True)
    if not same and not trial.takes("kT"):
        raise NotApplicable("the adapter neither repeats a seed's noise nor takes kT")
    if same and not trial.traits.scheme and len(trial.sampler.kind.states) == 1:
        _require_smooth_response(trial, dim)
    return same


def _require_smooth_response(trial: Trial, dim: int) -> None:
    """Barker's scheme feels a force only as a rare flip of its noise, which pairs cannot read."""
    start = np.full((1, 96), 3.0)
    pushed, free = advance(
        trial, [(gaussian(dim), start), (flat(dim), start)], steps=1, step_size=0.02
    )
    if 0 < np.mean(pushed != free) < 0.7:
        raise NotApplicable("the force acts by rare jumps, which short runs cannot resolve")


def lags_to_try(trial: Trial) -> list[Lags]:
    """Cheapest first. Noise with memory looks wrong at once, and right between later lags."""
    if warmup := trial.traits.warmup:
        return [(warmup, 4 * warmup)]
    return [(0, 2)] if trial.traits.scheme else [(0, 2), (1, 5), (4, 24)]


@dataclass(frozen=True)
class Effort:
    """How many numbers make one replicate, and so to what share a variance gets decided."""

    count: int

    @classmethod
    def within(cls, trial: Trial, precision: float, work: float, dim: int, least: int) -> "Effort":
        """Enough for `precision`, or what about `work` chain-steps of a slow adapter buy."""
        wanted = ceil(2 / (1.5 * precision) ** 2)
        steps = _USUAL * sum(lags_to_try(trial)[0])
        scale = (dim if trial.slow else _BATCHED_WORK) * (25 if trial.profile == "deep" else 1)
        bought = int(work * scale / steps)
        if 4 * bought < least:
            raise NotApplicable(
                f"it would take {steps * least // dim:,} chain-steps or more; "
                "a batched adapter with a short warm-up, or more dimensions a call, would run it"
            )
        return cls(max(min(wanted, bought), least))

    @property
    def precision(self) -> float:
        return float((2 / self.count) ** 0.5 / 1.5)


def decide(
    trial: Trial, ladder: Sequence[Lags], batch: Callable[[Lags], Iterable[Observation]]
) -> None:
    """Pass at the first lags that allow it. Only the last may fail the sampler."""

    def stream(lags: Lags) -> Stream:
        yield [*batch(lags), *batch(lags)]
        for _ in range(_MOST // REPLICATES - 2):
            yield batch(lags)

    if not any(trial.shortcut(stream(lags)) for lags in ladder[:-1]):
        trial.settle([stream(ladder[-1])])


def leave_one_out(replicates: Array) -> Array:
    """The mean of all replicates along the first axis, and then the mean without each in turn."""
    total, count = replicates.sum(axis=0), len(replicates)
    return np.concatenate([total[None] / count, (total - replicates) / (count - 1)])


def jackknife(readings: ArrayLike) -> Array:
    """From readings of `leave_one_out`, values that stand in for the replicates' own.

    A reading is a curved function, so scatter in the force or the step would bias those.
    """
    whole, *parts = np.asarray(readings)
    return np.asarray(len(parts) * whole - (len(parts) - 1) * np.array(parts))


def found(trial: Trial, key: str) -> np.float64:
    """The estimate of something observed, or NaN if a failure came first."""
    tallies = trial.ledger.tallies
    return np.float64(tallies[key].estimate if key in tallies else np.nan)


def restate(trial: Trial, key: str, value: float, ideal: float) -> None:
    """Show, in the text's form, what has been judged in another."""
    if np.isfinite(value):
        trial.expect(reported(key, value, ideal))


def takes_plain_steps(trial: Trial) -> bool:
    """Whether each step has a known law, and millions of them are cheap."""
    return bool(trial.traits.scheme) and not (trial.slow or trial.traits.warmup)


def can_run_literally(trial: Trial) -> bool:
    """Whether to repeat the text's own run, step for step and at its size."""
    return trial.profile == "deep" and takes_plain_steps(trial)
