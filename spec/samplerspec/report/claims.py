"""The chapters' numbers, three ways. A claim here is a record of the JSON of `claims`."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from samplerspec.report import words
from samplerspec.report.run import TROUBLE, Record, count
from samplerspec.report.terminal import badge, grid, show_failure

_TEXT_STYLES = {"ok": "green", "loose": "yellow", "wrong": "bold red"}


def by_topic(document: Record) -> dict[str, list[Record]]:
    topics: dict[str, list[Record]] = {}
    for claim in document["claims"]:
        topics.setdefault(claim["topic"], []).append(claim)
    return topics


def errata(document: Record) -> list[tuple[Record, Record]]:
    """Each printed value that theory does not bear out, with its claim; wrong ones first."""
    pairs = [(claim, value) for claim in document["claims"] for value in claim["values"]]
    return [pair for text in ("wrong", "loose") for pair in pairs if pair[1]["text"] == text]


def three_ways(value: Record) -> tuple[str, str, str]:
    """Printed, exact and measured, the last two in per cent if the first is."""
    percent = value["printed"].endswith("%")

    def shown(number: float | None) -> str:
        if number is not None and percent:
            return f"{words.number(100 * number)}%"
        return words.number(number)

    relation = "" if value["relation"] == "=" else f"{value['relation']} "
    return relation + value["printed"], shown(value["exact"]), shown(value["measured"])


def counts(document: Record) -> dict[str, int]:
    return count(document["claims"])


def ending(document: Record) -> str:
    texts = Counter(value["text"] for claim in document["claims"] for value in claim["values"])
    printed = ", ".join(f"{texts[text]} {text}" for text in _TEXT_STYLES)
    return (
        f"{'interrupted after ' * document['interrupted']}claims: {words.tally(counts(document))}; "
        f"printed values: {printed} (profile {document['profile']}, seed {document['seed']})"
    )


def show_claims(console: Console, document: Record, verbose: bool) -> None:
    for topic, claims in by_topic(document).items():
        _show_topic(console, topic, claims, verbose)
    if errata(document):
        _show_errata(console, errata(document))
    for claim in document["claims"]:
        if claim["verdict"] in TROUBLE:
            show_failure(console, claim["result"])
    console.print(ending(document), style="bold", soft_wrap=True)


def _show_topic(console: Console, topic: str, claims: list[Record], verbose: bool) -> None:
    """Laid out by hand, so that a claim's line can run across the columns of its values."""
    rows = {claim["id"]: [(name(v), *three_ways(v)) for v in claim["values"]] for claim in claims}
    headings = "", "printed", "exact", "measured"
    cells = [headings, *(row for values in rows.values() for row in values)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def line(row: tuple[str, ...]) -> str:
        key, *numbers = row
        numbers = [cell.rjust(width) for cell, width in zip(numbers, widths[1:], strict=True)]
        return "  ".join([f"      {key:{widths[0]}}", *numbers, ""])

    lines = [Text(topic, "bold underline")]
    if len(cells) > 1:
        lines.append(Text(f"{line(headings)}text", "dim"))
    for claim in claims:
        lines.append(Text.assemble(badge(claim["verdict"]), f"  {claim['id']}"))
        if verbose or not claim["values"]:
            lines.append(Text(f"      {claim['statement']}", "dim"))
        if verbose:
            lines.append(Text(f"      {claim['setup']}\n      {claim['message']}", "dim"))
        for value, row in zip(claim["values"], rows[claim["id"]], strict=True):
            lines.append(Text.assemble(line(row), _judgement(value)))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _show_errata(console: Console, pairs: list[tuple[Record, Record]]) -> None:
    table = grid("text", "where", "value", "printed", "exact", "note")
    for claim, value in pairs:
        cells = ", ".join(value["at"]), f"{claim['id']} {name(value)}", *three_ways(value)[:2]
        table.add_row(_judgement(value), *cells, value["excuse"] or "")
    console.print(Text("errata", "bold underline"), table, "")


def name(value: Record) -> str:
    return f"{value['key']} ({value['unit']})" if value["unit"] else str(value["key"])


def _judgement(value: Record) -> Text:
    return Text(value["text"], _TEXT_STYLES[value["text"]])
