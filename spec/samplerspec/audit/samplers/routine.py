"""An author's function, with the call that was watched, ready to be called again differently."""

import ast
import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from math import inf
from types import CodeType
from typing import Any

import numpy as np

from samplerspec.audit.document import Finding, Place, Severity
from samplerspec.audit.rerun.seeds import SharedSeeds
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.values import Path, follow, leaves, numeric, same, scalar
from samplerspec.audit.samplers.watch import Call, Enough, Watcher, invoke, is_authors, snapshot

NO_TARGET = "it calls no energy, density or gradient; an annotation can name one"
PILOT = 60  # calls to any one function


class Unbound(Exception):
    """The code cannot be judged. The message says why."""


@dataclass(frozen=True)
class Definition:
    name: str
    place: Place
    node: ast.AST
    source: str  # with its comments
    context: str  # the prose around its listing
    on_purpose: bool

    def says(self, severity: Severity, rule: str, message: str) -> Finding:
        return Finding(self.place, severity, rule, f"{self.name} {message}")


@dataclass
class Bench:
    """What all of a document's routines share."""

    names: dict[str, Any]
    text: str
    watcher: Watcher = field(default_factory=Watcher)
    seeds: SharedSeeds = field(default_factory=SharedSeeds)
    definitions: dict[tuple[str, int, str], Definition] = field(default_factory=dict)

    def definition(self, key: Hashable) -> Definition | None:
        if not isinstance(key, CodeType):
            return None
        return self.definitions.get((key.co_filename, key.co_firstlineno, key.co_name))


@dataclass
class Run:
    outputs: dict[str, Any]  # the result, and the arguments, which may have been changed in place
    calls: list[Call]
    work: int
    finished: bool


