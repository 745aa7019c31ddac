"""v ← μv − η∇U, x ← x + v, from rest."""

from collections.abc import Iterator

import numpy as np

from samplerspec.checks.data import On
from samplerspec.checks.law import law
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.evidence.observations import Observation, equal
from samplerspec.laws.diagnosis.momentum import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import setups
from samplerspec.targets.product import Product
from samplerspec.targets.target import Target

KIND = Kind(
    "momentum",
    states=("x",),
    required=("steps", "step_size", "momentum"),
    gentle=lambda traits, dim: GentleCall(
        setups.plain(dim), {"steps": 4, "step_size": 0.05, "momentum": 0.6}
    ),
)

_MOMENTA = 0.1, 0.99


@law(targets=[On(setups.correlated, 3), On(setups.double_well, 3)], most=0.3, precision=1e-6)
def recursion(trial: Trial, targets: list[Target], most: float, precision: float) -> None:
    """Each move is μ times the last one, less η times the gradient where it starts.

    Why: Nesterov's rule, dampening and a late start all converge too.
    Targets: for η up to {most} and μ up to {_MOMENTA[1]}: {targets}
    Tolerance: {precision:g}, or rounding in single precision.
    """
    starts = {target: target.draw(trial.rng, 4) for target in targets}

    @for_all(
        trial,
        target=targets,
        step_size=between(0.01, most),
        momentum=between(*_MOMENTA),
        steps=[1, 2, 3, 20],
    )
    def holds(
        target: Target, step_size: float, momentum: float, steps: int
    ) -> Iterator[Observation]:
        start = starts[target]
        before, now, after = (
            trial.run(target, start, steps=n, step_size=step_size, momentum=momentum)
            if n > 0
            else start
            for n in (steps - 2, steps - 1, steps)
        )
        move = momentum * (now - before) - step_size * target.grad(now)
        yield equal("the error of a move", after - now - move, 0, max(trial.rounding, precision))


@law(target=On(setups.plain, 1), precision=1e-3)
def area(trial: Trial, target: Product, precision: float) -> None:
    """One update scales phase area by μ, whatever the learning rate.

    Why: that factor is the method's friction.
    Targets: {target}, whose successive pairs of positions span the area.
    Tolerance: {precision:g}, or a hundred times the rounding in single precision.
    """
    start = np.full((1, target.dim), target.centre + 2.0)

    @for_all(trial, step_size=between(0.05, 0.5), momentum=between(*_MOMENTA))
    def holds(step_size: float, momentum: float) -> Iterator[Observation]:
        ends = (
            trial.run(target, start, steps=n, step_size=step_size, momentum=momentum)
            for n in (1, 2, 3)
        )
        a, b, c, d = (x - target.centre for x in (start, *ends))
        factor = (d * b - c * c) / (c * a - b * b)
        yield equal(
            "the area factor over μ", factor / momentum, 1, max(100 * trial.rounding, precision)
        )


LAWS = [recursion, area, calls.no_memory]
