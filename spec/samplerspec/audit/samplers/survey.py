"""The worker's run in which the author's calls are watched, and what they call is judged."""

import ast
import inspect
import io
from collections.abc import Hashable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from types import CodeType
from typing import Any

import numpy as np

from samplerspec.audit import intent
from samplerspec.audit.annotations import Declaration
from samplerspec.audit.document import Document, Finding, Listing
from samplerspec.audit.rerun.process import Limits
from samplerspec.audit.rerun.session import Session, python_of, time_limit
from samplerspec.audit.samplers import names, scripts
from samplerspec.audit.samplers.gradients import described, judge_gradient
from samplerspec.audit.samplers.guess import guessed_calls
from samplerspec.audit.samplers.kinds import judge, judge_declared
from samplerspec.audit.samplers.routine import Bench, Definition, Routine, Unbound
from samplerspec.audit.samplers.watch import Call, rewrite

_VARIANTS = 3  # of one function, by the functions and switches that it is handed
_ATTEMPTS = 3


def survey(
    document: Document, limits: Limits, declarations: list[Declaration]
) -> Iterator[Finding]:
    with Session(limits.listing) as session, np.errstate(all="ignore"):
        text = "\n".join(
            [*(p.text for p in document.prose), *(each.code for each in document.listings)]
        )
        surveyor = _Surveyor(document, Bench(session.names, text), limits, declarations)
        for index, listing in enumerate(document.listings):
            if not listing.skipped:
                surveyor.enter(listing, f"<{index}>")
                session.run(listing, f"<{index}>", surveyor.prepare, surveyor.inspect)
                yield from surveyor.drain()
        surveyor.finish()
        yield from surveyor.drain()


