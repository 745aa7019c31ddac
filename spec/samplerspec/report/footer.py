"""The line that ends a run: the tally, what it leaves out, and the bound reached."""

from samplerspec.report import words
from samplerspec.report.gaps import refusals
from samplerspec.report.records import NOTHING_CHECKED, CheckRun, count
from samplerspec.report.scoreboard import Line, scoreboard, widest_of


def ending(run: CheckRun) -> str:
    """The last line that the terminal shows."""
    said = f"{words.tally(count(run.results))} (profile {run.profile}, seed {run.seed})"
    if run.interrupted:
        said = f"interrupted after {said}"
    elif run.status == NOTHING_CHECKED:
        said = f"nothing was checked: {said}"
    lines = scoreboard([run])
    if missing := run.planned - {result.id for result in run.results}:
        said += f"; a partial run: {len(missing)} of {len(run.planned)} checks not run"
    if refused := sum(len(refusals(line.results)) for line in lines):
        said += f"; {words.counted(refused, 'set-up')} refused"
    if untested := sum(len(line.sampler.untested) for line in lines):
        said += f"; {words.counted(untested, 'parameter')} untested"
    if reached := _reached(lines):
        said += f"; {reached}"
    return words.printable(said)


def _reached(lines: list[Line]) -> str:
    if len(lines) == 1:
        return lines[0].reached
    headlines = [line.headline for line in lines if line.headline]
    if not headlines:
        return ""
    loosest = widest_of(headlines)
    widest = widest_of([loosest, *(widest_of(line.bounds) for line in lines if line.widest)])
    said = f"bound reached {loosest} or better by {len(headlines)} of {len(lines)} samplers"
    return f"{said}, widest {widest} in {widest.result.id}"
