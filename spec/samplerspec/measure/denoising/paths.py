"""The levels and states through which one run of a diffusion sampler goes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.models import Model
from samplerspec.theory.denoising import CLEAN, Level, Point

PRECISION, SINGLE_PRECISION = 1e-4, 1e-3
"""The distance from a rule, over the size of the state, that is no longer rounding."""

_ROUNDINGS = 4  # in one step, each of the largest number in it
LEAST_DIVISOR = 1e-6  # no sampler can divide by a smaller alpha, so it magnifies nothing


@dataclass(frozen=True)
class Path:
    """A run from `z` to `end`. At each level, `visits` holds every state that the model was shown.

    States are scaled as their levels are, and have the shape of `z`.
    """

    model: Model
    steps: int
    z: Array
    levels: list[Level]
    visits: list[list[Array]]
    end: Array
    unscaled: bool  # whether the model was first shown z itself
    single: bool  # whether the states or the levels are float32

    @property
    def precision(self) -> float:
        return SINGLE_PRECISION if self.single else PRECISION

    @property
    def finite(self) -> bool:
        states = [self.end, *(x for visit in self.visits for x in visit)]
        return all(np.isfinite(x).all() for x in states)

    def denoise(self, x: Array, level: Level) -> Point:
        return Point(x, level, self.model.predict("sample", x, *level))

    @cached_property
    def points(self) -> list[Point]:
        """The first state at each level."""
        visits = zip(self.visits, self.levels, strict=True)
        return [self.denoise(states[0], level) for states, level in visits]

    def after(self, index: int) -> Level:
        """The level that the step from this one should reach."""
        return self.levels[index + 1] if index + 1 < len(self.levels) else CLEAN

    def size(self, index: int) -> float:
        """The root mean square after a step: the right one, or the sampler's if that is larger."""
        alpha, sigma = self.after(index)
        state = self.visits[index + 1][-1] if sigma else self.end
        right = alpha**2 * (self.model.variance + self.model.mean**2) + sigma**2
        return float(np.sqrt(max(right, np.mean(state**2))))

    def rounding(self, index: int, corrected: bool = False) -> float:
        """What rounding can do to a step, since a long one in x/alpha cancels large numbers.

        A `corrected` step divides that error by the new level, and multiplies it by the old.
        """
        now, then = self.levels[index], self.after(index)
        error = _ROUNDINGS * float(np.finfo(np.float32 if self.single else float).eps)
        error *= float(abs(self.visits[index][-1]).max())
        if now.alpha < LEAST_DIVISOR:
            return error
        error *= max(then.alpha / now.alpha, 1)
        return error * max(now.noise / then.noise, 1) if corrected and then.sigma else error

    def place(self, index: int) -> str:
        """The step from a level, in words."""
        levels = (
            f"from sigma/alpha = {self.levels[index].noise:.4g} to {self.after(index).noise:.4g}"
        )
        return f"step {index + 1} of a run of {self.steps}, {levels}"