class _Surveyor:
    def __init__(
        self, document: Document, bench: Bench, limits: Limits, declarations: list[Declaration]
    ) -> None:
        self.document, self.bench, self.limits = document, bench, limits
        self.declared = {declaration.name: declaration for declaration in declarations}
        self.findings: list[Finding] = []
        self.verdicts: dict[Hashable, list[tuple[str, Finding]]] = {}  # with the kind, by code
        self.reasons: dict[Definition, str] = {}
        self.covered: set[Definition] = set()
        self.tried: dict[Hashable, list[Hashable]] = {}
        self.last_calls: dict[Hashable, Call] = {}
        self.gradients: set[Hashable] = set()
        bench.names.update(__watch__=bench.watcher.watch, __knob__=bench.watcher.knob)

    def enter(self, listing: Listing, filename: str) -> None:
        self.listing, self.filename = listing, filename
        self.lines, self.context = python_of(listing).split("\n"), self.document.around(listing)

    def drain(self) -> list[Finding]:
        found, self.findings = self.findings, []
        return found

    def define(self, node: Any, name: str, code_name: str) -> Definition:
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
        heading = first - 1 - (first > 1 and self.lines[first - 2].lstrip().startswith("#"))
        source = "\n".join(self.lines[heading : node.end_lineno])
        place = self.listing.place.down(node.lineno - 1)
        wrong = self.listing.on_purpose or intent.labelled_wrong(name, source)
        definition = Definition(name, place, node, source, self.context, wrong)
        self.bench.definitions[self.filename, first, code_name] = definition
        return definition

    def prepare(self, statement: ast.stmt) -> ast.stmt:
        for parent in [ast.Module([statement], []), *ast.walk(statement)]:
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.FunctionDef):
                    owner = f"{parent.name}." if isinstance(parent, ast.ClassDef) else ""
                    self.define(node, owner + node.name, node.name)
                elif isinstance(node, ast.Lambda):
                    name = (
                        ast.unparse(parent.targets[0])
                        if isinstance(parent, ast.Assign)
                        else "lambda"
                    )
                    self.define(node, name, "<lambda>")
        self.bench.watcher.begin(keeps=lambda n: n <= 4 or n & (n - 1) == 0)
        return rewrite(statement)

    def inspect(self, block: list[ast.stmt], index: int) -> None:
        """Judge what a statement called, the innermost first, while its names still hold."""
        calls = [call for call in self.bench.watcher.calls if isinstance(call.key, CodeType)]
        self.bench.watcher.begin()
        self.last_calls |= {call.key: call for call in reversed(calls)}
        groups: dict[Hashable, list[Call]] = {}
        for call in sorted(calls, key=lambda call: -len(call.callers)):
            groups.setdefault((call.key, _variant(call)), []).append(call)
        with redirect_stdout(io.StringIO()):
            for group in groups.values():
                self.check_gradient(group[0].function, group[0], {call.key for call in calls})
                self.consider(sorted(group, key=lambda call: call.number))
            for before, loop in scripts.loops_in(block, index):
                if (calls or scripts.draws(loop)) and self.consider_loop(before, loop):
                    break

    def consider_loop(self, before: list[ast.stmt], loop: ast.stmt) -> bool:
        node = scripts.as_function(before, loop, set(self.bench.names))
        self.define(node, "the loop", node.name)
        scope: dict[str, Any] = {}
        with suppress(SyntaxError):
            exec(
                compile(ast.Module([rewrite(node)], []), self.filename, "exec"),
                self.bench.names,
                scope,
            )
            function = scope[node.name]
            arguments: dict[int | str, Any] = {
                a.arg: self.bench.names[a.arg] for a in node.args.args
            }
            return self.consider([Call(function.__code__, "loop", function, arguments, ())])
        return False

    def consider(self, watched: list[Call]) -> bool:
        key, variant = watched[0].key, _variant(watched[0])
        definition, tried = self.bench.definition(key), self.tried.setdefault(key, [])
        settled = key in self.verdicts and (variant in tried or len(tried) >= _VARIANTS)
        if definition is None or settled or (key not in self.verdicts and len(tried) >= _ATTEMPTS):
            return False
        tried.append(variant)
        try:
            with time_limit(self.limits.listing / 2):
                verdict = self.judge(Routine(self.bench, definition, watched))
        except Unbound as reason:
            self.reasons[definition] = str(reason)
        except KeyboardInterrupt:
            self.reasons[definition] = "judging it ran out of time"
            tried += [None] * _ATTEMPTS
        except (Exception, SystemExit) as error:
            self.reasons[definition] = f"it raised {type(error).__name__} when it was called again"
        else:
            return verdict
        return False

    def judge(self, routine: Routine) -> bool:
        definition = routine.definition
        inner = [verdict for key in routine.callees for verdict in self.verdicts.get(key, [])]
        if inner:
            self.covered.add(definition)
        if declaration := self.declared.get(definition.name):
            kind, finding = "declared", judge_declared(routine, declaration)
        elif verdict := judge(routine, inner):
            kind, finding = verdict
        else:
            return bool(inner)
        # As in `correct=False`, or `buggy=True`.
        flags = {
            n: v for n, v in routine.arguments.items() if isinstance(v, bool) and names.SWITCH(n)
        }
        switched = any(value == intent.labelled_wrong(name, "") for name, value in flags.items())
        finding = self.excused(finding, routine.parts, switched)
        self.verdicts.setdefault(routine.watched[0].key, []).append((kind, finding))
        self.covered.update(routine.parts)
        self.findings.append(finding)
        return True

    def excused(self, finding: Finding, parts: list[Definition], switched: bool = False) -> Finding:
        announced = intent.announces_mistake(f"{parts[0].context}\n\n{self.context}")
        if finding.severity == "error" and (
            switched
            or announced
            or self.listing.on_purpose
            or any(part.on_purpose for part in parts)
        ):
            return replace(
                finding, severity="note", message=f"{finding.message} (taken to be on purpose)"
            )
        return finding

    def check_gradient(self, function: Any, call: Call, together: set[Hashable]) -> None:
        definition = self.bench.definition(call.key)
        if definition is None or not names.GRADIENT(definition.name) or call.key in self.gradients:
            return
        owner = getattr(function, "__self__", None)
        methods = [getattr(owner, name) for name in vars(type(owner))] if owner else []
        called = [self.last_calls[key].function for key in together]
        with suppress(Exception, KeyboardInterrupt), time_limit(self.limits.listing / 2):
            others = {
                f.__code__: f
                for f in [*self.bench.names.values(), *called, *methods]
                if inspect.isfunction(f) or inspect.ismethod(f)
            }
            functions = [
                described(self.bench, f, self.last_calls.get(code)) for code, f in others.items()
            ]
            energies = [
                f
                for f in functions
                if f and not names.GRADIENT(f.definition.name) and _is_formula(f.definition)
            ]
            gradient = described(self.bench, function, call)
            if gradient and (finding := judge_gradient(self.bench, gradient, energies, together)):
                self.gradients.add(call.key)
                self.findings.append(self.excused(finding, [definition]))

    def finish(self) -> None:
        """Call by name what the document never called, and own up to all that went unjudged."""
        self.context = ""
        functions = [f for f in list(self.bench.names.values()) if inspect.isfunction(f)]
        with redirect_stdout(io.StringIO()):
            for function in functions:
                definition = self.bench.definition(function.__code__)
                if definition is None or function.__code__ in self.last_calls:
                    continue
                for call in guessed_calls(self.bench, function):
                    self.check_gradient(function, call, set())
                    if self.is_candidate(definition) and self.consider([call]):
                        break
        for definition in self.bench.definitions.values():
            if self.is_candidate(definition) and definition not in self.covered:
                reason = self.reasons.get(
                    definition, "no call of it was seen, and its names suggest none"
                )
                self.findings.append(
                    definition.says("note", "sampler.unassessed", f"was not assessed: {reason}")
                )

    def is_candidate(self, definition: Definition) -> bool:
        loops = any(isinstance(node, ast.For | ast.While) for node in ast.walk(definition.node))
        named = names.SAMPLER(definition.name) or definition.name in self.declared
        return (
            named
            or scripts.tosses_a_coin(definition.node)
            or (loops and scripts.draws(definition.node))
        )


def _variant(call: Call) -> Hashable:
    values = call.arguments.values()
    return tuple(
        getattr(v, "__code__", None) or v
        for v in values
        if inspect.isroutine(v) or isinstance(v, bool | str)
    )


def _is_formula(definition: Definition) -> bool:
    """Only what could be an energy is called to see whether it is one."""
    returns = isinstance(definition.node, ast.Lambda) or "return" in definition.source
    busy = (
        names.SAMPLER(definition.name)
        or scripts.draws(definition.node)
        or "plt." in definition.source
    )
    return returns and not busy
