"""The worker's run in which the author's calls are watched, and what they call is judged."""

import ast
import inspect
from collections.abc import Hashable, Iterator
from contextlib import suppress
from time import process_time
from types import CodeType
from typing import Any

import numpy as np

from samplerspec.audit import intent
from samplerspec.audit.annotations import Declaration
from samplerspec.audit.document import Document, Finding
from samplerspec.audit.rerun.limits import Limits
from samplerspec.audit.rerun.session import Session, python_of, time_limit
from samplerspec.audit.samplers import names, scripts
from samplerspec.audit.samplers.definitions import Source, looks_like_sampler
from samplerspec.audit.samplers.gradients import judge_gradient
from samplerspec.audit.samplers.guess import guessed_calls
from samplerspec.audit.samplers.kinds import judge, judge_declared
from samplerspec.audit.samplers.record import Entry, Record
from samplerspec.audit.samplers.routine import Bench, Definition, Routine, Unbound, globals_of
from samplerspec.audit.samplers.watch import Call, rewrite

_SLOW = 3  # seconds of CPU
_ATTEMPTS = 3  # at one function, which may be handed other targets or switches each time


def survey(
    document: Document, limits: Limits, declarations: list[Declaration]
) -> Iterator[list[Finding]]:
    """All the findings so far, after each listing. A later listing can excuse an earlier one."""
    text = "\n".join(
        [*(p.text for p in document.prose), *(each.code for each in document.listings)]
    )
    session = Session(limits.listing)
    with np.errstate(all="ignore"):
        surveyor = _Surveyor(Bench(session.names, text), limits.listing / 2, declarations)
        for index, listing in enumerate(document.listings):
            if not listing.skipped:
                lines, context = python_of(listing).split("\n"), document.around(listing)
                surveyor.source = Source(surveyor.bench, listing, f"<{index}>", lines, context)
                session.run(listing, f"<{index}>", surveyor.prepare, surveyor.inspect)
                yield list(surveyor.record.findings())
        surveyor.call_the_uncalled()
        yield [*surveyor.record.findings(), *surveyor.unassessed()]


