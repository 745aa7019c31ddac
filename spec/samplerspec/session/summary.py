"""A line for each sampler at the end of a pytest run, whose own tally shows no bound and no gap."""

import json
from collections.abc import Iterable, Iterator

from samplerspec.report.run import Record, Run, id_of
from samplerspec.report.scoreboard import Line
from samplerspec.report.words import printable


def note_of(run: Run, result: Record) -> str:
    """What the summary needs of one result, as text that xdist can carry from a worker."""
    brief: Record = result | {"measurements": [], "figures": []}
    return json.dumps([run.seed, run.profile, run.samplers[result["sampler"]], brief])


def summary(notes: Iterable[str]) -> Iterator[str]:
    lines: dict[tuple[object, ...], Line] = {}
    for seed, profile, sampler, result in map(json.loads, notes):
        key = sampler["name"], sampler["address"], seed, profile
        lines.setdefault(key, Line(Run(seed, profile), sampler, [])).results.append(result)
    for line in sorted(lines.values(), key=lambda line: line.sampler["name"]):
        line.results.sort(key=id_of)  # workers finish in any order
        yield printable(line.summary)
