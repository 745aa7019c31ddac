"""The chapters' numbers, three ways. A claim here is a record of the JSON of `claims`."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from samplerspec.report import words
from samplerspec.report.run import TROUBLE, Record, count
from samplerspec.report.terminal import badge, show_failure

_TEXT_STYLES = {"ok": "green", "loose": "yellow", "wrong": "bold red"}


def by_topic(document: Record) -> dict[str, list[Record]]:
    topics: dict[str, list[Record]] = {}
    for claim in document["claims"]:
        topics.setdefault(claim["topic"], []).append(claim)
    return topics


def headlines(document: Record) -> dict[str, list[Record]]:
    """The claims that make up each headline, by its title."""
    titles: dict[str, list[Record]] = {}
    for claim in document["claims"]:
        if claim["headline"]:
            titles.setdefault(claim["headline"], []).append(claim)
    return titles


def headline_values(claim: Record) -> list[Record]:
    return [value for value in claim["values"] if value["headline"]]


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
    for claim in document["claims"]:
        if claim["verdict"] in TROUBLE:
            show_failure(console, claim["result"])
    if headlines(document):
        _show_headlines(console, headlines(document))
    if errata(document):
        _show_errata(console, errata(document))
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
        lines.append(Text(f"{line(headings)}text   method", "dim"))
    for claim in claims:
        lines.append(Text.assemble(badge(claim["verdict"]), f"  {claim['id']}"))
        if verbose or not claim["values"]:
            lines.append(Text(f"      {claim['statement']}", "dim"))
        if verbose:
            lines.append(Text(f"      {claim['setup']}\n      {claim['message']}", "dim"))
        for value, row in zip(claim["values"], rows[claim["id"]], strict=True):
            lines.append(Text.assemble(line(row), _judgement(value), "  ", _method(value)))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _show_headlines(console: Console, titles: dict[str, list[Record]]) -> None:
    """A line for each labelled value, or the first finding of a claim that prints none."""

    def columns(label: str, printed: str, exact: str, measured: str) -> str:
        return f"{label:30} {printed:>10} {exact:>10} {measured:>10}  "

    headings = f"      {columns('', 'printed', 'exact', 'measured')}method"
    lines = [Text("headline claims", "bold underline"), Text(headings, "dim")]
    for title, claims in titles.items():
        lines.append(Text(title, "bold"))
        for claim in claims:
            verdict = Text.assemble(badge(claim["verdict"]), "  ")
            if not claim["values"]:
                lines.append(verdict + claim["message"].split(";")[0])
            for value in headline_values(claim):
                row = columns(value["headline"], *three_ways(value))
                lines.append(Text.assemble(verdict, row, _method(value)))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _show_errata(console: Console, pairs: list[tuple[Record, Record]]) -> None:
    lines = [
        Text("errata", "bold underline"),
        Text("prints that theory does not bear out; they fail no claim", "dim"),
    ]
    for claim, value in pairs:
        printed, exact, _ = three_ways(value)
        where = f"  {', '.join(value['at'])}  {claim['id']} {name(value)}"
        lines.append(Text.assemble(_judgement(value), f"{where}: printed {printed}, exact {exact}"))
        lines.append(Text(f"       {value['note']}"))
    console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def name(value: Record) -> str:
    return f"{value['key']} ({value['unit']})" if value["unit"] else str(value["key"])


def _judgement(value: Record) -> Text:
    return Text(f"{value['text']:5}", _TEXT_STYLES[value["text"]])


def _method(value: Record) -> Text:
    return Text(value["method"], "dim")
