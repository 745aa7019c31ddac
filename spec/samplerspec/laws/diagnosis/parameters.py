"""Which misuse of a parameter would explain a sampler's rates."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

Values = Mapping[str, float]

RIGHT = 0.005  # a rate this near the true one needs no explaining


def close(seen: float, predicted: float, within: float = 0.05) -> bool:
    """Whether `seen` is within that share of `predicted`."""
    return bool(abs(seen - predicted) <= within * abs(predicted))


def miscounted(over_one: float, over_four: float) -> str | None:
    """From a rate's ratio to the true one over one step and over four, where the two differ."""
    extra = round(over_one - 1) if np.isfinite(over_one) else 0
    return "step-count" if extra and close(over_four, 1 + extra / 4, 0.02) else None


def misused(
    trials: Sequence[tuple[Values, Values]], rates: Callable[[Values], Values], takes: Sequence[str]
) -> str | None:
    """Try each parameter as ignored and as inverted, then the step and the force as rescaled.

    `trials` pairs parameters with the rates seen there, over the true ones that `rates` gives.
    """

    def explains(change: Callable[[Values], Values]) -> bool:
        return all(
            close(ratio, rates({**given, **change(given)})[term] / rates(given)[term])
            for given, ratios in trials
            for term, ratio in ratios.items()
        )

    for name in takes:
        for misuse, power in [("ignored", 0), ("inverted", -1)]:
            if explains(lambda given: {name: given[name] ** power}):  # noqa: B023
                return f"{name}-{misuse}"
    factor = trials[0][1]["force"]
    if close(factor, 1, RIGHT):
        return None
    if factor > 0 and explains(lambda _: {"step": factor}) and _all_off(trials, factor):
        return "step-off-by-factor"
    if explains(lambda _: {"force": factor}):
        return "force-sign" if factor < 0 else "force-off-by-factor"
    return None


def _all_off(trials: Sequence[tuple[Values, Values]], factor: float) -> bool:
    """A factor near one is the step's only if it shows in the other rates too."""
    ratios = np.array([ratio for _, seen in trials for ratio in seen.values()])
    return bool(np.all(abs(ratios - factor) < abs(ratios - 1)))
