"""The inventory of what the chapters claim and print. Its fields are explained in the file."""

import tomllib
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Relation = Literal["=", ">", "<", "~"]
Method = Literal["literal", "extrapolated", "derived", "theory"]


@dataclass(frozen=True)
class Value:
    """One number that the chapters print."""

    key: str
    printed: str
    at: tuple[str, ...]
    method: Method
    worded: bool = False
    reads: str | None = None
    relation: Relation = "="
    unit: str | None = None
    of: str | None = None
    excuse: str | None = None
    note: str | None = None
    headline: str | None = None

    @property
    def number(self) -> Decimal:
        """The print in the unit of its exact value. A decimal, so that it keeps its precision."""
        digits = (self.reads or self.printed).replace("−", "-")
        return Decimal(digits[:-1]).scaleb(-2) if digits.endswith("%") else Decimal(digits)


@dataclass(frozen=True)
class Entry:
    """One statement of the chapters, with its set-up and its numbers."""

    id: str
    topic: str
    kind: Literal["exact", "sampled", "law", "mistake"]
    at: tuple[str, ...]
    statement: str
    setup: str
    values: tuple[Value, ...]
    assumed: bool = False
    headline: str | None = None


@cache
def catalogue() -> dict[str, Entry]:
    """Every claim by its id, in the chapters' order."""
    text = files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8")
    return {fields["id"]: _entry(fields) for fields in tomllib.loads(text)["claim"]}


def _entry(fields: dict[str, Any]) -> Entry:
    usual = {"method": fields.pop("method", None)}
    values = tuple(
        Value(**usual | value | {"at": tuple(value["at"])}) for value in fields["values"]
    )
    fields.update(at=tuple(fields["at"]), values=values)
    return Entry(**fields)
