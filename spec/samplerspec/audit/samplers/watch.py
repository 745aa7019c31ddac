"""Watching the author's calls, and turning the constants inside a function into inputs.

The code is rewritten so that `f(x)` is `__watch__(f, "f")(x)`, and a function's opening
`x = 0.0` is `x = __knob__("f:x", 0.0)`. Neither changes anything until a probe asks.
"""

import ast
import builtins
import copy
import random
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from samplerspec.audit.samplers import names

_LIBRARIES = {"np", "numpy", "math", "plt", "rng", "random", "ax", "torch", "jnp"}
_METHODS = {"append", "copy", "sum", "mean", "dot", "reshape", "normal", "random", "uniform"}
_DENSITIES = ("pdf", "logpdf", "pmf", "logpmf")
_LONG_COUNT = 100


class Enough(BaseException):
    """Ends a run from inside. An author's `except Exception` lets it through."""


@dataclass
class Call:
    key: Hashable  # the code of an author's function, or the name of a library's
    label: str
    function: Callable[..., Any]
    arguments: dict[int | str, Any]  # by position or keyword, as they were before the call
    callers: tuple[Hashable, ...]
    result: Any = None
    number: int = 0  # among the calls of this function


def by_slot(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[int | str, Any]:
    return dict([*enumerate(args), *kwargs.items()])


def invoke(function: Callable[..., Any], arguments: dict[int | str, Any]) -> Any:
    positional = [value for slot, value in arguments.items() if isinstance(slot, int)]
    return function(*positional, **{k: v for k, v in arguments.items() if isinstance(k, str)})


def is_authors(value: Any) -> bool:
    """An instance of a class that the document defines."""
    return type(value).__module__ == "__main__" and hasattr(value, "__dict__")


def snapshot(value: Any, depth: int = 3) -> Any:
    """A copy of data that shares functions and generators, which a deep copy would replay."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, float | int | ModuleType | random.Random) or not depth:
        return value
    if type(value) in (list, tuple):
        return type(value)(snapshot(item, depth - 1) for item in value)
    if type(value) is dict:
        return {key: snapshot(item, depth - 1) for key, item in value.items()}
    if is_authors(value):
        value = copy.copy(value)
        vars(value).update(snapshot(vars(value), depth))
    return value


@dataclass
class Watcher:
    calls: list[Call] = field(default_factory=list)  # in the order in which they began
    counts: Counter[Hashable] = field(default_factory=Counter)
    keeps: Callable[[int], bool] = lambda number: False
    swaps: dict[Hashable, Callable[..., Any]] = field(default_factory=dict)
    knobs: dict[str, Any] = field(default_factory=dict)  # values to put in
    seen: dict[str, Any] = field(default_factory=dict)  # values that were there
    limit: float = np.inf  # of calls to any one function
    stack: tuple[Hashable, ...] = ()

    def begin(self, **settings: Any) -> None:
        vars(self).update(vars(Watcher(**settings)))

    def knob(self, name: str, value: Any) -> Any:
        if name in self.knobs:
            return snapshot(self.knobs[name])
        if name not in self.seen:
            self.seen[name] = snapshot(value)
        return value

    def watch(self, function: Any, label: str) -> Any:
        if is_authors(function) and callable(function):
            function = function.__call__
        key = getattr(function, "__code__", None)
        if not (isinstance(key, CodeType) and key.co_filename[1:-1].isdigit()):
            if not _may_be_target(function, label):
                return function
            key = label
        return partial(self._call, key, label, function)

    def _call(self, key: Hashable, label: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.counts[key] = number = self.counts[key] + 1
        if number > self.limit:
            raise Enough
        chosen = self.swaps.get(key, function)
        if not self.keeps(number):
            return chosen(*args, **kwargs)
        arguments = snapshot(by_slot(args, kwargs), 4)
        if is_authors(getattr(function, "__self__", None)):
            function = function.__func__.__get__(snapshot(function.__self__))
        call = Call(key, label, function, arguments, self.stack, number=number)
        self.calls.append(call)
        self.stack += (key,)
        try:
            result = chosen(*args, **kwargs)
        finally:
            self.stack = call.callers
        call.result = snapshot(result)
        return result


def _may_be_target(function: Any, label: str) -> bool:
    if isinstance(function, type) or (
        isinstance(function, np.ufunc) and label == function.__name__
    ):
        return False
    if getattr(function, "__name__", "") in _DENSITIES or isinstance(
        function, partial | np.vectorize
    ):
        return True
    hints = names.GRADIENT, names.LOG_DENSITY, names.ENERGY
    return label.isidentifier() and label != "grad" and any(hint(label) for hint in hints)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.owner = ""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        label = ast.unparse(node.func)
        self.generic_visit(node)
        path = label.split(".")
        library = path[1:] and (path[0] in _LIBRARIES or path[-1] in _METHODS)
        if not library and not hasattr(builtins, label):
            node.func = _call("__watch__", node.func, ast.Constant(label))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if self.owner and type(node.value) is int and node.value >= _LONG_COUNT:
            return _call("__knob__", ast.Constant(f"{self.owner}:{node.value}"), node)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        return node  # a pattern's constants cannot be calls

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self.owner = self.owner, node.name
        taken = {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        opening = True
        for index, statement in enumerate(node.body):
            opening &= not isinstance(statement, ast.For | ast.While)
            if opening and isinstance(statement, ast.Assign):
                statement.value = self._knobs(statement.targets[0], statement.value, taken)
            else:
                node.body[index] = self.visit(statement)
        self.owner = outer
        return node

    def _knobs(self, target: ast.expr, value: ast.expr, taken: set[str]) -> ast.expr:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            if len(target.elts) == len(value.elts):
                pairs = zip(target.elts, value.elts, strict=True)
                value.elts = [self._knobs(*pair, taken) for pair in pairs]
            return value
        name = ast.unparse(target)
        literal = not any(isinstance(node, ast.Name) for node in ast.walk(value))
        visited: ast.expr = value if literal else self.visit(value)
        if name in taken or isinstance(value, ast.Starred):
            return visited
        taken.add(name)
        # Two colons mark a value that is computed from others, and so is no setting of its own.
        return _call(
            "__knob__", ast.Constant(f"{self.owner}{':' if literal else '::'}{name}"), visited
        )


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def rewrite(statement: ast.stmt) -> ast.stmt:
    rewritten: ast.stmt = _Rewriter().visit(copy.deepcopy(statement))
    return ast.fix_missing_locations(rewritten)
