"""What a sampler of posteriors asks of a target: its bounds, a prior and a likelihood."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import log, pi
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.namespace import namespace

_WIDER = 2.0  # than the target: enough to matter, and little enough for a weighted draw to count
_OFF_TARGET, _OFF_ORIGIN = 0.5, 0.75  # the least distances of its mean, in its own widths


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent normals, with a `mean` and an `sd` for each coordinate."""

    mean: Array
    sd: Array

    @classmethod
    def around(cls, middle: Array, widths: Array) -> "Prior":
        """Centred neither on the target nor on 0, since either would hide a fault."""
        sd = _WIDER * widths
        distance = np.maximum(abs(middle) + _OFF_TARGET * sd, _OFF_ORIGIN * sd)
        mean = np.copysign(distance, middle)
        mean.flags.writeable = sd.flags.writeable = False  # an adapter must not change the target
        return cls(mean, sd)

    def log_density(self, x: Any) -> Any:
        """Normalised, at points of shape (..., dim)."""
        xp, x = namespace(x)
        mean, sd = (xp.asarray(part.copy(), dtype=x.dtype) for part in (self.mean, self.sd))
        constant = float(np.log(self.sd).sum()) + len(self.sd) * log(2 * pi) / 2
        return -xp.sum(((x - mean) / sd) ** 2, axis=-1) / 2 - constant

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Independent draws, of shape (count, dim)."""
        return self.mean + self.sd * rng.standard_normal((count, len(self.sd)))


class Posterior(ABC):
    """A target as a prior times a likelihood, so that the evidence is the integral of exp(−U)."""

    @abstractmethod
    def energy(self, x: Any) -> Any: ...

    @property
    @abstractmethod
    def extent(self) -> tuple[Array, Array]:
        """The middle and the width of each coordinate."""

    @cached_property
    def prior(self) -> Prior:
        return Prior.around(*self.extent)

    def log_likelihood(self, x: Any) -> Any:
        """−U, less the prior's log density."""
        return -self.energy(x) - self.prior.log_density(x)
