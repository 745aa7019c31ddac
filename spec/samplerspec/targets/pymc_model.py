"""The prior, the simulator and the likelihood of a PyMC model, in batches."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import find_rng_nodes, reseed_rngs
from pytensor.graph import ancestors, clone_replace

from samplerspec.arrays import Array
from samplerspec.errors import UsageError
from samplerspec.targets.batches import Batch, count, stack


class PyMCModel:
    """Compiles three functions of one draw, and loops over them."""

    def __init__(self, model: Any) -> None:
        if not isinstance(model, pm.Model):
            raise UsageError(f"from_pymc was given {model!r}, but needs a pymc.Model")
        free, observed = model.free_RVs, model.observed_RVs
        if model.potentials:
            raise UsageError(f"data cannot be simulated from the potential {model.potentials[0]}")
        if not free or not observed:
            raise UsageError("the model needs both free and observed variables")
        if late := set(observed) & set(ancestors(free)):
            raise UsageError(f"the prior depends on the data {late.pop()}; write a Model by hand")
        values = {variable: variable.type(name=variable.name) for variable in free + observed}
        total = sum(pm.logp(variable, values[variable]).sum() for variable in observed)
        self._prior, self._simulate = _Draws([], free), _Draws(free, observed)
        self._inputs = list(values.values())
        self._log_likelihood = _compiled(self._inputs, clone_replace(total, values))

    def prior(self, rng: np.random.Generator, size: int) -> Batch:
        return self._prior(rng, {}, size)

    def simulate(self, rng: np.random.Generator, theta: Batch) -> Batch:
        return self._simulate(rng, theta, count(theta))

    def log_likelihood(self, theta: Batch, data: Batch) -> Array:
        columns = [(theta | data)[variable.name] for variable in self._inputs]
        return np.array([self._log_likelihood(*row) for row in zip(*columns, strict=True)])


class _Draws:
    """Draws some variables, given the values of others."""

    def __init__(self, given: list[Any], drawn: list[Any]) -> None:
        self._given, self._drawn = ([variable.name for variable in part] for part in (given, drawn))
        self._function, self._generators = _compiled(given, drawn), find_rng_nodes(drawn)

    def __call__(self, rng: np.random.Generator, values: Batch, size: int) -> Batch:
        reseed_rngs(self._generators, int(rng.integers(2**63)))
        rows = (self._function(*(values[name][row] for name in self._given)) for row in range(size))
        return stack([dict(zip(self._drawn, row, strict=True)) for row in rows])


def _compiled(inputs: list[Any], outputs: Any) -> Any:
    return compile_graph(inputs, outputs, on_unused_input="ignore", allow_input_downcast=True)
