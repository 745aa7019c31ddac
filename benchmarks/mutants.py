"""Do the tests bite? Mutate the reference, and see that some claim or law turns red.

    python benchmarks/mutants.py [-k TEXT] [FILE...]

Every sign, factor of 2, square root and order of dependent updates in a function is changed, one
at a time, in a forked process: no file is written. A mutant faces the checks that call its
function, cheapest first. The exit status is 1 if one changed a measurement and nothing turned red.
"""

import argparse
import ast
import copy
import inspect
import multiprocessing
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import hypothesis.strategies  # noqa: F401 (imported once here, not in every fork)
import numpy as np

import samplerspec_reference
from samplerspec.checks.perform import perform
from samplerspec.checks.result import Result
from samplerspec.claims import all_claims
from samplerspec.claims.claim import reference
from samplerspec.contract.sampler import Sampler
from samplerspec.run.job import checks_of

ROOT = Path(samplerspec_reference.__file__).parent
PATIENCE = 120  # seconds, after which a mutant counts as hung

Job = Callable[[], Result]


@dataclass(frozen=True)
class Mutant:
    function: Any
    code: CodeType
    line: int
    change: str


@dataclass(frozen=True)
class Baseline:
    job: Job
    result: Result
    calls: set[tuple[str, str]]


def variants(node: ast.AST) -> Iterator[ast.AST]:
    """What one node can be mistyped as."""
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=term) if is_noise(term):
            pass  # z and −z have the same law
        case ast.BinOp(op=ast.Add() | ast.Sub()) | ast.AugAssign(op=ast.Add() | ast.Sub()):
            flipped = copy.copy(node)
            flipped.op = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
            yield flipped
        case ast.UnaryOp(op=ast.USub()):
            yield node.operand
        case ast.Call(func=ast.Name("sqrt") | ast.Attribute(attr="sqrt")):
            yield node.args[0]
        case ast.Constant(value=2 | 0.5):
            yield ast.Constant(1)
        case ast.For() | ast.While() | ast.FunctionDef():
            for i, (first, second) in enumerate(pairwise(node.body)):
                if order_matters(first, second):
                    swapped = copy.copy(node)
                    swapped.body = [*node.body[:i], second, first, *node.body[i + 2 :]]
                    yield swapped


def is_noise(term: ast.expr) -> bool:
    if isinstance(term, ast.BinOp) and isinstance(term.op, ast.Mult):
        return is_noise(term.left) or is_noise(term.right)
    return isinstance(term, ast.Call) and ast.unparse(term.func).endswith("standard_normal")


def order_matters(first: ast.stmt, second: ast.stmt) -> bool:
    def names(statement: ast.stmt, *uses: type) -> set[str]:
        found = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {name.id for name in found if isinstance(name.ctx, uses)}

    updates = all(isinstance(each, ast.Assign | ast.AugAssign) for each in (first, second))
    orders = (first, second), (second, first)
    return updates and any(names(a, ast.Store) & names(b, ast.Load, ast.Store) for a, b in orders)


def mutations(node: Any) -> Iterator[tuple[Any, ast.AST, ast.AST]]:
    """Copies of a tree with one change each, beside the old node and the new."""
    for variant in variants(node):
        yield variant, node, variant
    for field, value in ast.iter_fields(node):
        if field in ("decorator_list", "returns", "slice") or isinstance(value, ast.arguments):
            continue
        children = value if isinstance(value, list) else [value]
        for i, child in enumerate(children):
            for changed, old, new in mutations(child) if isinstance(child, ast.AST) else ():
                parent = copy.copy(node)
                spliced = [*children[:i], changed, *children[i + 1 :]]
                setattr(parent, field, spliced if isinstance(value, list) else changed)
                yield parent, old, new


