"""How a routine's positions answer to a force that is put in the place of its gradient.

Two runs with one seed differ only by the force, so the answer has no sampling error.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers.hooks import Hook, orientation
from samplerspec.audit.samplers.routine import Routine

PUSH = 1e-3  # small, so that no clipping of the gradient touches it


@dataclass(frozen=True)
class Probe:
    routine: Routine
    gradient: Hook

    def path(
        self,
        force: Callable[[int], Any],
        steps: int,
        seed: int = 1,
        changes: Mapping[str, Any] | None = None,
    ) -> Array:
        """The distinct points at which the gradient is asked for. `force` takes their number."""
        points: list[Array] = []

        def stand_in(x: Array) -> Array:
            if not points or not np.array_equal(x.ravel(), points[-1]):
                points.append(x.ravel())
            return np.full(x.size, force(len(points) - 1))

        swaps = self.gradient.replaced(stand_in)
        self.routine.run(changes, seed=seed, swaps=swaps, limit=steps, repeat=True)
        return np.array(points)

    def response(
        self, force: Callable[[int], Any], steps: int, changes: Mapping[str, Any] | None = None
    ) -> Array | None:
        """How much further each step goes, for each unit of the gradient."""
        free, pushed = (
            self.path(f, steps, 1, changes) for f in (lambda _: 0.0, lambda n: PUSH * force(n))
        )
        if free.shape != pushed.shape or len(free) < 2:
            return None
        return np.diff(pushed - free, axis=0) / PUSH


def check_direction(routine: Routine, gradient: Hook) -> Finding | None:
    """A particle must be pushed down its energy, whichever sign the author's gradient has."""
    sign = orientation(gradient)
    if not sign or gradient.conditioned:
        return None
    response = Probe(routine, gradient).response(lambda n: float(n == 0), 6)
    if response is None or response[0].sum() * sign <= 0:
        return None
    meaning = (
        "the gradient of an energy" if sign > 0 else "a force, or the gradient of a log density"
    )
    right = "subtracted" if sign > 0 else "added"
    message = f"climbs its energy: {gradient.name} behaves as {meaning}, so it should be {right}"
    return routine.definition.says("error", "sampler.sign", message)
