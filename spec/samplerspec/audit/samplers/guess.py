"""A call for a function that the document never calls, from the names of its parameters."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.routine import Bench
from samplerspec.audit.samplers.watch import Call
from samplerspec.targets.product import gaussian

_STARTS = (np.array([0.6, 0.3]), 0.6, np.array([0.6, 0.3, 0.8]))


def guessed_calls(bench: Bench, function: Any) -> Iterator[Call]:
    parameters = inspect.signature(function).parameters.values()
    required = [
        p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    for start in _STARTS:
        arguments: dict[int | str, Any] = {
            name: _value(bench, name, start, name == required[0]) for name in required
        }
        if all(value is not None for value in arguments.values()):
            yield Call(function.__code__, function.__name__, function, arguments, ())


def _value(bench: Bench, name: str, start: Any, first: bool) -> Any:
    target = gaussian(np.size(start), 0.4, 1.3, 0.6)
    if callable(bench.names.get(name)):
        return bench.names[name]
    # A bare "grad" may mean either sign, so it is never guessed.
    if names.GRADIENT(name):
        down = names.OF_LOG_DENSITY(name) or names.FORCE(name)
        up = names.words(name).endswith(("u", "v", "energy", "potential"))
        sign = -1 if down else 1
        return (
            partial(lambda x: sign * target.grad(np.ravel(x)).reshape(np.shape(x)))
            if down or up
            else None
        )
    if (
        names.STEP(name)
        or (names.WIDTH(name) and "prop" not in name)
        or name.endswith(("sd", "std"))
    ):
        return 0.3
    if names.START(name) or names.MOMENTUM(name):
        return start
    if names.LOG_DENSITY(name):
        return partial(lambda x: -target.energy(np.ravel(x)))
    if names.ENERGY(name):
        return partial(lambda x: target.energy(np.ravel(x)))
    if names.TEMPERATURE(name) or names.FRICTION(name) or names.MASS(name):
        return 1.3
    if names.COUNT(name):
        return 8 if names.words(name) == "l" or "leap" in name else 200
    return bench.seeds.modern if name == "rng" else start if first else None
