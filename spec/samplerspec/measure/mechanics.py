"""An integrator on one target, in rows of (q, p) and steps of the fastest time scale."""

from collections.abc import Callable
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.measure import setups
from samplerspec.targets.product import Product
from samplerspec.theory.linear import mass_matrix


class Mechanics:
    def __init__(self, trial: Trial, target: Callable[[int], Product], mass: Any = None) -> None:
        self.trial, self.target = trial, target(trial.dim(3))
        dim = self.target.dim
        self.mass = setups.mass(trial, dim) if mass is None else mass
        self.inverse_mass = np.linalg.inv(mass_matrix(self.mass, dim))
        self.rest = np.repeat([self.target.centre, 0.0], dim)
        self.precision = max(trial.rounding, 1e-6)  # implicit methods stop iterating sooner
        self._fixed = self.draw(4)

    def draw(self, chains: int, fixed: bool = False) -> Array:
        """Thermal states. A property takes `fixed` ones, so that a failure can be replayed."""
        if fixed:
            return self._fixed[:chains]
        rng, dim = self.trial.rng, self.target.dim
        p = rng.standard_normal((chains, dim)) @ setups.mass_root(self.mass, dim)
        return np.hstack([self.target.draw(rng, chains), p])

    def step_size(self, step: float) -> float:
        fastest = (self.target.curvature * np.linalg.eigvalsh(self.inverse_mass)[-1]) ** 0.5
        return float(step / fastest)

    def run(self, states: Array, steps: int, step: float) -> Array:
        given = {"steps": steps, "step_size": self.step_size(step), "mass": self.mass}
        return np.hstack(self.trial.run(self.target, *np.hsplit(states, 2), **given))

    def energy(self, states: Array) -> Array:
        q, p = np.hsplit(states, 2)
        return np.asarray(self.target.energy(q) + np.sum(p @ self.inverse_mass * p, axis=1) / 2)

    def rates(self, step: float, steps: int = 1) -> dict[str, float]:
        """What a moment does to q and to p, over what Hamilton's equations say."""
        start = self.draw(64)
        q, p = np.hsplit(start, 2)
        moves = np.hsplit((self.run(start, steps, step / steps) - start) / self.step_size(step), 2)
        true = {"velocity": p @ self.inverse_mass, "force": -self.target.grad(q)}
        return {
            term: float(np.sum(move * rate) / np.sum(rate * rate))
            for move, (term, rate) in zip(moves, true.items(), strict=True)
        }
