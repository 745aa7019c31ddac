"""The chapters' numbers, three ways: as printed, exact and measured."""

from __future__ import annotations

from collections import Counter
from math import isfinite
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from samplerspec.report import words
from samplerspec.report.records import TROUBLE, count, grouped
from samplerspec.report.terminal import badge, show_failure

if TYPE_CHECKING:  # the claims import SciPy, which the page of a stored run does not need
    from samplerspec.claims.review import ClaimReport, ClaimsRun, ValueReport

_TEXT_STYLES = {"ok": "green", "loose": "yellow", "wrong": "bold red"}


def by_topic(run: ClaimsRun) -> dict[str, list[ClaimReport]]:
    """The claims of each topic."""
    return grouped(run.claims, lambda claim: claim.topic)


def headlines(run: ClaimsRun) -> dict[str, list[ClaimReport]]:
    """The claims that make up each headline, by its title."""
    return grouped(run.claims, lambda claim: claim.headline)


def errata(run: ClaimsRun) -> list[tuple[ClaimReport, ValueReport]]:
    """Each printed value that theory does not bear out, with its claim; wrong ones first."""
    pairs = [(claim, value) for claim in run.claims for value in claim.values]
    return [pair for text in ("wrong", "loose") for pair in pairs if pair[1].text == text]


def three_ways(value: ValueReport) -> tuple[str, str, str]:
    """Printed, exact and measured, the last two in per cent if the first is."""
    percent = value.printed.endswith("%")

    def shown(number: float | None) -> str:
        if percent and number is not None and isfinite(number):
            return f"{words.number(100 * number)}%"
        return words.number(number)

    relation = "" if value.relation == "=" else f"{value.relation} "
    return relation + value.printed, shown(value.exact), shown(value.measured)


def counts(run: ClaimsRun) -> dict[str, int]:
    """How many claims have each verdict, worst first."""
    return count(claim.result for claim in run.claims)


def ending(run: ClaimsRun) -> str:
    """The tally of the claims and of the printed values."""
    texts = Counter[str](value.text for claim in run.claims for value in claim.values)
    printed = ", ".join(f"{texts[text]} {text}" for text in _TEXT_STYLES)
    opening = "interrupted after " if run.interrupted else ""
    return (
        f"{opening}claims: {words.tally(counts(run))}; "
        f"printed values: {printed} (profile {run.profile}, seed {run.seed})"
    )


def show_claims(console: Console, run: ClaimsRun, verbose: bool) -> None:
    """A table for each topic, then any failures, the headline claims and the errata."""
    for topic, claims in by_topic(run).items():
        _show_topic(console, topic, claims, verbose)
    for claim in run.claims:
        if claim.verdict in TROUBLE:
            show_failure(console, claim.result)
    if headlines(run):
        _show_headlines(console, headlines(run))
    if errata(run):
        _show_errata(console, errata(run))
    console.print(ending(run), style="bold", soft_wrap=True)


def _show_topic(console: Console, topic: str, claims: list[ClaimReport], verbose: bool) -> None:
    """Laid out by hand, so that a claim's line can run across the columns of its values."""
    rows = {claim.id: [(name(v), *three_ways(v)) for v in claim.values] for claim in claims}
    headings = "", "printed", "exact", "measured"
    cells = [headings, *(row for values in rows.values() for row in values)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def line(row: tuple[str, ...]) -> str:
        key, *numbers = row
        numbers = [cell.rjust(width) for cell, width in zip(numbers, widths[1:], strict=True)]
        return "  ".join([f"      {key:{widths[0]}}", *numbers, ""])

    lines = [Text(topic, "bold underline")]
    if len(cells) > 1:
        lines.append(Text(f"{line(headings)}text   method", "dim"))
    for claim in claims:
        lines.append(Text.assemble(badge(claim.verdict), f"  {claim.id}"))
        if verbose or not claim.values:
            lines.append(Text(f"      {claim.statement}", "dim"))
        if verbose:
            lines.append(Text(f"      {claim.setup}\n      {claim.message}", "dim"))
        for value, row in zip(claim.values, rows[claim.id], strict=True):
            lines.append(Text.assemble(line(row), _judgement(value), "  ", (value.method, "dim")))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _show_headlines(console: Console, titles: dict[str, list[ClaimReport]]) -> None:
    """A line for each labelled value, or the first finding of a claim that prints none."""

    def columns(label: str, printed: str, exact: str, measured: str) -> str:
        return f"{label:30} {printed:>10} {exact:>10} {measured:>10}  "

    headings = f"      {columns('', 'printed', 'exact', 'measured')}method"
    lines = [Text("headline claims", "bold underline"), Text(headings, "dim")]
    for title, claims in titles.items():
        lines.append(Text(title, "bold"))
        for claim in claims:
            verdict = Text.assemble(badge(claim.verdict), "  ")
            if not claim.values:
                lines.append(verdict + claim.message.split(";")[0])
            for value in claim.values:
                if value.headline:
                    row = columns(value.headline, *three_ways(value))
                    lines.append(Text.assemble(verdict, row, (value.method, "dim")))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _show_errata(console: Console, pairs: list[tuple[ClaimReport, ValueReport]]) -> None:
    lines = [
        Text("errata", "bold underline"),
        Text("prints that theory does not bear out; they fail no claim", "dim"),
    ]
    for claim, value in pairs:
        printed, exact, _ = three_ways(value)
        where = f"  {', '.join(value.at)}  {claim.id} {name(value)}"
        lines.append(Text.assemble(_judgement(value), f"{where}: printed {printed}, exact {exact}"))
        lines.append(Text(f"       {value.note}"))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def name(value: ValueReport) -> str:
    """Its key, with its unit."""
    return f"{value.key} ({value.unit})" if value.unit else value.key


def _judgement(value: ValueReport) -> Text:
    return Text(f"{value.text:5}", _TEXT_STYLES[value.text])
