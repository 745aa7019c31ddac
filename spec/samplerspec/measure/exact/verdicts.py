"""How a reading enters a check: as a number without sampling error, or as the aim of a test."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import percent
from samplerspec.errors import Unreadable
from samplerspec.evidence.observations import Observation, equal
from samplerspec.measure.steering.steered import resolution

SHARPEST = 5
"""How many times tighter than its tolerance an aimed test may be made."""

_GROSS = 0.2  # an error that the sampled figure tells well enough


def threshold(trial: Trial) -> float:
    """The largest error that a reading lets pass: half of what it must be sure to see."""
    return resolution(trial) / 2


def exactly(
    trial: Trial, key: str, value: float, expected: float, gain: float = 1.0
) -> Observation:
    """A relative quantity that was read off, and that magnifies a parameter's error by `gain`."""
    return equal(f"{key}, read off exactly,", value, expected, gain * threshold(trial))


@contextmanager
def or_else_sampled(trial: Trial) -> Iterator[None]:
    """Give up a reading that cannot be made, and say why."""
    try:
        yield
    except Unreadable as reason:
        trial.notes.append(f"sampled, since {reason}")


@contextmanager
def aimed(trial: Trial, error: float, finding: str) -> Iterator[None]:
    """Tighten the trial, so that a sampled test cannot pass an `error` that a reading has shown.

    If that test does not fail, the `finding` is reported with the declaration that would settle it.
    """
    usual, cost = trial.tolerance, trial.cost
    if error > usual / SHARPEST:
        trial.tolerance = min(usual, max(error / 2, usual / SHARPEST))
        trial.cost = replace(cost, tolerance=trial.tolerance)
    try:
        yield
    finally:
        trial.tolerance, trial.cost = usual, cost
        found = f"steering its draws shows {finding} by {percent(error)}"
        if not trial.failed:
            mend = "see the law `scheme`" if trial.traits.scheme else _declare(trial)
            trial.notes.append(f"{found}, which sampling did not confirm; {mend}")
        elif error < _GROSS:
            trial.notes.append(found)


def _declare(trial: Trial) -> str:
    names = " or ".join(f'"{name}"' for name in trial.sampler.kind.schemes)
    return f"declaring scheme={names}, if it is one of those, would settle it"