def mutants(module: ModuleType) -> Iterator[Mutant]:
    for definition in ast.parse(inspect.getsource(module)).body:
        if not isinstance(definition, ast.FunctionDef):
            continue
        function = inspect.unwrap(getattr(module, definition.name))
        for changed, old, new in mutations(definition):
            tree = ast.fix_missing_locations(ast.Module([changed], []))
            constants = compile(tree, "<mutant>", "exec").co_consts
            [code] = (c for c in constants if getattr(c, "co_name", "") == definition.name)
            yield Mutant(function, code, *describe(old, new))


def describe(old: Any, new: Any) -> tuple[int, str]:
    if isinstance(old, ast.For | ast.While | ast.FunctionDef):
        moved = next(a for a, b in zip(old.body, new.body, strict=True) if a is not b)
        return moved.lineno, "swapped with the next statement"
    return old.lineno, f"column {old.col_offset + 1}: {ast.unparse(old)} → {ast.unparse(new)}"


def forked(work: Callable[[], Any]) -> Any:
    """The work's outcome, or None if it hung or died. What it mutates or caches goes with it."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(work()))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(PATIENCE) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def traced(job: Job) -> tuple[Result, set[tuple[str, str]]]:
    calls: set[tuple[str, str]] = set()
    sys.settrace(lambda frame, *_: calls.add((frame.f_code.co_filename, frame.f_code.co_name)))
    return job(), calls


def baselines(modules: list[ModuleType], keyword: str) -> Iterator[Baseline]:
    """The green checks: every claim as the chapters have it, and all checks of these samplers."""
    claims = [claim for claim in all_claims().values() if keyword in claim.check.id]
    pairs = [(claim.check, reference(claim.on) if claim.on else None) for claim in claims]
    for claim in claims:
        claim.exact()  # cached, so that forks share the theory
    for module in modules:
        for found in vars(module).values():
            if isinstance(found, Sampler) and found.__module__ == module.__name__:
                pairs += [(check, found) for check in checks_of(found) if keyword in check.id]
    for check, sampler in dict.fromkeys(pairs):
        job = partial(perform, check, sampler, 0, "default")
        outcome = forked(partial(traced, job))
        if outcome and outcome[0].verdict == "pass":
            yield Baseline(job, *outcome)


def fate(mutant: Mutant, green: list[Baseline]) -> str:
    original = mutant.function.__code__
    facing = [each for each in green if (original.co_filename, original.co_name) in each.calls]
    mutant.function.__code__ = mutant.code
    changed = False
    for baseline in facing:
        try:
            result = baseline.job()
        except Exception:
            return "crashed"
        if result.verdict in ("fail", "inconclusive", "error"):
            return "crashed" if result.verdict == "error" else "killed"
        before, after = ([m.measured for m in r.measurements] for r in (baseline.result, result))
        changed |= len(before) != len(after) or not np.allclose(before, after, 1e-7, 1e-7)
    return "survived" if changed else "changed nothing" if facing else "not run"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="of the reference (default: all)")
    parser.add_argument("-k", default="", help="use only checks whose id contains this text")
    options = parser.parse_args()
    files = options.files or sorted([*ROOT.glob("*.py"), *ROOT.glob("mistakes/*.py")])
    paths = [file.resolve().relative_to(ROOT.parent).with_suffix("") for file in files]
    modules = [import_module(".".join(path.parts)) for path in paths if path.name != "__init__"]
    green = sorted(baselines(modules, options.k), key=lambda baseline: baseline.result.seconds)
    fates: Counter[str] = Counter()
    for module in modules:
        for mutant in mutants(module):
            outcome = forked(partial(fate, mutant, green)) or "crashed"
            fates[outcome] += 1
            if outcome not in ("killed", "crashed"):
                print(f"{module.__name__}:{mutant.line}: {outcome}: {mutant.change}", flush=True)
    print(f"{fates.total()} mutants:", ", ".join(f"{n} {name}" for name, n in fates.most_common()))
    return int(fates["survived"] + fates["not run"] > 0)


if __name__ == "__main__":
    sys.exit(main())
