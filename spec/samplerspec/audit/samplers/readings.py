"""The laws that a Metropolis sampler might reasonably be meant to draw from."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import inf, isnan, log

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers import law, names
from samplerspec.audit.samplers.chain import Chain
from samplerspec.audit.samplers.hooks import Hook, Hooks
from samplerspec.audit.samplers.routine import settings, spoken
from samplerspec.audit.samplers.temperatures import stated_temperatures, temperatures

EVERYWHERE = (-inf, inf)
_RANGES = (EVERYWHERE, (0.0, inf), (0.0, 1.0))  # a formula may be meant for a part of the line
FORMS: dict[str, Callable[[float], float]] = {
    "log_density": lambda value: value,
    "energy": lambda value: -value,
    "density": lambda value: log(value) if value > 0 else inf if value < 0 else -inf,
}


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


def _temperatures(chain: Chain, hooks: Hooks) -> tuple[list[float], list[float]]:
    """The likely values of kT, and the merely possible: it may go by any name, or by none."""
    routine, given = chain.routine, chain.routine.handed(hooks.keys) | dict(chain.inputs)
    knobs = {name: value for name, value in settings(given).items() if name not in chain.starts}
    read = set().union(*(hook.reads for hook in hooks.energies))
    if any(names.SURELY_TEMPERATURE(name) and spoken(name) not in read for name in knobs):
        return temperatures(knobs), []
    known = names.STEP, names.WIDTH, names.START, names.TEMPERATURE, names.COUNT
    others = [v for name, v in knobs.items() if v < 1000 and not any(hint(name) for hint in known)]
    written = re.findall(r"exp\(.*[/*] *([0-9]*\.?[0-9]+) *\)", routine.definition.source)
    others += [] if hooks.gradients else [float(number) for number in written if float(number)]
    possible = [*others, *(1 / v for v in others), *stated_temperatures(routine.bench.text)]
    return [*temperatures(knobs), 1.0], possible


def readings(chain: Chain, hooks: Hooks, start: Array, visited: Array) -> Iterator[Reading]:
    """The likeliest first. Each takes a quadrature, so they are made only as they are needed."""
    if not hooks.energies:
        gradient = hooks.gradients[0]
        pool = law.draws_by_gradient(lambda x: gradient(x).ravel(), start)
        if pool is not None:
            yield Reading(f"the law whose gradient is {gradient.name}", pool)
        return
    likely, possible = (list(dict.fromkeys(kTs)) for kTs in _temperatures(chain, hooks))
    # A prior and a likelihood count together; the density of a proposal does not count.
    subsets = [s for size in (3, 2, 1) for s in combinations(hooks.energies, size)]
    forms = _forms(hooks.energies[0])
    possible = [kT for kT in possible if kT not in likely]
    options = [*product(forms, subsets, likely), *product(["energy"], subsets[:1], possible)]
    ranges = [b for b in _RANGES if b[0] <= visited.min() and visited.max() <= b[1]]
    for form, subset, kT in options:
        title = " and ".join(hook.name for hook in subset) + f" at kT = {kT:.3g}" * (kT != 1)
        for bounds in ranges:
            pool = law.draws(log_density(subset, form, kT), start, bounds, chain.whole)
            if pool is not None:
                yield Reading(title, pool, form, bounds)
                break


def _forms(hook: Hook) -> list[str]:
    hints = {"log_density": names.LOG_DENSITY, "energy": names.ENERGY, "density": names.DENSITY}
    named = [form for form, hint in hints.items() if hint(hook.name) or hint(hook.call.label)]
    return list(dict.fromkeys([*named, *reversed(FORMS)]))
