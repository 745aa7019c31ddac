"""A diffusion model that notes what it is asked."""

import sys
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.bridges import as_bytes, from_bytes
from samplerspec.targets.models import Model


class Query(NamedTuple):
    """The arguments of one prediction, as float64 copies."""

    x: Array
    alpha: Array
    sigma: Array
    deferred: bool  # whether compiled code asked, which may run beside other such code


@dataclass(frozen=True)
class Recorder(Model):
    """Predicts as its model does, and keeps the `queries`. It raises on arrays with no values."""

    queries: list[Query] = field(default_factory=list, compare=False, repr=False)

    def predict(self, what: str, x: Any, alpha: Any, sigma: Any) -> Any:
        jax = sys.modules.get("jax")
        if jax and any(isinstance(value, jax.core.Tracer) for value in (x, alpha, sigma)):
            x = self._note_when_run(jax, x, alpha, sigma)
        else:
            self._note(x, alpha, sigma, deferred=False)
        return super().predict(what, x, alpha, sigma)

    def _note(self, x: Any, alpha: Any, sigma: Any, deferred: bool) -> None:
        self.queries.append(Query(_values(x), _values(alpha), _values(sigma), deferred))

    def _note_when_run(self, jax: Any, x: Any, alpha: Any, sigma: Any) -> Any:
        """Return x by way of a callback, which JAX can then neither drop nor reorder.

        A debug callback would be compiled once for each chain under `vmap`.
        """

        given = [jax.numpy.asarray(value) for value in (x, alpha, sigma)]
        dtypes = [value.dtype for value in given]

        def note(*raw: Any) -> Any:
            x, alpha, sigma = map(from_bytes, raw, dtypes)
            self._note(x, alpha, sigma, deferred=True)
            return np.ones(x.shape, bool)

        answer, raw = jax.ShapeDtypeStruct(x.shape, bool), [as_bytes(jax, each) for each in given]
        noted = jax.pure_callback(note, answer, *raw, vmap_method="broadcast_all")
        return jax.numpy.where(noted, x, np.nan)


@cache
def recorder_of(model: Model) -> Recorder:
    """Always the same one, since an adapter may reuse what it compiled for an equal model."""
    return Recorder(model.weights, model.means, model.sds, model.dim)


def _values(array: Any) -> Array:
    if hasattr(array, "detach"):
        if sys.modules["torch"].jit.is_tracing():
            raise ValueError("a traced torch function never calls the model again")
        array = array.detach().cpu().double().numpy()
    return np.array(array, dtype=float)
