"""v ← μv − η∇U, x ← x + v, from rest."""

from collections.abc import Iterator

import numpy as np

from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, equal
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.momentum import diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import setups
from samplerspec.targets.product import Product

laws = Book("momentum", diagnose)


@laws.law()
def recursion(trial: Trial) -> None:
    """Each move is μ times the last one, less η times the gradient where it starts.

    Why: Nesterov's rule, dampening and a late start all converge too.
    Targets: a correlated Gaussian and the double well, for η up to 0.3 and μ up to 0.99.
    Tolerance: rounding.
    """
    targets = [setups.correlated(trial.dim(3)), setups.double_well(trial.dim(3))]
    starts = {target: target.draw(trial.rng, 4) for target in targets}

    @for_all(
        trial,
        target=targets,
        step_size=between(0.01, 0.3),
        momentum=between(0.1, 0.99),
        steps=[1, 2, 3, 20],
    )
    def holds(
        target: Product, step_size: float, momentum: float, steps: int
    ) -> Iterator[Observation]:
        start = starts[target]
        before, now, after = (
            trial.run(target, start, steps=n, step_size=step_size, momentum=momentum)
            if n > 0
            else start
            for n in (steps - 2, steps - 1, steps)
        )
        move = momentum * (now - before) - step_size * target.grad(now)
        yield equal("the error of a move", after - now - move, 0, max(trial.rounding, 1e-6))


@laws.law()
def area(trial: Trial) -> None:
    """One update scales phase area by μ, whatever the learning rate.

    Why: that factor is the method's friction.
    Targets: a Gaussian, whose successive pairs of positions span the area.
    Tolerance: rounding.
    """
    target = setups.plain(trial.dim(1))
    start = np.full((1, target.dim), target.centre + 2.0)

    @for_all(trial, step_size=between(0.05, 0.5), momentum=between(0.1, 0.99))
    def holds(step_size: float, momentum: float) -> Iterator[Observation]:
        ends = (
            trial.run(target, start, steps=n, step_size=step_size, momentum=momentum)
            for n in (1, 2, 3)
        )
        a, b, c, d = (x - target.centre for x in (start, *ends))
        factor = (d * b - c * c) / (c * a - b * b)
        yield equal("the area factor over μ", factor / momentum, 1, 100 * max(trial.rounding, 1e-5))


laws.law(cause="state-leaks")(calls.no_memory)