def globals_of(code: CodeType) -> set[str]:
    inner = (globals_of(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


class Routine:
    """Its inputs are named `x`, `self.x` or `settings.x`, `global:x`, `closure:x` and `f:x`."""

    def __init__(self, bench: Bench, definition: Definition, watched: list[Call]) -> None:
        self.bench, self.definition, self.watched = bench, definition, watched
        self.function: Any = getattr(watched[0].function, "__func__", watched[0].function)
        self.signature = inspect.signature(self.function)
        self.arguments = self.named(watched[0])
        cells = zip(
            self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True
        )
        self.cells = dict(cells)
        # It runs on beyond what it keeps, to see what is called after a long trajectory.
        self.pilot = self.run(seed=1, limit=10 * PILOT, record=True, kept=PILOT)
        own = f"{self.function.__name__}:"
        self.locals = {k: v for k, v in bench.watcher.seen.items() if k.startswith(own)}

    def named(self, call: Call) -> dict[str, Any]:
        owner = [call.function.__self__] if inspect.ismethod(call.function) else []
        bound = invoke(lambda *a, **k: self.signature.bind(*owner, *a, **k), call.arguments)
        bound.apply_defaults()
        return dict(bound.arguments)

    @cached_property
    def callees(self) -> set[Hashable]:
        return {call.key for call in self.pilot.calls}

    @cached_property
    def parts(self) -> list[Definition]:
        return [self.definition, *filter(None, map(self.bench.definition, self.callees))]

    def inputs(self, targets: set[Hashable]) -> dict[str, Any]:
        """Everything that it reads, other than what only the functions `targets` read."""
        own = [c.key for c in self.pilot.calls if not targets & {c.key, *c.callers}]
        codes = [key for key in {self.function.__code__, *own} if isinstance(key, CodeType)]
        read = sorted(set().union(*map(globals_of, codes)))
        found = dict(self.arguments)
        found |= {
            f"global:{name}": self.bench.names[name] for name in read if name in self.bench.names
        }
        for holder, value in list(found.items()):
            if is_authors(value):
                found |= {f"{holder}.{k}": v for k, v in vars(value).items() if k in read}
            elif type(value) is dict:
                found |= {f"{holder}.{k}": v for k, v in value.items() if isinstance(k, str)}
        found |= {f"closure:{name}": cell.cell_contents for name, cell in self.cells.items()}
        return found | self.locals

    def handed(self, targets: set[Hashable]) -> dict[str, Any]:
        """The settings that it gives to its helpers, by their names there. A state is none."""
        found: dict[str, list[Any]] = {}
        for call in self.pilot.calls:
            if isinstance(call.key, CodeType) and not targets & {call.key, *call.callers}:
                bound = invoke(inspect.signature(call.function).bind, call.arguments)
                bound.apply_defaults()
                for name, value in bound.arguments.items():
                    found.setdefault(f"{call.label}:{name}", []).append(value)
        return {
            name: values[-1]
            for name, values in found.items()
            if names.TEMPERATURE(name) or all(same(values[0], value) for value in values)
        }

    def run(
        self,
        changes: Mapping[str, Any] | None = None,
        *,
        seed: int | None = None,
        swaps: Mapping[Hashable, Callable[..., Any]] | None = None,
        limit: float = 5000,
        record: bool = False,
        kept: float = inf,
        repeat: bool = False,
    ) -> Run:
        """With `repeat`, a function of one step is called on its own result until the limit."""
        changes, watcher = changes or {}, self.bench.watcher
        if seed is not None:
            self.bench.seeds.reset(seed)
        watcher.begin(
            keeps=lambda n: record and n <= kept, swaps=swaps or {}, knobs=changes, limit=limit
        )
        arguments, result, finished = snapshot(self.arguments, 4), None, True
        with self._changed(arguments, changes):
            try:
                result = self._call(arguments)
                for _ in range(int(limit) if repeat and self.steps_once else 0):
                    arguments |= {
                        name: follow(result, path) for name, path in self.feedback.items()
                    }
                    result = self._call(arguments)
            except Enough:
                finished = False
        watcher.limit, watcher.swaps, watcher.keeps = inf, {}, lambda _: False
        return Run(
            {"result": result, **arguments}, watcher.calls, watcher.counts.total() + 1, finished
        )

    def _call(self, arguments: dict[str, Any]) -> Any:
        bound = inspect.BoundArguments(self.signature, arguments)
        result = self.function(*bound.args, **bound.kwargs)
        return list(islice(result, PILOT // 3)) if inspect.isgenerator(result) else result

    @contextmanager
    def _changed(self, arguments: dict[str, Any], changes: Mapping[str, Any]) -> Iterator[None]:
        """Globals are put back afterwards, also those that the function itself assigns."""
        shared = self.bench.names
        saved, cells = dict(shared), {name: cell.cell_contents for name, cell in self.cells.items()}
        for name, value in changes.items():
            scope, _, path = name.rpartition(":")
            holder, _, attribute = path.partition(".")
            if scope == "closure":
                self.cells[path].cell_contents = snapshot(value)
            elif scope in ("", "global"):
                home = shared if scope else arguments
                if attribute:
                    home[holder] = snapshot(home[holder])
                    home = vars(home[holder]) if is_authors(home[holder]) else home[holder]
                home[attribute or holder] = snapshot(value)
        try:
            yield
        finally:
            shared.update(saved)
            for name, value in cells.items():
                self.cells[name].cell_contents = value

    @cached_property
    def feedback(self) -> dict[str, Path]:
        """Which part of one call's result the author passed to which argument of the next."""
        first = self.watched[0]
        results = list(leaves(first.result))
        if len(self.watched) > 1 and self.watched[1].number == first.number + 1:
            later = self.named(self.watched[1])
            # Two numbers may be equal by chance, so each result goes to its likeliest argument.
            ranked = sorted(
                later, key=lambda n: (same(later[n], self.arguments[n]), not names.START(n))
            )
            found: dict[str, Path] = {}
            for path, leaf in results:
                takers = [n for n in ranked if same(later[n], leaf) and type(later[n]) is not int]
                found |= dict.fromkeys([n for n in takers if n not in found][:1], path)
            if found:
                return found
        shapes = {
            n: np.shape(v)
            for n, v in self.arguments.items()
            if names.START(n) and numeric(v) is not None
        }
        shaped = [(n, path) for n in shapes for path, leaf in results if leaf.shape == shapes[n]]
        return dict(shaped) if len(shaped) == len(results) == 1 else {}

    @cached_property
    def _most_calls(self) -> float:
        counts = Counter(call.key for call in self.pilot.calls)
        return max(counts.values(), default=0) if self.pilot.finished else inf

    @property
    def is_brief(self) -> bool:
        return self._most_calls < PILOT

    @property
    def steps_once(self) -> bool:
        return self._most_calls <= 2


def settings(inputs: Mapping[str, Any]) -> dict[str, float]:
    """The positive numbers among the inputs that are not computed from others."""
    numbers = {name: scalar(value) for name, value in inputs.items() if "::" not in name}
    return {name: value for name, value in numbers.items() if value and 0 < value < inf}


def spoken(name: str) -> str:
    """An input's name as the author wrote it."""
    return name.rpartition(":")[2]
