"""A loop at the top level of a listing, rewritten as a function so that it can be called."""

import ast
import re
from collections.abc import Iterator

_DRAW = re.compile(
    r"\b(rand[n]?|random|normal|standard_normal|uniform|gauss|normalvariate|multivariate_normal"
    r"|rvs|lognormal|exponential|binomial|choice|randint|integers|random_sample|randn_like)\("
    r"|\b(random|rng)\.(?!seed|default_rng|RandomState)\w+\("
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
        for name in written(assignment)
    }
    return bool(re.search(r"binomial\((n=)?1,|bernoulli", ast.unparse(node))) or any(
        isinstance(test, ast.Compare)
        and (_UNIFORM.search(ast.unparse(test)) or coins & _read(test))
        for test in ast.walk(node)
    )


def depends_on_time(node: ast.AST, functions: set[str]) -> bool:
    """Whether a loop's counter reaches an accept test or `functions`, other than as an index."""

    def operands(part: ast.AST) -> set[str]:
        if isinstance(part, ast.Subscript):
            return operands(part.value)
        own = {part.id} if isinstance(part, ast.Name) else set()
        return own.union(*map(operands, ast.iter_child_nodes(part)))

    parts = list(ast.walk(node))
    tests = [
        p
        for p in parts
        if isinstance(p, ast.Compare) and re.search(r"exp|log|rand|uni", ast.unparse(p))
    ]
    calls = [p for p in parts if isinstance(p, ast.Call) and ast.unparse(p.func) in functions]
    reached = set[str]().union(*map(operands, tests + calls))
    for _ in range(3):
        for part in parts:
            if isinstance(part, ast.Assign | ast.AugAssign) and written(part) & reached:
                reached |= operands(part.value)
    loops = [p for p in parts if isinstance(p, ast.For) and "range" in ast.unparse(p.iter)]
    return any(written(loop.target) & reached for loop in loops)


def _read(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def written(node: ast.AST) -> set[str]:
    """The names that are assigned, or whose contents are."""
    changed = [
        part
        for part in ast.walk(node)
        if isinstance(getattr(part, "ctx", None), ast.Store)
        or getattr(part, "attr", "") in ("append", "extend")
    ]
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
        yield from (ast.Name(name, ast.Load()) for name in written(node))
    children = list(ast.iter_child_nodes(node))
    for child in reversed(children) if isinstance(node, ast.Assign) else children:
        yield from _mentions(child)


def loops_in(
    block: list[ast.stmt], index: int
) -> Iterator[tuple[list[ast.stmt], ast.For | ast.While]]:
    """The loop at `index` with the statements before it, and likewise the loops inside it."""
    loop = block[index]
    if isinstance(loop, ast.For | ast.While):
        sweep = isinstance(loop, ast.For) and isinstance(loop.iter, ast.Tuple | ast.List)
        if not sweep:
            yield block[:index], loop
        for inner in range(len(loop.body)):
            yield from loops_in(loop.body, inner)


def _belongs(value: ast.expr, targets: set[str], loop: ast.stmt) -> bool:
    """A formula in the settings does, and so does noise that is drawn ahead; random data do not."""
    if draws(value):
        indexed = [node.value for node in ast.walk(loop) if isinstance(node, ast.Subscript)]
        return all(name in indexed for name in _mentions(loop) if name.id in targets)
    plumbing = isinstance(value, ast.Lambda) or re.search("rng|RandomState", ast.unparse(value))
    return bool(_read(value)) and not plumbing


def as_function(before: list[ast.stmt], loop: ast.stmt, defined: set[str]) -> ast.FunctionDef:
    """It sets up what the loop changes as the listing does, runs it, and returns all of that."""
    changed, needed = written(loop), _read(loop)
    body = [loop]
    for statement in reversed(before):
        if isinstance(statement, ast.For | ast.While) and written(statement) & changed:
            break
        targets = written(statement)
        if not isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign) or not targets:
            continue
        if targets & changed or (targets & needed and _belongs(statement.value, targets, loop)):
            body.insert(0, statement)
            needed |= _read(statement)
    module = ast.Module(body, [])
    first = {name.id: name for name in reversed(list(_mentions(module)))}
    inputs = [n for n in sorted(written(module) & defined) if isinstance(first[n].ctx, ast.Load)]
    kept = f"{{name: value for name, value in locals().items() if name in {sorted(changed)}}}"
    function = ast.parse(f"def loop({', '.join(inputs)}): return {kept}").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[:0] = body
    function.lineno, function.end_lineno = loop.lineno, loop.end_lineno
    return function
