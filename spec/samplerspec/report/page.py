"""Self-contained HTML pages, without scripts. Every value is escaped by the templates."""

from collections import defaultdict
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

from samplerspec.report import claims, words
from samplerspec.report.pictures import gauge, picture
from samplerspec.report.records import TROUBLE, CheckRun, count, standing
from samplerspec.report.scoreboard import Line, left_out, scoreboard

if TYPE_CHECKING:
    from samplerspec.claims.review import ClaimsRun

_SIGNS = {"pass": "✓", "fail": "✗", "error": "!", "inconclusive": "?", "expected": "e", "skip": "·"}


def runs_page(runs: list[CheckRun]) -> str:
    """The verdicts of one or more runs, a matrix of their checks, and the evidence for each."""
    lines = scoreboard(runs)
    kinds: dict[str, dict[int, Line]] = defaultdict(dict)
    for index, line in enumerate(lines):
        kinds[line.sampler.kind][index] = line
    counts = count([result for run in runs for result in run.results])
    return _render(
        "runs.html", runs=runs, lines=lines, kinds=kinds, counts=counts, left_out=left_out(runs)
    )


def claims_page(run: "ClaimsRun") -> str:
    """The headline claims, the errata, and then every claim with its evidence."""
    return _render("claims.html", run=run, claims=claims)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        gauge=gauge, number=words.number, picture=picture, standing=standing, text=words.printable
    )
    environment.globals.update(words=words, signs=_SIGNS, trouble=TROUBLE)
    return environment.get_template(template).render(values)
