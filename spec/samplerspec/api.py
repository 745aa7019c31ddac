"""The Python fronts: a function for scripts and notebooks, and a decorator for test files."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from typing import TYPE_CHECKING

from samplerspec.checks.result import Result
from samplerspec.report.expected import Expectations
from samplerspec.report.run import Run
from samplerspec.session import selection
from samplerspec.session.cases import Plan, Subject
from samplerspec.session.job import versions

if TYPE_CHECKING:
    import pytest


@dataclass(frozen=True, repr=False)
class Report:
    results: list[Result]
    run: Run

    @property
    def ok(self) -> bool:
        """Whether `samplerspec check` would have exited with 0."""
        return self.run.status == 0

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
) -> Report:
    """Judge samplers, or sources of them, in this process: a crash or a hang is not caught.

    `select` is an expression as for -k. `expected_failures` maps "sampler::check" to a reason,
    or names a TOML file that does.
    """
    plan = Plan(samplers, seed, profile, expected_failures, _caller())
    cases = [plan.cases[id] for id in selection.select(select, list(plan.cases))]
    results = [case.result() for case in cases]
    plan.run.results = [case.record() for case in cases]
    plan.run.versions = versions()
    plan.run.close(plan.expected)
    return Report(results, plan.run)


def parametrize_with_checks(
    samplers: Subject | Iterable[Subject],
    *,
    expected_failures: Expectations = None,
    seed: int = 0,
    profile: str = "default",
) -> "pytest.MarkDecorator":
    """Run a test once for each check of each sampler. It takes `check`, and calls it."""
    import pytest

    plan = Plan([samplers], seed, profile, expected_failures, _caller())
    cases = [pytest.param(case, id=id, marks=case.marks()) for id, case in plan.cases.items()]
    return pytest.mark.parametrize("check", cases)


def _caller() -> str:
    """The module that called the front, where a sampler made by a factory may be found again."""
    return str(sys._getframe(2).f_globals.get("__name__"))
