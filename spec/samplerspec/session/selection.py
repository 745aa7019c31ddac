"""The expressions of -k."""

import re
from collections.abc import Sequence

from samplerspec.errors import UsageError

_SYNTAX = ("and", "or", "not", "(", ")")


def select(expression: str | None, ids: Sequence[str]) -> list[str]:
    """The ids, each `sampler::check` or a claim's, that a pytest-like expression keeps.

    A word matches any id that contains it, in any letter case. A word that is a whole id, or a
    whole check's, matches nothing else, so that a replay runs one check.
    """
    tokens = re.findall(r"[()]|[^\s()]+", expression or "")
    if not tokens:
        return list(ids)
    whole = {name for id in ids for name in _names(id)}

    def matches(word: str, id: str) -> bool:
        return word in _names(id) if word in whole else word in id.lower()

    def keeps(id: str) -> bool:
        # Only True, False and the five signs of _SYNTAX ever reach eval.
        logic = " ".join(t if t in _SYNTAX else str(matches(t.lower(), id)) for t in tokens)
        if re.search(r"(True|False|\)) \(|\( \)", logic):
            raise SyntaxError
        return bool(eval(logic))

    try:
        kept = list(filter(keeps, ids))
    except (SyntaxError, MemoryError, RecursionError) as error:
        raise UsageError(
            f"cannot read -k {expression!r}; join words with and, or, not and parentheses"
        ) from error
    if not kept:
        raise UsageError(
            f"-k {expression!r} selects nothing; its words are sought in names such as {ids[-1]}"
        )
    return kept


def _names(id: str) -> tuple[str, str]:
    return id.lower(), id.lower().rpartition("::")[2]
