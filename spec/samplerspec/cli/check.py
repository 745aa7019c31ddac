"""samplerspec check"""

from argparse import Namespace
from concurrent.futures import Future

from samplerspec.errors import UsageError
from samplerspec.isolation.dispatch import Crew, Task, said_once
from samplerspec.isolation.signals import interruptible
from samplerspec.isolation.worker import Lost
from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.files import write_json, write_whole
from samplerspec.report.formats import CHECK_JSON, RUNS_PAGE
from samplerspec.report.outputs import check_outputs
from samplerspec.report.run import Record, Run, bare, standing, unknown_sampler
from samplerspec.session.selection import select


def run(options: Namespace) -> int:
    check_outputs({RUNS_PAGE: options.html, CHECK_JSON: options.json}, [options.expected_failures])
    expected = ExpectedFailures(options.expected_failures)
    machines = [None] * (options.workers or 0) + options.tx or [None]
    found = Run(options.seed, options.profile)
    stopped_by = None
    with Crew(machines, options.timeout) as crew:
        futures: dict[Task, Future[Record]] = {}
        try:
            planned = _plan(crew, options.sources, found, expected)
            tasks = [planned[id] for id in select(options.select, list(planned))]
            futures = crew.start(tasks, options.seed, options.profile)
            _gather(futures, found, expected, options.exitfirst)
        except KeyboardInterrupt:
            found.interrupted = True
        except UsageError as error:
            if not futures:
                raise
            # A machine went away, which must not lose what is done.
            found.interrupted, stopped_by = True, error
    found.close(expected)
    _report(found, options)
    if stopped_by:
        raise stopped_by
    return found.status


def _plan(
    crew: Crew, sources: list[str], found: Run, expected: ExpectedFailures
) -> dict[str, Task]:
    """Every check of every source. A source that breaks on import costs only its own results."""
    tasks: dict[str, Task] = {}
    homes: dict[str, str] = {}
    broken = {}
    for source in dict.fromkeys(sources):
        description = crew.describe(source)
        try:
            with interruptible():
                loaded = description.result()
        except Lost as error:
            broken[source] = error
            continue
        found.versions |= loaded["versions"]
        for sampler in loaded["samplers"]:
            name = sampler["name"]
            first = found.samplers.setdefault(name, sampler)
            if homes.setdefault(name, loaded["home"]) != loaded["home"]:
                raise UsageError(
                    f"{first['source']} and {sampler['source']} both have a sampler named "
                    f"{name!r}; rename one with name=..., or check them one at a time"
                )
            tasks |= {f"{name}::{id}": Task(source, name, id) for id in sampler["checks"]}
    if not tasks:
        raise UsageError("; ".join(map(str, broken.values())))
    for source, lost in broken.items():
        found.samplers[source] = unknown_sampler(source) | {"source": source, "address": source}
        found.add(bare(source, "import", "error", str(lost), lost.cause), expected)
    return tasks


def _gather(
    futures: dict[Task, Future[Record]], found: Run, expected: ExpectedFailures, exitfirst: bool
) -> None:
    from samplerspec.report.terminal import progress  # loads while the first check runs

    broken: dict[str, str] = {}
    with progress(len(futures)) as show:
        for done, (task, future) in enumerate(futures.items()):
            show(done, f"{task.sampler}::{task.check}")
            try:
                with interruptible():
                    record = future.result()
            except KeyboardInterrupt:
                for later in list(futures.values())[done:]:
                    if later.done() and not later.exception():
                        found.add(said_once(later.result(), broken), expected)
                raise
            result = found.add(said_once(record, broken), expected)
            if exitfirst and standing(result) in ("fail", "error"):
                return


def _report(found: Run, options: Namespace) -> None:
    from samplerspec.report.terminal import open_console, show_run

    try:
        if options.json:
            write_json(options.json, found.document())
        if options.html:
            from samplerspec.report.page import runs_page

            write_whole(options.html, runs_page([found]))
    finally:  # even if the disk is full
        show_run(open_console(), found, options.verbose)
