"""The expressions of -k."""

import ast
import re
from collections.abc import Sequence

from samplerspec.errors import UsageError

_SYNTAX = ("and", "or", "not", "(", ")")


def select(expression: str | None, ids: Sequence[str]) -> list[str]:
    """The ids, each `sampler::check` or a claim's, that a pytest-like expression keeps.

    A word matches any id that contains it, in any letter case. A word that is a whole id, or a
    whole check's, matches nothing else, so that a replay runs one check.
    """
    # Each word becomes a number, so that Python's parser sees only and, or, not and brackets.
    tokens = re.findall(r"[()]|[^\s()]+", expression or "")
    logic = " ".join(token if token in _SYNTAX else str(at) for at, token in enumerate(tokens))
    if not tokens:
        return list(ids)
    try:
        kept = _matching(ast.parse(logic, mode="eval").body, tokens, set(ids))
    except (SyntaxError, MemoryError, RecursionError) as error:
        raise UsageError(
            f"cannot read -k {expression!r}; join words with and, or, not and parentheses"
        ) from error
    if not kept:
        raise UsageError(
            f"-k {expression!r} selects nothing; its words are sought in names such as {ids[-1]}"
        )
    return [id for id in ids if id in kept]


def _matching(node: ast.expr, tokens: list[str], ids: set[str]) -> set[str]:
    match node:
        case ast.Constant(int(at)):
            word = tokens[at].lower()
            named = {id for id in ids if word in (id.lower(), id.lower().rpartition("::")[2])}
            return named or {id for id in ids if word in id.lower()}
        case ast.UnaryOp(ast.Not(), operand):
            return ids - _matching(operand, tokens, ids)
        case ast.BoolOp(operator, operands):
            combine = set.union if isinstance(operator, ast.Or) else set.intersection
            return combine(*(_matching(operand, tokens, ids) for operand in operands))
    raise SyntaxError
