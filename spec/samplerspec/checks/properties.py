"""Deterministic laws as Hypothesis properties, so that a failure comes shrunk."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Ledger
from samplerspec.evidence.observations import Observation

Property = Callable[..., Iterable[Observation]]


class _Falsified(Exception):
    pass


def between(low: float, high: float) -> list[float]:
    """A range to draw from: geometric if it is positive, and shrinking towards `low`.

    It is a grid because Hypothesis mixes constants from whichever modules happen to be imported
    into its floats, and a result must not depend on what else ran.
    """
    grid = np.geomspace(low, high, 61) if low > 0 else np.linspace(low, high, 61)
    return [float(f"{value:.4g}") for value in grid]


def for_all(
    trial: Trial, examples: int = 15, **ranges: Sequence[Any]
) -> Callable[[Property], None]:
    """Decorate, and so run, a property of parameters drawn from `ranges`.

    The property yields computed observations. A key keeps its expected value from one example to
    the next, so observe an error or a ratio. The worst example is what gets recorded.
    """
    from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, strategies

    def run(holds: Property) -> None:
        seen: list[list[Observation]] = []
        falsifying: dict[str, Any] = {}

        @seed(0)
        @settings(
            max_examples=examples,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[Phase.generate, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(strategies.tuples(*map(strategies.sampled_from, ranges.values())))
        def search(values: tuple[Any, ...]) -> None:
            example = dict(zip(ranges, values, strict=True))
            seen.append(list(holds(**example)))
            alone = Ledger()
            alone.record(deepcopy(seen[-1]))
            if alone.verdict == "fail":
                falsifying.update(example)
                raise _Falsified

        with suppress(_Falsified):
            search()
        if falsifying:
            del seen[:-1]  # Hypothesis replays the smallest failure last
            shown = (f"{name} = {getattr(v, 'name', v)}" for name, v in falsifying.items())
            trial.notes.append(f"at {', '.join(shown)}")
        for observations in seen:
            trial.expect(*observations)

    return run
