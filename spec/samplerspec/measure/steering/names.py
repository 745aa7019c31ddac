"""Putting stand-ins under the names by which loaded modules know a function, for one call."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType
from typing import Any

StandIns = tuple[tuple[Any, Any], ...]
"""Pairs of a real object and its stand-in."""

_ONE_AT_A_TIME = threading.RLock()  # or a thread could save another's stand-in as the real thing


@contextmanager
def rebound(stand_ins: StandIns) -> Iterator[None]:
    """Also reaches what a module got by `from ... import`. Every name is put back."""
    with _ONE_AT_A_TIME:
        known = _names(stand_ins, len(sys.modules))
        names = [
            (space, name, old, new) for space, name, old, new in known if space.get(name) is old
        ]
        try:
            for space, name, _, new in names:
                space[name] = new
            yield
        finally:
            for space, name, old, new in names:
                if space.get(name) is new:
                    space[name] = old


@lru_cache(maxsize=4)
def _names(stand_ins: StandIns, loaded: int) -> list[tuple[dict[str, Any], str, Any, Any]]:
    """The search is made again whenever the count of `loaded` modules has changed."""
    by_id = {id(old): new for old, new in stand_ins}
    modules = [module for module in list(sys.modules.values()) if isinstance(module, ModuleType)]
    # Asking a lazily loaded module for its attributes in the usual way would load it.
    spaces = [object.__getattribute__(module, "__dict__") for module in modules]
    return [
        (space, name, old, by_id[id(old)])
        for space in spaces
        if not by_id.keys().isdisjoint(map(id, list(space.values())))
        for name, old in list(space.items())
        if id(old) in by_id
    ]
