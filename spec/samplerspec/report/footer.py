"""The line that ends a run: the tally, what it leaves out, and the bound reached."""

from samplerspec.report import words
from samplerspec.report.gaps import not_run, refusals
from samplerspec.report.run import Run, count, id_of
from samplerspec.report.scoreboard import Line, scoreboard


def ending(run: Run) -> str:
    said = f"{words.tally(count(run.results))} (profile {run.profile}, seed {run.seed})"
    if run.interrupted:
        said = f"interrupted after {said}"
    elif run.status == 2:
        said = f"nothing was checked: {said}"
    lines = scoreboard([run])
    clauses = [said, _partial(run), _refused(lines), _untested(lines), _bound(lines)]
    return words.printable("; ".join(filter(None, clauses)))


def _partial(run: Run) -> str:
    results = run.by_sampler()
    planned = sum(len(sampler["checks"]) for sampler in run.samplers.values())
    missing = sum(len(not_run(s, results.get(name, []))) for name, s in run.samplers.items())
    return f"a partial run: {missing} of {planned} checks not run" if missing else ""


def _refused(lines: list[Line]) -> str:
    refused = sum(len(refusals(line.results)) for line in lines)
    return f"{words.counted(refused, 'set-up')} refused" if refused else ""


def _untested(lines: list[Line]) -> str:
    untested = sum(len(line.sampler["untested"]) for line in lines)
    return f"{words.counted(untested, 'parameter')} untested" if untested else ""


def _bound(lines: list[Line]) -> str:
    if len(lines) == 1:
        return lines[0].reached
    headlines = [line.headline for line in lines if line.headline]
    if not headlines:
        return ""
    loosest = max(headlines, key=lambda result: result["bound"])
    said = (
        f"bound reached {words.bound(loosest)} or better "
        f"by {len(headlines)} of {len(lines)} samplers"
    )
    wider = [line.wider for line in lines if line.wider]
    widest = max([loosest, *wider], key=lambda result: result["bound"])
    return f"{said}, widest {words.bound(widest)} in {id_of(widest)}"
