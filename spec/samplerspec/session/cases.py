"""Checks that run in the caller's own process, from Python or from pytest."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from os import PathLike, fspath
from typing import TYPE_CHECKING

from samplerspec.checks.check import Check
from samplerspec.checks.profiles import tolerance_of
from samplerspec.checks.result import Result
from samplerspec.contract.discovery import address_of, addressed, distinct
from samplerspec.contract.sampler import Sampler
from samplerspec.errors import UsageError
from samplerspec.report import words
from samplerspec.report.expected import Expectations, ExpectedFailures
from samplerspec.report.run import SUITE_BUG, TROUBLE, Record, Run, after_error, is_adapter_error
from samplerspec.runner import checks_of
from samplerspec.session.job import describe, record_of, run_check
from samplerspec.session.summary import note_of

if TYPE_CHECKING:
    import pytest

Subject = Sampler | str | PathLike[str]
"""A sampler, or a source of them."""


class Plan:
    def __init__(
        self,
        subjects: Iterable[Subject | Iterable[Subject]],
        seed: int,
        profile: str,
        expected_failures: Expectations,
        caller: str = "",
    ) -> None:
        tolerance_of(profile)
        if not isinstance(seed, Integral):
            raise UsageError(f"the seed is {seed!r}, but should be an integer")
        self.expected: ExpectedFailures = ExpectedFailures(expected_failures)
        self.run: Run = Run(int(seed), profile)
        self.cases: dict[str, Case] = {}
        addresses = dict(_located(subjects, caller))
        if not addresses:
            raise UsageError("there is nothing to check; pass at least one sampler")
        for sampler in distinct(addresses):
            self.run.samplers[sampler.name] = describe(sampler, addresses[sampler])
            earlier: list[Case] = []
            for check in checks_of(sampler):
                earlier.append(Case(self, sampler, check, tuple(earlier)))
                self.cases[earlier[-1].id] = earlier[-1]


class Case:
    """One check of one sampler. Calling it passes, skips or fails the pytest test under way."""

    def __init__(
        self, plan: Plan, sampler: Sampler, check: Check, earlier: tuple["Case", ...]
    ) -> None:
        self.plan, self.sampler, self.check, self.earlier = plan, sampler, check, earlier
        self.id = f"{sampler.name}::{check.id}"
        self.selected = False  # by pytest, for this worker or another
        self._result: Result | None = None

    def __repr__(self) -> str:
        return f"<check {self.id}>"

    def __call__(self) -> Result:
        import pytest

        __tracebackhide__ = True
        result = self.result()
        if result.verdict == "skip":
            pytest.skip(words.printable(result.message))
        if result.cause == SUITE_BUG:  # not by pytest.fail, which an expected failure would hide
            raise RuntimeError(words.failure(self.record()))
        if result.verdict in TROUBLE:
            pytest.fail(words.failure(self.record()), pytrace=False)
        return result

    def result(self) -> Result:
        if self._result is None:
            if broken := self._broken():
                self._result = Result(
                    self.sampler.name, self.check.id, "skip", message=after_error(broken)
                )
            else:
                run = self.plan.run
                self._result = run_check(self.sampler, self.check, run.seed, run.profile)
        return self._result

    def record(self) -> Record:
        return self.plan.run.annotate(record_of(self.result()), self.plan.expected)

    def note(self) -> str | None:
        """For the summary at the end of a pytest run, if the check has been run."""
        return note_of(self.plan.run, self.record()) if self._result else None

    def marks(self) -> "list[pytest.MarkDecorator]":
        import pytest

        reason = self.plan.expected.reason(self.id)
        if reason is None:
            return []
        return [pytest.mark.xfail(reason=reason, raises=pytest.fail.Exception, strict=False)]

    def _broken(self) -> str | None:
        """The earlier check that ended in an error, as far as this process can know."""
        if self.earlier and self.earlier[0].selected:
            self.earlier[0].result()  # cheap, and it may have been dealt to another worker
        for case in self.earlier:
            if case._result and is_adapter_error(vars(case._result)):
                return case.check.id
        return None


def _located(subjects: Iterable[object], caller: str) -> Iterator[tuple[Sampler, str | None]]:
    """Each sampler, with the source from which a command can replay it."""
    for subject in subjects:
        if isinstance(subject, Sampler):
            yield subject, address_of(subject, caller)
        elif isinstance(subject, str | PathLike):
            yield from addressed(fspath(subject)).items()
        elif isinstance(subject, Iterable):
            yield from _located(subject, caller)
        else:
            raise UsageError(
                f"{getattr(subject, '__name__', subject)!r} is not a sampler; "
                "decorate the adapter with @samplerspec.sampler(KIND)"
            )
