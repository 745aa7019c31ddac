"""Binding a Markov chain: which input is its start, and where in its result its states are."""

import ast
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.hooks import Hook, Hooks
from samplerspec.audit.samplers.routine import Routine, Run, Unbound, settings
from samplerspec.audit.samplers.values import Path, follow, leaves, like, numeric, same

_STEPS = 20
_SHORT = 1500  # calls to the target


@dataclass(frozen=True)
class Chain:
    routine: Routine
    inputs: Mapping[str, Any]
    starts: tuple[str, ...]  # one input, or one for each coordinate
    shape: tuple[int, ...]
    targets: frozenset[Hashable] = frozenset()  # the functions that make up its target
    whole: bool = False  # its states are integers
    caches: Mapping[str, Hook] = field(default_factory=dict)  # inputs that hold a hook's value
    outputs: tuple[Path, ...] = ()  # one array, or one for each coordinate
    transposed: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    swaps: Mapping[Hashable, Callable[..., Any]] = field(default_factory=dict)

    def changed(self, changes: Mapping[str, Any]) -> "Chain":
        return replace(self, changes={**self.changes, **changes})

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def start(self) -> Array:
        parts = [np.ravel(self.inputs[name]).astype(float) for name in self.starts]
        return np.concatenate([part[: self.size // len(parts)] for part in parts])

    def run(self, x: Array, after: Run | None = None, **options: Any) -> Run:
        """With `after`, it is handed the values that it cached then, as its author hands them."""
        changes = dict(self.changes)
        for name, part in zip(self.starts, np.split(x, len(self.starts)), strict=True):
            model = self.inputs[name]
            if np.size(model) == part.size:
                changes[name] = like(model, part)
            else:  # the first row of the array that will hold the chain
                changes[name] = list(model) if isinstance(model, list) else np.array(model)
                changes[name][0] = like(model[0], part)
        for name, hook in self.caches.items():
            kept = (
                follow(after.outputs["result"], self.routine.feedback[name]) if after else hook(x)
            )
            changes[name] = like(self.inputs[name], kept)
        return self.routine.run(changes, swaps=self.swaps, limit=20 * _SHORT, **options)

    def states(self, run: Run) -> Array:
        """One a row."""
        if not run.finished:
            raise Unbound("a run of it takes too long")
        parts = [np.asarray(follow(run.outputs, path), dtype=float) for path in self.outputs]
        width = self.size // len(parts)
        rows = np.hstack(
            [(part.T if self.transposed else part).reshape(-1, width) for part in parts]
        )
        filled = np.flatnonzero(rows.any(axis=1))  # an array's ends may never have been written
        return rows if self.whole or not filled.size else rows[filled[0] : filled[-1] + 1]

    def advance(self, x: Array) -> tuple[Array, int]:
        """The states of a short run from `x`, and the work that it took."""
        rows, work, run = np.empty((0, self.size)), 0, None
        while len(rows) < _STEPS // 2 and work < 10 * _STEPS:
            run = self.run(rows[-1] if len(rows) else x, run)
            new, work = self.states(run), work + run.work
            rows = np.vstack([rows, new])
            if len(new) != 1 or not np.isfinite(new).all():
                break
        return rows if len(rows) else x[None], work


def bind(routine: Routine, hooks: Hooks) -> list[Chain]:
    """One chain for each array in the result that may be the samples."""
    inputs = routine.inputs(hooks.keys)
    every = sorted(hooks.energies, key=lambda hook: len(hook.slots)) + hooks.gradients
    for hook in every:
        changes = shortened(routine, inputs, hook)
        routine.run(changes, seed=1, limit=2)
        inputs = inputs | {
            k: v for k, v in routine.bench.watcher.seen.items() if k in routine.locals
        }
        for starts in _candidates(routine, inputs, hook.start.size):
            chain = Chain(
                routine, inputs, starts, hook.start.shape, frozenset(hooks.keys), changes=changes
            )
            try:
                if found := _confirmed(chain, hook, hooks.energies, every):
                    return found
            except Exception:
                continue  # it was not the start
    raise Unbound("no input was found to be its start, or no output its states")


def declared_chains(routine: Routine, state: str) -> list[Chain]:
    """The first array in the result that is made of states. The author vouches for the rest."""
    inputs = routine.inputs(set())
    counts = {n: _STEPS for n, v in settings(inputs).items() if names.COUNT(n) and v > _STEPS}
    burn = {name: 0 for name in settings(inputs) if names.BURN_IN(name)}
    chain = Chain(routine, inputs, (state,), np.shape(inputs[state]), changes=counts | burn)
    layouts = _layouts(chain, chain.run(chain.start))
    return [layout for layout in layouts if layout.outputs[0][0] == "result"][:1]


def shortened(routine: Routine, inputs: Mapping[str, Any], hook: Hook) -> dict[str, Any]:
    """Changes to its counts under which a run is a few steps long."""
    counts = {
        name: value
        for name, value in settings(inputs).items()
        if value >= _STEPS
        and value % 1 == 0
        and (value not in hook.start.shape or names.COUNT(name))
    }
    burn = {
        name: 0 for name, value in settings(inputs).items() if names.BURN_IN(name) and value >= 1
    }
    ranked = sorted(counts.keys() - burn.keys(), key=lambda name: (-counts[name], name))
    options: list[dict[str, Any]] = [{}] if routine.is_brief else []
    options += [burn | {name: _STEPS} for name in ranked[:4]]
    for longest in ranked[:2]:
        shrink = _STEPS / counts[longest]
        options.append(
            {n: max(int(v * shrink), 1) for n, v in counts.items() if v <= counts[longest]}
        )
    for changes in [*options, {}]:
        with suppress(Exception):
            run = routine.run(changes, seed=1, limit=_SHORT, record=True)
            first = next(call for call in run.calls if call.key == hook.key)
            # A count may also be the size of the data, which belongs to the target.
            if run.finished and same(first.result, hook(hook.point(first.arguments))):
                return changes
    raise Unbound("no count was found that shortens its run")


def _candidates(
    routine: Routine, inputs: Mapping[str, Any], size: int
) -> Iterator[tuple[str, ...]]:
    # In a function of one step, what is computed before any loop is the proposal.
    loops = any(isinstance(node, ast.For | ast.While) for node in ast.walk(routine.definition.node))
    arrays = {
        n: a
        for n, v in inputs.items()
        if (loops or "::" not in n) and (a := numeric(v)) is not None
    }
    fitting = [name for name, array in arrays.items() if array.size == size]
    yield from ((name,) for name in sorted(fitting, key=lambda name: not names.START(name)))
    yield from (
        (n,) for n, a in arrays.items() if a.size > size and a[0].size == size and "::" in n
    )
    numbers = [name for name, array in arrays.items() if not array.ndim] if size in (2, 3) else []
    yield from (tuple(numbers[at : at + size]) for at in range(len(numbers) - size + 1))


def _confirmed(chain: Chain, hook: Hook, energies: list[Hook], hooks: list[Hook]) -> list[Chain]:
    """A start must reach the target, and the states must be points where it was evaluated."""
    old = chain.start
    visited = np.array(hook.points(chain.run(old, seed=1, record=True)))
    if _reads_later_rows(chain, hook, visited):
        return []
    whole = len(visited) > 1 and not np.any(visited % 1)
    caches = {
        name: h
        for name, value in chain.inputs.items()
        for h in hooks
        if name in chain.routine.feedback
        and name not in chain.starts
        and h.start.size == old.size
        and same(value, h(old))
    }
    chain = replace(chain, whole=whole, caches=caches)
    x = old + (1 if whole else 0.0137 * (1 + np.arange(old.size) / old.size))
    runs = [chain.run(x, seed=seed, record=True) for seed in range(4)]
    width = old.size // np.size(hook.call.result) if hook in energies else old.size

    def rows(*arrays: Array) -> set[bytes]:
        """Of each chain, where several advance together."""
        return {r.tobytes() for a in arrays if a.size % width == 0 for r in a.reshape(-1, width)}

    seen = [rows(*(p for h in hooks for p in h.points(run))) for run in runs]
    if not all(caches or rows(x) <= points for points in seen):
        return []
    if not whole and any(rows(old) & points for points in seen):
        return []
    found = []
    for option in _layouts(chain, runs[0]):
        with suppress(ValueError, KeyError, IndexError, TypeError):
            tables = [option.states(run) for run in runs]
            # A rejected step that records nothing leaves its row of zeros.
            allowed = rows(x, 0 * x) if len(tables[0]) > 2 else rows(x)
            known = all(rows(t) <= points | allowed for t, points in zip(tables, seen, strict=True))
            if known and any(table.any() for table in tables):
                found.append((option, tables))
    return _preferred(found, x, [len(points) * width // old.size for points in seen])


def _reads_later_rows(chain: Chain, hook: Hook, visited: Array) -> bool:
    """Then its start's array holds an ensemble of walkers, and not room for the chain."""
    name = chain.starts[0]
    if np.size(chain.inputs[name]) <= chain.size:
        return False
    shifted = like(chain.inputs[name], np.add(chain.inputs[name], 0.1))
    other = replace(chain, inputs={**chain.inputs, name: shifted})
    return not same(hook.points(other.run(chain.start, seed=1, record=True)), visited)


def _layouts(chain: Chain, run: Run) -> Iterator[Chain]:
    arrays = dict(leaves(run.outputs))
    for path, array in arrays.items():
        if array.size % chain.size == 0:
            yield replace(chain, outputs=(path,))
            if array.ndim == 2 and chain.size > 1 and len(array) == chain.size:
                yield replace(chain, outputs=(path,), transposed=True)
    paths = list(arrays)
    for at in range(len(paths) - chain.size + 1) if chain.size in (2, 3) else ():
        yield replace(chain, outputs=tuple(paths[at : at + chain.size]))


def _preferred(
    found: list[tuple[Chain, list[Array]]], x: Array, evaluated: list[int]
) -> list[Chain]:
    """Whole chains before single states, and neither an untouched start nor all the proposals."""

    def rank(option: tuple[Chain, list[Array]]) -> tuple[bool, bool, bool]:
        chain, tables = option
        proposals = all(
            len(np.unique(t, axis=0)) >= max(n - 1, 3)
            for t, n in zip(tables, evaluated, strict=True)
        )
        untouched = chain.outputs[0][0] != "result" and all((t == x).all() for t in tables)
        return untouched, proposals, max(map(len, tables)) == 1

    best = min([*map(rank, found), (False, True, True)])
    return [option[0] for option in found if rank(option) == best][:3]
