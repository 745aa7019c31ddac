"""The Python fronts: a function for scripts and notebooks, and a decorator for test files."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from typing import TYPE_CHECKING

from samplerspec.checks.result import Result
from samplerspec.report.expected import Expectations
from samplerspec.report.records import PASSED, CheckRun
from samplerspec.run import selection
from samplerspec.run.cases import OwnTarget, Plan, Subject
from samplerspec.run.job import versions

if TYPE_CHECKING:
    import pytest


@dataclass(frozen=True, repr=False)
class Report:
    """What `check` found. Print it for the command's own text; it is true if it is `ok`."""

    run: CheckRun

    @property
    def results(self) -> list[Result]:
        """One for each check that was selected, in the catalogue's order."""
        return self.run.results

    @property
    def ok(self) -> bool:
        """Whether `samplerspec check` would have exited with 0."""
        return self.run.status == PASSED

    def __bool__(self) -> bool:
        return self.ok  # so that `assert samplerspec.check(...)` cannot pass by accident

    def __repr__(self) -> str:
        from samplerspec.report.terminal import open_console, show_run

        text = StringIO()
        show_run(open_console(text), self.run)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from samplerspec.report.terminal import as_html

        return as_html(self.run)


def check(
    *samplers: Subject | Iterable[Subject],
    seed: int = 0,
    profile: str = "default",
    select: str | None = None,
    expected_failures: Expectations = None,
    targets: Iterable[OwnTarget] = (),
) -> Report:
    """Judge samplers, or sources of them, in this process: a crash or a hang is not caught.

        report = samplerspec.check(my_sgld, profile="quick", select="temperature")
        assert report.ok, report

    Args:
        samplers: decorated adapters; sources such as "adapters.py", "package.module:name" or
            "blackjax"; or iterables of either.
        seed: with the profile, it fixes every number that is measured.
        profile: the tolerance on temperature: "quick" 5%, "default" 1% or "deep" 0.2%.
        select: an expression as for -k, such as "mala and not claim". None runs every check.
        expected_failures: maps "sampler::check", in which * stands for any text, to a reason;
            or names a TOML file that does. What it covers is shown, but leaves the report ok.
        targets: each a `Density` or its source, for every sampler whose kind takes them.

    Raises:
        UsageError: if an argument or a source cannot be used, or nothing is selected. A sampler
            that is wrong, or that raises, gets a result instead.
    """
    plan = Plan(samplers, seed, profile, expected_failures, targets, _caller())
    cases = [plan.cases[id] for id in selection.select(select, list(plan.cases))]
    plan.run.results = [case.result() for case in cases]
    plan.run.versions = versions()
    plan.run.find_stale(plan.expected)
    return Report(plan.run)


def parametrize_with_checks(
    samplers: Subject | Iterable[Subject],
    *,
    expected_failures: Expectations = None,
    seed: int = 0,
    profile: str = "default",
    targets: Iterable[OwnTarget] = (),
) -> "pytest.MarkDecorator":
    """Run a test once for each check of each sampler. It takes `check`, and calls it.

        @samplerspec.parametrize_with_checks([my_sgld])
        def test_conformance(check):
            check()

    The call returns the `Result` of a pass, skips the test if the check does not apply, and fails
    it on any other verdict. An expected failure is an xfail. Tests are named `sampler::check`, for
    pytest's -k. The arguments are those of `samplerspec.check`.
    """
    import pytest

    plan = Plan([samplers], seed, profile, expected_failures, targets, _caller())
    cases = [pytest.param(case, id=id, marks=case.marks()) for id, case in plan.cases.items()]
    return pytest.mark.parametrize("check", cases)


def _caller() -> str:
    """The module that called the front, where a sampler made by a factory may be found again."""
    return str(sys._getframe(2).f_globals.get("__name__"))
