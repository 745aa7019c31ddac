"""The expressions of -k."""

import re
from collections import deque
from collections.abc import Sequence

from samplerspec.errors import UsageError


def select(expression: str | None, ids: Sequence[str]) -> list[str]:
    """The ids, each `sampler::check` or a claim's, that a pytest-like expression keeps.

    A word matches any id that contains it, in any letter case. A word that is a whole id, or a
    whole check's, matches nothing else, so that a replay runs one check.
    """
    tokens = deque(re.findall(r"[()]|[^\s()]+", expression or ""))
    if not tokens:
        return list(ids)
    try:
        kept = _union(tokens, set(ids))
        if tokens:
            raise SyntaxError
    except (SyntaxError, RecursionError) as error:
        raise UsageError(
            f"cannot read -k {expression!r}; join words with and, or, not and parentheses"
        ) from error
    if not kept:
        raise UsageError(
            f"-k {expression!r} selects nothing; its words are sought in names such as {ids[-1]}"
        )
    return [id for id in ids if id in kept]


def _union(tokens: deque[str], ids: set[str]) -> set[str]:
    kept = _intersection(tokens, ids)
    while _take(tokens, "or"):
        kept |= _intersection(tokens, ids)
    return kept


def _intersection(tokens: deque[str], ids: set[str]) -> set[str]:
    kept = _operand(tokens, ids)
    while _take(tokens, "and"):
        kept &= _operand(tokens, ids)
    return kept


def _operand(tokens: deque[str], ids: set[str]) -> set[str]:
    if _take(tokens, "not"):
        return ids - _operand(tokens, ids)
    if _take(tokens, "("):
        kept = _union(tokens, ids)
        if _take(tokens, ")"):
            return kept
    elif tokens and tokens[0] not in ("and", "or", ")"):
        word = tokens.popleft().lower()
        named = {id for id in ids if word in (id.lower(), id.lower().rpartition("::")[2])}
        return named or {id for id in ids if word in id.lower()}
    raise SyntaxError


def _take(tokens: deque[str], wanted: str) -> str | None:
    return tokens.popleft() if tokens and tokens[0] == wanted else None
