"""The prior, the simulator and the likelihood of a NumPyro model, in batches."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import Unit

from samplerspec.arrays import Array
from samplerspec.errors import UsageError
from samplerspec.targets.batches import Batch

_CHUNK = 512  # rows: every batch is cut and padded to this, so that each function compiles once


class NumPyroModel:
    """`run()` runs the model. Its data are the sites with `obs`, and those named in `observed`."""

    def __init__(self, run: Callable[[], Any], observed: set[str]) -> None:
        self._run = run
        sites = _sample_sites(handlers.seed(run, 0))
        if unknown := observed - sites.keys():
            raise UsageError(f"the model has no site {sorted(unknown)}; it has {list(sites)}")
        if factors := [name for name, site in sites.items() if isinstance(site["fn"], Unit)]:
            raise UsageError(f"data cannot be simulated from the factor {factors[0]!r}; use obs=")
        self._data = {
            name: np.shape(site["value"])
            for name, site in sites.items()
            if site["is_observed"] or name in observed
        }
        self._parameters = [name for name in sites if name not in self._data]
        if not self._data or not self._parameters:
            raise UsageError(
                "the model needs both latent and observed sites; pass its data, or name them with "
                "observed=[...]"
            )
        self._expect_prior_before_data(sites)
        self._draw, self._log_likelihood = _batched(self._one_draw), _batched(self._one_likelihood)

    def prior(self, rng: np.random.Generator, size: int) -> Batch:
        drawn = self._draw(_keys(rng, size), {})
        return {name: drawn[name] for name in self._parameters}

    def simulate(self, rng: np.random.Generator, theta: Batch) -> Batch:
        drawn = self._draw(_keys(rng, len(theta[self._parameters[0]])), theta)
        return {name: drawn[name] for name in self._data}

    def log_likelihood(self, theta: Batch, data: Batch) -> Array:
        return np.asarray(self._log_likelihood(theta | data))

    def _sites(self, key: Any, values: dict[str, Any]) -> dict[str, Any]:
        """A run in which these sites have these values, and all others are drawn."""
        unobserved = _Unobserve(self._run, self._data)
        return _sample_sites(handlers.seed(handlers.substitute(unobserved, values), key))

    def _one_draw(self, key: Any, theta: dict[str, Any]) -> dict[str, Any]:
        sites = self._sites(jax.random.wrap_key_data(key, impl="threefry2x32"), theta)
        return {name: site["value"] for name, site in sites.items()}

    def _one_likelihood(self, values: dict[str, Any]) -> Any:
        sites = self._sites(0, values)
        return sum(_log_density(sites[name]) for name in self._data)

    def _expect_prior_before_data(self, sites: dict[str, Any]) -> None:
        theta = {name: sites[name]["value"] for name in self._parameters}
        first, second = self._sites(1, theta), self._sites(2, theta)
        for name in self._parameters:
            if not np.array_equal(_log_density(first[name]), _log_density(second[name]), True):
                raise UsageError(
                    f"the prior of {name!r} depends on the data; write a Model by hand"
                )


class _Unobserve(handlers.Messenger):  # type: ignore[misc]
    """Has the observed sites drawn, in the shapes of their observations."""

    def __init__(self, run: Callable[[], Any], shapes: dict[str, tuple[int, ...]]) -> None:
        super().__init__(run)
        self._shapes = shapes

    def process_message(self, message: dict[str, Any]) -> None:
        if message["type"] == "sample" and message["is_observed"]:
            law, shape = message["fn"], self._shapes[message["name"]]
            batch = np.broadcast_shapes(law.batch_shape, shape[: len(shape) - law.event_dim])
            message.update(fn=law.expand(batch), value=None, is_observed=False)


def _sample_sites(run: Any) -> dict[str, Any]:
    trace = handlers.trace(run).get_trace()
    return {name: site for name, site in trace.items() if site["type"] == "sample"}


def _log_density(site: dict[str, Any]) -> Any:
    return site["fn"].log_prob(site["value"]).sum()


def _keys(rng: np.random.Generator, size: int) -> Array:
    return rng.integers(2**32, size=(size, 2), dtype=np.uint32)


def _batched(one: Callable[..., Any]) -> Callable[..., Any]:
    compiled = jax.jit(jax.vmap(one))

    def chunk(arguments: Any, rows: Array) -> Any:
        return compiled(*jax.tree.map(lambda part: part.take(rows, 0, mode="clip"), arguments))

    def batch(*arguments: Any) -> Any:
        size = len(jax.tree.leaves(arguments)[0])
        # In the user's own precision: JAX would cache the model's constants in any other.
        chunks = [chunk(arguments, row + np.arange(_CHUNK)) for row in range(0, size, _CHUNK)]
        return jax.tree.map(lambda *parts: np.concatenate(parts)[:size], *chunks)

    return batch
