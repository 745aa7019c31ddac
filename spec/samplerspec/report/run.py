"""A run as plain data: what the JSON holds, and what every other report is drawn from."""

import shlex
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from samplerspec.report.expected import ExpectedFailures

Record = dict[str, Any]
"""A result or a sampler, as in the JSON."""

TROUBLE = ("error", "fail", "inconclusive")
STANDINGS = (*TROUBLE, "expected", "pass", "skip")
"""Worst first. A standing is a verdict, or `expected` for trouble that was excused."""

INTERRUPTED = 130

SUITE_BUG = "suite-bug"
"""The cause of an error that is the suite's own. It is never excused, and skips no later check."""


@dataclass
class Run:
    seed: int
    profile: str
    versions: dict[str, str] = field(default_factory=dict)
    samplers: dict[str, Record] = field(default_factory=dict)
    results: list[Record] = field(default_factory=list)
    stale: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False

    def add(self, result: Record, expected: ExpectedFailures) -> Record:
        self.results.append(self.annotate(result, expected))
        return self.results[-1]

    def annotate(self, result: Record, expected: ExpectedFailures) -> Record:
        """A result with its excuse, and the way to replay it."""
        reason = None if result["cause"] == SUITE_BUG else expected.reason(id_of(result))
        replay = self._replay(result["sampler"], result["check"])
        return result | {"expected_failure": reason, "replay": replay}

    def close(self, expected: ExpectedFailures) -> None:
        planned = (f"{name}::{id}" for name, s in self.samplers.items() for id in s["checks"])
        verdicts = {id_of(result): result["verdict"] for result in self.results}
        self.stale = expected.stale(dict.fromkeys(planned) | verdicts)

    def by_sampler(self) -> dict[str, list[Record]]:
        grouped: dict[str, list[Record]] = {}
        for result in self.results:
            grouped.setdefault(result["sampler"], []).append(result)
        return grouped

    @property
    def status(self) -> int:
        return INTERRUPTED if self.interrupted else exit_status(count(self.results))

    def document(self) -> Record:
        samplers = list(self.samplers.values())
        libraries = {k: v for sampler in samplers for k, v in sampler["libraries"].items()}
        return {
            "schema": 1,
            **vars(self),
            "versions": self.versions | libraries,
            "samplers": samplers,
        }

    def _replay(self, name: str, check: str) -> str:
        address = self.samplers[name]["address"]
        if address is None:  # defined in a notebook or a function, where no command can find it
            variable = name if name.isidentifier() else "sampler"
            options = f"select={check!r}, seed={self.seed}, profile={self.profile!r}"
            return f"samplerspec.check({variable}, {options})"
        address = f"./{address}" if address.startswith("-") else address
        if check == "import":
            return shlex.join(["samplerspec", "list", address])
        return command(["check", address], check, self.seed, self.profile)


def command(words: list[str], selection: str, seed: int, profile: str) -> str:
    options = ["--seed", str(seed), *["--profile", profile] * (profile != "default")]
    return shlex.join(["samplerspec", *words, "-k", selection, *options])


def bare(sampler: str, check: str, verdict: str, message: str, cause: str | None = None) -> Record:
    """A result without measurements."""
    return {
        "sampler": sampler,
        "check": check,
        "verdict": verdict,
        "basis": "exact",
        "message": message,
        "cause": cause,
        "chain_steps": 0,
        "seconds": 0.0,
        "measurements": [],
        "figures": [],
        "bound": None,
        "headline": False,
        "refusals": [],
        "explanation": None,
    }


def unknown_sampler(name: str) -> Record:
    """Stands for a sampler of which only results are known."""
    empty: Record = {"libraries": {}, "traits": {}, "untested": [], "checks": {}}
    return {"name": name, "kind": "", "source": None, "address": None, **empty}


def is_adapter_error(result: Record) -> bool:
    return bool(result["verdict"] == "error" and result["cause"] != SUITE_BUG)


def after_error(check: str) -> str:
    """Why the rest of a sampler's checks are skipped."""
    return f"{check} ended in an error"


def id_of(result: Record) -> str:
    return f"{result['sampler']}::{result['check']}"


def standing(result: Record) -> str:
    excused = result["verdict"] in TROUBLE and result.get("expected_failure")
    return "expected" if excused else str(result["verdict"])


def count(results: list[Record]) -> dict[str, int]:
    """How many results have each standing, worst first."""
    counts = Counter(map(standing, results))
    return {name: counts[name] for name in STANDINGS if counts[name]}


def exit_status(counts: dict[str, int]) -> int:
    worst = next(iter(counts), "skip")
    return {"error": 1, "fail": 1, "inconclusive": 3, "skip": 2}.get(worst, 0)
