"""The laws that a Metropolis sampler might reasonably be meant to draw from."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import inf, isnan, log
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers import law, names
from samplerspec.audit.samplers.hooks import Hook, Hooks
from samplerspec.audit.samplers.routine import Routine, settings, spoken

EVERYWHERE = (-inf, inf)
FORMS: dict[str, Callable[[float], float]] = {
    "log_density": lambda value: value,
    "energy": lambda value: -value,
    "density": lambda value: log(value) if value > 0 else inf if value < 0 else -inf,
}
_STATED = re.compile(r"(?<![A-Za-z])(?:k_?\{?B?\}? ?)?T\$? ?= ?\$?([0-9]+(?:[.,][0-9]+)?)")


@dataclass(frozen=True)
class Reading:
    title: str
    pool: Array  # exact draws, one a row
    form: str = "energy"
    bounds: tuple[float, float] = EVERYWHERE


def log_density(hooks: tuple[Hook, ...], form: str, kT: float = 1.0) -> law.LogDensity:
    def at(x: Array) -> float:
        try:
            # Chains that advance together are all put at the one point.
            values = [float(hook(np.resize(x, hook.start.shape)).flat[0]) for hook in hooks]
        except (ArithmeticError, ValueError, IndexError, KeyError, TypeError, AssertionError):
            return -inf
        total = sum(map(FORMS[form], values)) / kT
        return -inf if isnan(total) else total

    return at


def stated_temperatures(text: str) -> list[float]:
    return [t for found in _STATED.findall(text) if (t := float(found.replace(",", "."))) > 0]


def temperatures(knobs: Mapping[str, float]) -> list[float]:
    """The values of kT that inputs named for a temperature can stand for."""
    constants = [value for name, value in knobs.items() if names.BOLTZMANN(name)]
    found = []
    for name, value in knobs.items():
        if names.TEMPERATURE(name):
            found += [1 / value] if names.INVERSE(name) else [*(k * value for k in constants), value]
    return found


def _temperatures(routine: Routine, hooks: Hooks, inputs: Mapping[str, Any], form: str) -> list[float]:
    knobs = settings(inputs)
    read = set().union(*(hook.reads for hook in hooks.energies))
    sure = any(names.SURELY_TEMPERATURE(n) and spoken(n) not in read for n in knobs)
    if sure:
        return temperatures(knobs)
    if form != "energy":
        return [1.0, *temperatures(knobs)]
    # A temperature may go by any name, or by none.
    others = [v for n, v in knobs.items() if not (names.STEP(n) or names.WIDTH(n) or names.START(n) or type(inputs[n]) is int)]
    written = [] if hooks.gradients else re.findall(r"exp\(.*/ *([0-9.]+) *\)", routine.definition.source)
    guesses = [*others, *(1 / v for v in others), *map(float, written), *stated_temperatures(routine.bench.text)]
    return [*temperatures(knobs), 1.0, *filter(None, guesses)]


def readings(
    routine: Routine, hooks: Hooks, inputs: Mapping[str, Any], start: Array, visited: Array, whole: bool
) -> Iterator[Reading]:
    """The likeliest first. Each takes a quadrature, so they are made only as they are needed."""
    if not hooks.energies:
        gradient = hooks.gradients[0]
        pool = law.draws_by_gradient(lambda x: gradient(x).ravel(), start)
        if pool is not None:
            yield Reading(f"the law whose gradient is {gradient.name}", pool)
    sizes = range(len(hooks.energies), 0, -1)
    for subset in (s for size in sizes for s in combinations(hooks.energies, size)):
        title = " and ".join(hook.name for hook in subset)
        for bounds in (EVERYWHERE, (0.0, inf), (0.0, 1.0)):
            if not (bounds[0] <= visited.min() and visited.max() <= bounds[1]):
                continue
            found = False
            for form in _forms(subset[0]):
                for kT in dict.fromkeys(_temperatures(routine, hooks, inputs, form)):
                    pool = law.draws(log_density(subset, form, kT), start, bounds, whole)
                    if pool is None:
                        break
                    found = True
                    yield Reading(title + f" at kT = {kT:.3g}" * (kT != 1), pool, form, bounds)
            if found:
                break


def _forms(hook: Hook) -> list[str]:
    hints = {"log_density": names.LOG_DENSITY, "energy": names.ENERGY, "density": names.DENSITY}
    return sorted(FORMS, key=lambda form: not (hints[form](hook.name) or hints[form](hook.call.label)))
