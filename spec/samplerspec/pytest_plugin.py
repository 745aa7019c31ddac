"""The options that samplerspec adds to pytest. Nothing else is imported until one is used."""

import sys
from collections.abc import Generator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from samplerspec.run.cases import Case

_NOTE = "samplerspec_note"  # an attribute of a test's report, which xdist carries to the controller
_SHARED = "samplerspec_folder"  # a key of what xdist hands to each worker
_FOLDER = pytest.StashKey[TemporaryDirectory[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("samplerspec", "conformance of samplers").addoption
    add(
        "--sampler",
        action="append",
        default=[],
        dest="samplerspec_sources",
        metavar="SOURCE",
        help="collect the checks of adapters.py, package.module or a registered name",
    )
    add("--sampler-seed", type=int, default=0, metavar="N", help="the seed for --sampler")
    add("--sampler-profile", default="default", metavar="NAME", help="quick, default or deep")
    add("--sampler-expected-failures", metavar="FILE", help="TOML of expected failures")
    add("--sampler-target", action="append", default=[], metavar="FILE:NAME", help="a Density")
    add(
        "--audit",
        action="append",
        default=[],
        dest="samplerspec_audit",
        metavar="PATH",
        help="audit these documents, one test for each",
    )
    add(
        "--audit-run",
        action="store_true",
        dest="samplerspec_audit_run",
        help="also run the audited documents' code",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.option.samplerspec_sources:
        config.pluginmanager.import_plugin("samplerspec.run.collect")
    if config.option.samplerspec_audit:
        from samplerspec.contract.sources import require_extra
        from samplerspec.errors import UsageError

        try:
            require_extra("audit", "--audit")
        except UsageError as error:
            raise pytest.UsageError(str(error)) from error
        config.pluginmanager.import_plugin("samplerspec.audit.collect")


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Give all the workers of xdist one folder, in which to share the results of checks."""
    config = node.config
    if _FOLDER not in config.stash:
        folder = config.stash[_FOLDER] = TemporaryDirectory(prefix="samplerspec-")
        config.add_cleanup(folder.cleanup)
    node.workerinput[_SHARED] = config.stash[_FOLDER].name


def pytest_collection_finish(session: pytest.Session) -> None:
    """Tell each case that it will be run, so that later ones take it into account."""
    folder = getattr(session.config, "workerinput", {}).get(_SHARED)
    for item in session.items:
        if (case := _case_of(item)) and not item.get_closest_marker("skip"):
            case.test = item.nodeid
            if folder and Path(folder).is_dir():  # a worker on another machine shares nothing
                case.shared_folder = Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call" and (case := _case_of(item)):
        setattr(report, _NOTE, case.note())
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = [report for group in terminalreporter.stats.values() for report in group]
    if notes := [note for report in reports if (note := getattr(report, _NOTE, None))]:
        from samplerspec.run.summary import summary

        terminalreporter.section("samplerspec")
        for line in summary(notes):
            terminalreporter.line(line)


def _case_of(item: pytest.Item) -> "Case | None":
    if "samplerspec.run.cases" not in sys.modules:
        return None
    from samplerspec.run.cases import Case

    parameters = getattr(getattr(item, "callspec", None), "params", {})
    case = parameters.get("check", getattr(item, "case", None))
    return case if isinstance(case, Case) else None
