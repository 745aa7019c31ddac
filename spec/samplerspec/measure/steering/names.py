"""Putting stand-ins under the names by which loaded modules know a function, for one call."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

StandIns = tuple[tuple[Any, Any], ...]
"""Pairs of a real object and its stand-in."""

_ONE_AT_A_TIME = threading.RLock()  # or a thread could save another's stand-in as the real thing


@contextmanager
def rebound(stand_ins: StandIns) -> Iterator[None]:
    """Also reaches what a module got by `from ... import`. Every name is put back."""
    with _ONE_AT_A_TIME:
        loaded = len(sys.modules)
        names = [name for name in _known(stand_ins, loaded) if name.space.get(name.key) is name.old]
        try:
            for space, key, _, new in names:
                space[key] = new
            yield
        finally:
            for space, key, old, new in names:
                if space.get(key) is new:
                    space[key] = old
            if len(sys.modules) > loaded:  # a module that the call imported may hold a stand-in
                for space, key, _, real in _find([pair[::-1] for pair in stand_ins], loaded):
                    space[key] = real


class _Name(NamedTuple):
    space: dict[str, Any]
    key: str
    old: Any
    new: Any


@lru_cache(maxsize=4)
def _known(stand_ins: StandIns, loaded: int) -> list[_Name]:
    """The search is made again whenever the count of `loaded` modules has changed."""
    return _find(stand_ins, 0)


def _find(pairs: Iterable[tuple[Any, Any]], first: int) -> list[_Name]:
    """Where the first of each pair is bound, in the modules from the `first` that was loaded."""
    by_id = {id(old): new for old, new in pairs}
    modules = [m for m in list(sys.modules.values())[first:] if isinstance(m, ModuleType)]
    # Asking a lazily loaded module for its attributes in the usual way would load it.
    spaces = [object.__getattribute__(module, "__dict__") for module in modules]
    return [
        _Name(space, key, old, by_id[id(old)])
        for space in spaces
        if not by_id.keys().isdisjoint(map(id, list(space.values())))
        for key, old in list(space.items())
        if id(old) in by_id
    ]
