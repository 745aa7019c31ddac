"""Planted faults, each beside the mended twin that differs from it in that fault alone.

Many are rebuilt from faults that sampler libraries shipped. A check counts only if it fails one
of these and passes its twin.
"""

from importlib import import_module
from pkgutil import iter_modules

from samplerspec_reference.faults.twin import Fault

__all__ = ["FAULTS", "Fault"]

FAULTS: list[Fault] = [
    fault
    for module in iter_modules(__path__)
    for fault in getattr(import_module(f"{__name__}.{module.name}"), "FAULTS", [])
]
