"""Two flows that are solved in closed form."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.targets.fields import Field, linear_field
from samplerspec.theory import linear, transport

TIME = 0.8


@dataclass(frozen=True)
class SolvedFlow:
    """A field, with where it takes each point in `TIME` and the change in log density."""

    field: Field
    end: Callable[[Array], Array]
    delta: Callable[[Array], Array]

    def draw(self, trial: Trial, chains: int) -> Array:
        """Points at which both fields contract, so that no `delta` is near zero."""
        return trial.rng.uniform(-0.7, 1.3, (chains, self.field.dim))


def solved_flows(trial: Trial) -> list[SolvedFlow]:
    """A contracting spiral, and a nonlinear field that grows with time."""
    dim, ripple = trial.dim(12), -0.7
    matrix = (
        np.diag(np.linspace(-0.4, -0.9, dim)) + 0.6 * np.eye(dim, k=1) - 0.3 * np.eye(dim, k=-1)
    )
    mapping = linear.exact(matrix, 0 * matrix, TIME).matrix
    growth = np.exp(ripple * (TIME + TIME**2 / 2))
    return [
        SolvedFlow(
            linear_field(matrix),
            end=lambda x: x @ mapping.T,
            delta=lambda x: np.full(len(x), -np.linalg.slogdet(mapping)[1]),
        ),
        SolvedFlow(
            linear_field(0 * matrix, ripple),
            end=lambda x: 2 * np.arctan(growth * np.tan(x / 2)),
            delta=lambda x: transport.rippled_log_density(ripple, x, TIME),
        ),
    ]
