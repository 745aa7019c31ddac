"""A line for each sampler at the end of a pytest run, whose own tally shows no bound and no gap."""

from collections.abc import Iterable, Iterator

from samplerspec.report.encoding import decode
from samplerspec.report.records import CheckRun
from samplerspec.report.scoreboard import Line
from samplerspec.report.words import printable


def summary(notes: Iterable[str]) -> Iterator[str]:
    """The lines for what `Case.note` gave, in whatever order the workers finished."""
    lines: dict[tuple[object, ...], Line] = {}
    for note in notes:
        run = decode(note, CheckRun)
        (sampler,) = run.samplers
        key = sampler.name, sampler.address, run.seed, run.profile
        lines.setdefault(key, Line(run, sampler, [])).results.extend(run.results)
    for line in sorted(lines.values(), key=lambda line: line.sampler.name):
        line.results.sort(key=lambda result: result.check)
        yield printable(line.summary)
