"""The sentences that all reports share."""

import re

from samplerspec.report.run import Record, id_of, standing

NAMES = {"expected": "expected failure"}
_NOUNS = {
    "error": "erred",
    "fail": "failed",
    "expected": "failed as expected",
    "pass": "passed",
    "skip": "skipped",
}
_LONGEST = 2000  # characters of one message; the JSON keeps all of it


def printable(text: object) -> str:
    """Text from an adapter, on one line and with nothing that a terminal would obey."""
    whole = str(text)
    line = re.sub(r"\s*\n\s*", " ", whole[:_LONGEST]) + "…" * (len(whole) > _LONGEST)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{n} {_NOUNS.get(name, name)}" for name, n in counts.items()) or "no results"


def about(sampler: Record) -> str:
    traits = (f"{trait}={value}" for trait, value in sampler["traits"].items())
    untested = f"; untested: {', '.join(sampler['untested'])}" * bool(sampler["untested"])
    return printable(", ".join([sampler["kind"], *traits]) + untested)


def account(result: Record) -> list[str]:
    """The lines under a troubled result's heading."""
    labelled = {
        "": result["message"],
        "likely cause: ": result.get("explanation") or result.get("cause"),
        "expected: ": result.get("expected_failure"),
        "replay: ": result.get("replay"),
    }
    return [label + printable(text) for label, text in labelled.items() if text]


def label(result: Record) -> str:
    return "XFAIL" if standing(result) == "expected" else str(result["verdict"]).upper()


def failure(result: Record) -> str:
    return "\n      ".join([f"{label(result)}  {printable(id_of(result))}", *account(result)])


def stale(key: str, why: str) -> str:
    return printable(f"the expected failure {key} {why}; delete it")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def bound(result: Record) -> str:
    """In per cent and to two digits, as in the result's own message."""
    percent = float(f"{100 * result['bound']:.2g}")
    return f"±{percent:g}%"


def number(value: float | None, digits: int = 5) -> str:
    return "–" if value is None else f"{value:.{digits}g}"
