"""A loop at the top level of a listing, rewritten as a function so that it can be called."""

import ast
import re
from collections.abc import Iterator

_DRAW = re.compile(
    r"\b(rand[n]?|random|normal|standard_normal|uniform|gauss|normalvariate|multivariate_normal"
    r"|rvs|lognormal|exponential|binomial|choice|randint|integers|random_sample|randn_like)\("
)
_UNIFORM = re.compile(r"\b(rand|random|uniform|random_sample|exponential|uniform\.rvs)\(")


def draws(node: ast.AST) -> bool:
    return bool(_DRAW.search(ast.unparse(node)))


def tosses_a_coin(node: ast.AST) -> bool:
    """Whether a uniform number is compared with something, as in an accept test."""
    coins = {
        name
        for assignment in ast.walk(node)
        if isinstance(assignment, ast.Assign) and _UNIFORM.search(ast.unparse(assignment.value))
        for name in _written(assignment)
    }
    return bool(re.search(r"binomial\((n=)?1,|bernoulli", ast.unparse(node))) or any(
        isinstance(test, ast.Compare) and (_UNIFORM.search(ast.unparse(test)) or coins & _read(test))
        for test in ast.walk(node)
    )


def _read(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def _written(node: ast.AST) -> set[str]:
    """The names that are assigned, or whose contents are."""
    changed: list[ast.AST] = []
    for part in ast.walk(node):
        if isinstance(getattr(part, "ctx", None), ast.Store):
            changed.append(part)
        elif isinstance(part, ast.Attribute) and part.attr in ("append", "extend"):
            changed.append(part)
    found = set()
    for part in changed:
        while isinstance(part, ast.Subscript | ast.Attribute):
            part = part.value
        if isinstance(part, ast.Name):
            found.add(part.id)
    return found


def _mentions(node: ast.AST) -> Iterator[ast.Name]:
    """Names in the order of their use: a value comes before the name that it is given to."""
    if isinstance(node, ast.Name):
        yield node
    elif isinstance(node, ast.AugAssign):
        yield from (ast.Name(name, ast.Load()) for name in _written(node))
    children = list(ast.iter_child_nodes(node))
    for child in reversed(children) if isinstance(node, ast.Assign) else children:
        yield from _mentions(child)


def loops_in(block: list[ast.stmt], index: int) -> Iterator[tuple[list[ast.stmt], ast.For | ast.While]]:
    """The loop at `index` with the statements before it, and likewise the loops inside it."""
    loop = block[index]
    if isinstance(loop, ast.For | ast.While):
        sweep = isinstance(loop, ast.For) and isinstance(loop.iter, ast.Tuple | ast.List)
        if not sweep:
            yield block[:index], loop
        for inner in range(len(loop.body)):
            yield from loops_in(loop.body, inner)


def as_function(before: list[ast.stmt], loop: ast.stmt, defined: set[str]) -> ast.FunctionDef:
    """It sets up what the loop changes as the listing does, runs it, and returns all of that."""
    changed, needed = _written(loop), _read(loop)
    body = [loop]
    for statement in reversed(before):
        if isinstance(statement, ast.For | ast.While) and _written(statement) & changed:
            break
        targets = _written(statement)
        if not isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign) or not targets:
            continue
        value = statement.value
        derived = _read(value) and not draws(value) and not isinstance(value, ast.Lambda)
        formula = derived and not re.search(r"default_rng|RandomState", ast.unparse(value))
        if targets & changed or (formula and targets & needed):
            body.insert(0, statement)
            needed |= _read(statement)
    module = ast.Module(body, [])
    first = {name.id: name for name in reversed(list(_mentions(module)))}
    inputs = [n for n in sorted(_written(module) & defined) if isinstance(first[n].ctx, ast.Load)]
    kept = f"{{name: value for name, value in locals().items() if name in {sorted(changed)}}}"
    function = ast.parse(f"def loop({', '.join(inputs)}): return {kept}").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[:0] = body
    function.lineno, function.end_lineno = loop.lineno, loop.end_lineno
    return function
