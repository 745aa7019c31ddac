"""A line for each sampler of one or more runs, and the same as Markdown."""

import re
from dataclasses import dataclass

from samplerspec.report import words
from samplerspec.report.run import STANDINGS, TROUBLE, Record, Run, count, standing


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
    def bound(self) -> str:
        """The widest relative error in kT that the sampler's law of temperature leaves open."""
        errors = [
            max(abs(seen[end] / seen["expected"] - 1) for end in ("low", "high"))
            for result in self.results
            if result["check"].endswith(".temperature") and result["verdict"] == "pass"
            for seen in result["measurements"]
            if _bounds_temperature(seen)
        ]
        return f"±{100 * max(errors):.2g}%" if errors and not self.troubled else ""


def _bounds_temperature(seen: Record) -> bool:
    decided = seen.get("required", True) and seen.get("side", "both") == "both"
    finite = seen.get("expected") and None not in (seen.get("low"), seen.get("high"))
    return bool(decided and finite and seen["key"].endswith("kT"))


def scoreboard(runs: list[Run]) -> list[Line]:
    return [
        Line(run, run.samplers[name], results)
        for run in runs
        for name, results in run.by_sampler().items()
    ]


def markdown(runs: list[Run]) -> str:
    rows = [["library", "version", "sampler", "verdict", "bound reached", "finding"], ["---"] * 6]
    for line in scoreboard(runs):
        verdict = words.NAMES.get(line.standing, line.standing)
        verdict += " (interrupted)" * line.run.interrupted
        cells = line.library, line.version, line.sampler["name"], verdict, line.bound, line.finding
        rows.append([_escape(cell) for cell in cells])
    settings = dict.fromkeys(f"profile {run.profile}, seed {run.seed}" for run in runs)
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{table}\nRun with {_escape('; '.join(settings))}.\n"


def _escape(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", words.printable(text))
