"""A line for each sampler of one or more runs, and the same as Markdown."""

import re
from dataclasses import dataclass

from samplerspec.report import words
from samplerspec.report.gaps import gaps, not_run
from samplerspec.report.run import STANDINGS, TROUBLE, Record, Run, count, standing

# Programs read these by position, so a new one goes at the end.
_COLUMNS = (
    *("library", "version", "sampler", "verdict", "bound reached", "finding"),
    *("widest bound", "not looked at"),
)


@dataclass(frozen=True)
class Line:
    run: Run
    sampler: Record
    results: list[Record]

    @property
    def library(self) -> str:
        return str(self.sampler["source"] or "")

    @property
    def version(self) -> str:
        return str(next(iter(self.sampler["libraries"].values()), ""))

    @property
    def counts(self) -> dict[str, int]:
        return count(self.results)

    @property
    def standing(self) -> str:
        return next(iter(self.counts))

    @property
    def partial(self) -> bool:
        return bool(not_run(self.sampler, self.results))

    @property
    def verdict(self) -> str:
        """The standing in words, which is never plain if some checks were not run."""
        name = words.NAMES.get(self.standing, self.standing)
        if self.run.interrupted:
            return f"{name} (interrupted)"
        return f"{name} (partial)" if self.partial else name

    @property
    def troubled(self) -> list[Record]:
        """Worst first, and otherwise in the catalogue's order."""
        found = [result for result in self.results if result["verdict"] in TROUBLE]
        return sorted(found, key=lambda result: STANDINGS.index(standing(result)))

    @property
    def finding(self) -> str:
        if not self.troubled:
            return ""
        first, *others = self.troubled
        why = first.get("expected_failure") or first["explanation"]
        said = f"{first['check']}: {first['message']}" + (f" ({why})" if why else "")
        return said + f"; and {len(others)} more" * bool(others)

    @property
    def headline(self) -> Record | None:
        """The result whose bound speaks for the sampler. Trouble anywhere voids it."""
        if self.troubled:
            return None
        return next((result for result in self._bounded if result["headline"]), None)

    @property
    def wider(self) -> Record | None:
        """The result with the widest bound, if that is wider than the headline's."""
        if self.headline is None:
            return None
        widest = max(self._bounded, key=lambda result: result["bound"])
        return widest if words.bound(widest) != self.bound else None

    @property
    def bound(self) -> str:
        return words.bound(self.headline) if self.headline else ""

    @property
    def widest(self) -> str:
        return f"{words.bound(self.wider)} in {self.wider['check']}" if self.wider else ""

    @property
    def reached(self) -> str:
        """Both bounds, as a phrase."""
        if self.headline is None:
            return ""
        said = f"bound reached {self.bound} in {self.headline['check']}"
        return f"{said}, widest {self.widest}" if self.widest else said

    @property
    def gaps(self) -> str:
        return "; ".join(gaps(self.sampler, self.results))

    @property
    def summary(self) -> str:
        """The verdict with all that qualifies it, on one line."""
        clauses = f"{self.sampler['name']}: {self.verdict}", self.reached, self.gaps
        return "; ".join(filter(None, clauses))

    @property
    def _bounded(self) -> list[Record]:
        return [r for r in self.results if r["verdict"] == "pass" and r["bound"] is not None]


def scoreboard(runs: list[Run]) -> list[Line]:
    return [
        Line(run, run.samplers[name], results)
        for run in runs
        for name, results in run.by_sampler().items()
    ]


def left_out(runs: list[Run]) -> list[str]:
    """The samplers that were found, but have no result in any of the runs."""
    judged = {(line.sampler["source"], line.sampler["name"]) for line in scoreboard(runs)}
    found = ((s["source"], name) for run in runs for name, s in run.samplers.items())
    return [name for source, name in dict.fromkeys(found) if (source, name) not in judged]


def markdown(runs: list[Run]) -> str:
    """What this writes must be known again by `formats.MARKDOWN`."""
    rows = [list(_COLUMNS), ["---"] * len(_COLUMNS)]
    for line in scoreboard(runs):
        about = line.library, line.version, line.sampler["name"]
        cells = *about, line.verdict, line.bound, line.finding, line.widest, line.gaps
        rows.append([_escape(cell) for cell in cells])
    settings = dict.fromkeys(f"profile {run.profile}, seed {run.seed}" for run in runs)
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    text = f"{table}\nRun with {_escape('; '.join(settings))}.\n"
    if names := left_out(runs):
        text += f"\nNot run: {_escape(', '.join(names))}.\n"
    return text


def _escape(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", words.printable(text))
