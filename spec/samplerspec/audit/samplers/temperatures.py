"""The temperature that an author intends, as far as names and the text tell."""

import re
from collections.abc import Mapping

from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.routine import Routine, settings, spoken
from samplerspec.audit.samplers.watch import is_authors

_STATED = re.compile(r"(?<![A-Za-z])(?:k_?\{?B?\}? ?)?T\$? ?= ?\$?([0-9]+(?:[.,][0-9]+)?)")
_PLUMBING = {"np", "math", "sqrt", "exp", "self"}


def stated_temperatures(text: str) -> list[float]:
    return [t for found in _STATED.findall(text) if (t := float(found.replace(",", "."))) > 0]


def temperatures(knobs: Mapping[str, float]) -> list[float]:
    """The values of kT that inputs named for a temperature can stand for."""
    constants = [value for name, value in knobs.items() if names.BOLTZMANN(name)]
    found = []
    for name, value in knobs.items():
        if names.TEMPERATURE(name):
            found += (
                [1 / value] if names.INVERSE(name) else [*(k * value for k in constants), value]
            )
    return found


def temperatures_behind(routine: Routine, name: str) -> dict[str, float] | None:
    """For a global or an attribute that is a formula in physical settings, its temperatures."""
    text = routine.bench.text
    physical = names.TEMPERATURE, names.BOLTZMANN, names.STEP, names.FRICTION, names.MASS
    waiting, used, formulas = [spoken(name)], set[str](), ""
    while waiting and len(used) < 20:
        found = re.findall(rf"(?m)(?:^|;)\s*{re.escape(waiting.pop())} *= *([^;#\n]+)", text)
        words = set(re.findall(r"\b[^\W\d]\w*", "".join(found))) - _PLUMBING
        if name.isidentifier() or len(found) != 1 or not words:
            return None
        waiting += [word for word in words - used if not any(hint(word) for hint in physical)]
        used, formulas = used | words, formulas + found[0]
    owners = [vars(value) for value in routine.arguments.values() if is_authors(value)]
    known = settings(owners[0] if "." in name and owners else routine.bench.names)
    wanted = [word for word in used if names.TEMPERATURE(word) or names.BOLTZMANN(word)]
    if not set(wanted) <= known.keys() or not (wanted or "sqrt" in formulas):
        return None
    return {word: known[word] for word in wanted}
