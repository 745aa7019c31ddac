"""Run the shipped adapters, and write docs/scoreboard.md from the stored runs.

    scoreboard.py run SOURCE...   check each library, or library:sampler, and store the run
    scoreboard.py write           merge the stored runs, newer results over older ones

A failure is published only with its entry in expected_failures.toml, so only once confirmed.
"""

import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.records import TROUBLE
from samplerspec.report.scoreboard import Line, scoreboard
from samplerspec.report.stored import read_run

ROOT = Path(__file__).parents[2]
RUNS = ROOT / ".tox/runs"
EXPECTED = Path(__file__).with_name("expected_failures.toml")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LIBRARIES = sorted(PROJECT["entry-points"]["samplerspec.samplers"].keys() - {"reference"})

PAGE = """\
# Scoreboard

{headline}

`tests/libraries/scoreboard.py` wrote this page from runs with
{settings}. `tox -m matrix` runs them all again.
[Libraries](libraries.md) says how each sampler is called. The bound is the widest relative
error in a temperature or a variance that the kind's headline law leaves open, for the kinds that
have one. A pass speaks of these checks and these releases only.

## Findings

Each was confirmed by a script that does not use samplerspec, in
[tests/libraries/confirm](../tests/libraries/confirm). A **bug** contradicts what the library says
of itself. A **pitfall** is a surprise that breaks no stated promise. What is **documented**, or is
so **by design**, is no bug, and still does not sample the target.

{findings}

## Every sampler

{samplers}
"""


def run(sources):
    RUNS.mkdir(parents=True, exist_ok=True)
    check = [sys.executable, "-m", "samplerspec", "check", "-n", "2"]
    check += ["--expected-failures", EXPECTED]
    stored = {source: RUNS / f"{source.replace(':', '-')}.json" for source in sources}
    return max(subprocess.call([*check, s, "--json", path]) for s, path in stored.items())


def merge(paths):
    """A line for each sampler, with the newest result of each check that it last had."""
    newest, results = {}, {}
    for stored in map(read_run, sorted(paths, key=lambda path: path.stat().st_mtime)):
        newest |= {line.sampler.name: line for line in scoreboard([stored])}
        results |= {result.id: result for result in stored.results}
    lines = []
    for name, line in newest.items():
        ids = [f"{name}::{check}" for check in line.sampler.checks]
        if missing := set(ids) - results.keys():
            sys.exit(f"no stored result for {min(missing)}; run that sampler again")
        lines.append(Line(line.run, line.sampler, [results[id] for id in ids]))
    return sorted(lines, key=lambda line: line.library)


def reasons(line, expected):
    """Why a sampler fails, with the first failure that each reason explains."""
    found = {}
    for result in line.results:
        if result.verdict in ("fail", "error"):
            reason = expected.reason(result.id)
            if reason is None:
                sys.exit(f"{result.id} is not in {EXPECTED.name}; confirm it, or mend the suite")
            found.setdefault(reason, result)
    return found


def release(line):
    """The version, with its package's name where that is not the library's, as with a wrapper."""
    package = next(iter(line.sampler.libraries))
    return line.version if package.lower() == line.library else f"{package} {line.version}"


def table(*rows):
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in rows)


def page(lines, expected):
    findings, rows, verdicts = [], [], Counter()
    for line in lines:
        name, counts = f"`{line.sampler.name}`", Counter(r.verdict for r in line.results)
        found = reasons(line, expected)
        findings += [[name, why, f"`{r.check}`: {r.message}"] for why, r in found.items()]
        verdict = next((v for v in TROUBLE if counts[v]), "pass")
        verdicts[verdict] += 1
        undecided = [f"`{r.check}`" for r in line.troubled if r.verdict == "inconclusive"]
        finding = ", ".join(dict.fromkeys(why.partition(":")[0].lower() for why in found))
        passed = f"{counts['pass']} of {counts.total() - counts['skip']}"
        about = [line.library, release(line), name, line.sampler.kind]
        finding = finding or ", ".join(undecided)
        rows.append([*about, verdict, passed, line.bound, finding, line.gaps])
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    libraries = {line.library for line in lines}
    settings = {}
    for line in lines:
        setting = f"the {line.run.profile} profile and seed {line.run.seed}"
        settings.setdefault(setting, {})[line.library] = None
    usual, *unusual = sorted(settings, key=lambda setting: -len(settings[setting]))
    columns = (
        "library,version,sampler,kind,verdict,checks passed,bound reached,finding,not looked at"
    )
    return PAGE.format(
        headline=f"{len(lines)} samplers and variants from {len(libraries)} libraries: {tally}.",
        settings=usual + "".join(f" ({', '.join(settings[s])}: {s})" for s in unusual),
        findings=table(["sampler", "finding", "first failed check"], *findings),
        samplers=table(columns.split(","), *rows),
    )


def write():
    lines = merge(RUNS.glob("*.json"))
    if missing := set(LIBRARIES) - {line.library for line in lines}:
        sys.exit(f"no stored run of {', '.join(sorted(missing))}; run tox -m matrix")
    (ROOT / "docs/scoreboard.md").write_text(page(lines, ExpectedFailures(EXPECTED)), "utf-8")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["run", *sources] if sources:
            sys.exit(run(sources))
        case ["write"]:
            write()
        case _:
            sys.exit(__doc__)
