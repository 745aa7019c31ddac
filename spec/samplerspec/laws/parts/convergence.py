"""The order of accuracy that a run shows as its step is halved."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import at_least, equal

SLACK = 0.3
"""How far the observed order may lie below the declared one, since it is only approached."""


def expect_order(trial: Trial, errors: Sequence[float], noise: Sequence[float] = ()) -> None:
    """Hold errors at successively halved steps, each known to within `noise`, to the order."""
    floor = max(1e-7, trial.rounding / 3)  # solvers stop iterating, and floats round
    bounds = zip(errors, noise or [0.0] * len(errors), strict=True)
    orders = [
        np.log2((coarse + blur) / (fine - fine_blur))
        for (coarse, blur), (fine, fine_blur) in pairwise(bounds)
        if not fine - fine_blur <= floor
    ]
    if not orders:
        trial.expect(
            equal("the error at the finest step", errors[-1], 0, max([floor, *noise]) + floor)
        )
        return
    declared = trial.traits.order or 1
    wording = f"converges with order {{measured}}, but should with order {declared:g}"
    trial.expect(at_least("the order", max(orders[-2:]), declared - SLACK).saying(wording))


def expect_converges(trial: Trial, ends: Sequence[Array]) -> None:
    """The same, from the ends of runs of ever halved steps: their gaps shrink as errors do."""
    expect_order(trial, [float(np.sqrt(np.mean((a - b) ** 2))) for a, b in pairwise(ends)])
