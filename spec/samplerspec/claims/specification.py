"""The catalogue as a page: python -m samplerspec.claims.specification docs/specification.md"""

import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from samplerspec.claims import claims_of
from samplerspec.claims.catalogue import Entry, Value, catalogue
from samplerspec.claims.text import judge_value
from samplerspec.contract.kinds import kinds

_PREFACE = """\
# Specification

What three textbook chapters claim: ch06 (Hamiltonian mechanics), ch14 (Langevin dynamics) and
ch14t (a revised section on temperature). `ch14:5` is line 5 of ch14. Each of these {claims} claims
is a test, and [claims.md](claims.md) says how their {values} printed values are judged.

A value's method says how `samplerspec claims` measures it on the reference samplers: `literal` is
the text's experiment at its own length, `extrapolated` comes from short runs, `derived` is computed
from something else that was measured, and `theory` runs nothing.

Do not edit this page. It is written by
`python -m samplerspec.claims.specification docs/specification.md`.
"""
_COLUMNS = "| value | printed | exact | text | method | lines |"


def page() -> str:
    """The text of docs/specification.md."""
    entries = catalogue().values()
    values = [(entry, value) for entry in entries for value in entry.values]
    blocks = [_PREFACE.format(claims=len(entries), values=len(values)).strip()]
    blocks += ["## Headline claims", "\n".join(_headlines())]
    errata = [
        _row(entry, value, f"{entry.id}/{value.key}") + f" {_literal(value.note or '')} |"
        for text in ("wrong", "loose")
        for entry, value in values
        if judge_value(entry.id, value).text == text
    ]
    blocks += ["## Errata", _table(f"{_COLUMNS} note |", errata)]
    for topic in dict.fromkeys(entry.topic for entry in entries):
        blocks.append(f"## {topic}")
        blocks += [block for entry in entries if entry.topic == topic for block in _section(entry)]
    return "\n\n".join(blocks) + "\n"


def _headlines() -> Iterator[str]:
    links: dict[str, list[str]] = {}
    for entry in catalogue().values():
        if entry.headline:
            anchor = entry.id.replace(".", "")
            links.setdefault(entry.headline, []).append(f"[{entry.id}](#{anchor})")
    for title, parts in links.items():
        yield f"- {title}: {', '.join(parts)}"


def _table(heading: str, rows: list[str]) -> str:
    rule = "|---" * (heading.count("|") - 1) + "|"
    return "\n".join([heading, rule, *rows])


def _section(entry: Entry) -> Iterator[str]:
    yield f"### {entry.id}"
    yield _literal(entry.statement)
    able = [kind for kind in kinds() if any(c.id == f"claim.{entry.id}" for c in claims_of(kind))]
    heading = "Set-up (**partly assumed**)" if entry.assumed else "Set-up"
    facts = [
        f"- {heading}: {_literal(entry.setup)}",
        f"- Source ({entry.kind}): {', '.join(entry.at)}",
        *(f"- Also runs on adapters of the kind `{kind}`" for kind in able),
    ]
    yield "\n".join(facts)
    if entry.values:
        yield _table(_COLUMNS, [_row(entry, value, value.key) for value in entry.values])


def _row(entry: Entry, value: Value, name: str) -> str:
    judged = judge_value(entry.id, value)
    unit = f" {value.unit}" if value.unit else ""
    printed = f"{value.relation} {value.printed}".removeprefix("= ")
    exact = _digits(judged.exact, value.number)
    if judged.error > 1e-12:  # less is the rounding of an error that is zero
        exact += f" ± {judged.error:.2g}"
    cells = f"`{name}`", _literal(printed), exact + unit, judged.text, value.method
    return f"| {' | '.join(cells)} | {', '.join(value.at)} |"


def _digits(exact: float, printed: Decimal) -> str:
    """Three places more than were printed, and none that floating point could change."""
    places = 3 - int(printed.as_tuple().exponent)
    rounded = round(Decimal(f"{exact:.9g}"), places)
    return f"{float(rounded) + 0.0:.9g}"  # the sum turns −0 into 0


def _literal(text: str) -> str:
    return re.sub(r"([*_<|\[])", r"\\\1", text)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8", newline="\n")