class _Surveyor:
    source: Source

    def __init__(self, bench: Bench, seconds: float, declarations: list[Declaration]) -> None:
        self.bench, self.seconds, self.record = bench, seconds, Record()
        self.declared = {declaration.name: declaration for declaration in declarations}
        self.reasons: dict[Definition, str] = {}
        self.covered: set[Definition] = set()
        self.tried: dict[Hashable, list[Hashable]] = {}
        self.calls: dict[Hashable, Call] = {}  # a recent one of each function
        self.guessing, self.started = False, 0.0
        bench.names.update(__watch__=bench.watcher.watch, __knob__=bench.watcher.knob)

    def prepare(self, statement: ast.stmt) -> ast.stmt:
        self.source.define_all(statement)
        self.bench.watcher.begin(keeps=lambda n: n <= 4 or n & (n - 1) == 0)
        self.started = process_time()
        return rewrite(statement)

    def inspect(self, block: list[ast.stmt], index: int) -> None:
        """Judge what a statement called, the innermost first, while its names still hold."""
        calls = [call for call in self.bench.watcher.calls if isinstance(call.key, CodeType)]
        slow = process_time() - self.started > _SLOW
        self.bench.watcher.begin()
        self.calls |= {call.key: call for call in reversed(calls)}
        groups: dict[Hashable, list[Call]] = {}
        for call in sorted(calls, key=lambda call: -len(call.callers)):
            groups.setdefault((call.key, _variant(call)), []).append(call)
        for group in groups.values():
            self.check_gradient(group[0], {call.key for call in calls})
            if self.is_worth_rerunning(group[0], slow):
                self.consider(sorted(group, key=lambda call: call.number))
        for before, loop in scripts.loops_in(block, index):
            if (calls or (scripts.draws(loop) and not slow)) and self.consider_loop(before, loop):
                break

    def is_worth_rerunning(self, call: Call, slow: bool) -> bool:
        """Code that calls nothing cannot be cut short, and can be judged only by its noise."""
        definition = self.bench.definition(call.key)
        if definition is None:
            return False
        if definition.name in self.declared or "__watch__" in globals_of(call.function.__code__):
            return True
        if slow:
            self.reasons[definition] = "it calls no target, and is slow to run again"
        return scripts.draws(definition.node) and not slow

    def consider_loop(self, before: list[ast.stmt], loop: ast.stmt) -> bool:
        shared, scope = self.bench.names, dict[str, Any]()
        node = scripts.as_function(before, loop, set(shared))
        self.source.define(node, "the loop", node.name)
        with suppress(SyntaxError):
            exec(
                compile(ast.Module([rewrite(node)], []), self.source.filename, "exec"),
                shared,
                scope,
            )
            function = scope[node.name]
            arguments: dict[int | str, Any] = {a.arg: shared[a.arg] for a in node.args.args}
            return self.consider([Call(function.__code__, node.name, function, arguments, ())])
        return False

    def consider(self, watched: list[Call]) -> bool:
        """Whether it, or what it calls, has now been judged."""
        key, variant = watched[0].key, _variant(watched[0])
        definition, tried = self.bench.definition(key), self.tried.setdefault(key, [])
        if (
            definition is None
            or len(tried) >= _ATTEMPTS
            or (variant in tried and self.record.of(key))
        ):
            return False
        tried.append(variant)
        try:
            with time_limit(self.seconds):
                return self.judge(Routine(self.bench, definition, watched))
        except Unbound as reason:
            self.reasons[definition] = str(reason)
        except KeyboardInterrupt:
            self.reasons[definition] = "judging it ran out of time"
            tried += [None] * _ATTEMPTS
        except (Exception, SystemExit) as error:
            self.reasons[definition] = f"calling it again raised {error!r:.100}"
        return False

    def judge(self, routine: Routine) -> bool:
        definition = routine.definition
        inner = [(e.kind, e.finding) for key in routine.callees for e in self.record.of(key)]
        if any(kind != "integrator" for kind, _ in inner):
            self.covered.add(definition)
        if declaration := self.declared.get(definition.name):
            kind, finding = "declared", judge_declared(routine, declaration)
        elif verdict := judge(routine, inner):
            kind, finding = verdict
        else:
            self.covered.update([definition] * bool(inner))
            return bool(inner)
        switches = {n: v for n, v in routine.arguments.items() if isinstance(v, bool | str)}
        # As in `correct=False`, or `buggy=True`.
        off = any(
            v is intent.labelled_wrong(n, "") and names.SWITCH(n) for n, v in switches.items()
        )
        context = definition.context + f"\n\n{self.source.context}" * (not self.guessing)
        marked = off or (self.source.listing.on_purpose and not self.guessing)
        key = routine.watched[0].key
        entry = Entry(key, kind, finding, routine.parts, tuple(switches.values()), context, marked)
        self.record.entries.append(entry)
        self.covered.update(routine.parts)
        return True

    def check_gradient(self, call: Call, together: set[Hashable]) -> None:
        definition, key = self.bench.definition(call.key), ("gradient", call.key)
        if definition is None or not names.GRADIENT(definition.name) or self.record.of(key):
            return
        with suppress(Exception, KeyboardInterrupt), time_limit(self.seconds):
            if finding := judge_gradient(self.bench, call, self.calls, together):
                entry = Entry(key, "gradient", finding, [definition], context=definition.context)
                self.record.entries.append(entry)

    def call_the_uncalled(self) -> None:
        self.guessing = True
        for function in [f for f in self.bench.names.values() if inspect.isfunction(f)]:
            definition = self.bench.definition(function.__code__)
            if definition is None or function.__code__ in self.calls:
                continue
            for call in guessed_calls(self.bench, function):
                self.check_gradient(call, set())
                if self.is_candidate(definition) and self.consider([call]):
                    break

    def is_candidate(self, definition: Definition) -> bool:
        return definition.name in self.declared or looks_like_sampler(definition)

    def unassessed(self) -> Iterator[Finding]:
        for definition in self.bench.definitions.values():
            if self.is_candidate(definition) and definition not in self.covered:
                reason = self.reasons.get(definition, "no call of it could be watched or guessed")
                yield definition.says("note", "sampler.unassessed", f"was not assessed: {reason}")


def _variant(call: Call) -> Hashable:
    chosen = [
        v for v in call.arguments.values() if inspect.isroutine(v) or isinstance(v, bool | str)
    ]
    return tuple(getattr(value, "__code__", value) for value in chosen)
