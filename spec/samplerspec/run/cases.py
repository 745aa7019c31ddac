"""Checks that run in the caller's own process, from Python or from pytest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
from samplerspec.report.encoding import encode
from samplerspec.report.expected import Expectations, ExpectedFailures
from samplerspec.report.records import SUITE_BUG, TROUBLE, CheckRun, SamplerInfo
from samplerspec.run.errors import skip_after_error
from samplerspec.run.job import checks_of, describe, run_check

if TYPE_CHECKING:
    import pytest

Subject = Sampler | str | PathLike[str]
"""A sampler, or a source of them."""


class Plan:
    """A case for each check of each subject, by its id. Nothing runs until a case is asked.

    `caller` names a module in which a sampler made by a factory may be found for a replay.
    """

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
        self.run: CheckRun = CheckRun(seed=int(seed), profile=profile)
        self.cases: dict[str, Case] = {}
        addresses = dict(_located(subjects, caller))
        if not addresses:
            raise UsageError("there is nothing to check; pass at least one sampler")
        for sampler in distinct(addresses):
            info = describe(sampler, addresses[sampler])
            self.run.samplers.append(info)
            earlier: list[Case] = []
            for check in checks_of(sampler):
                earlier.append(Case(self, sampler, info, check, tuple(earlier)))
            self.cases |= {case.id: case for case in earlier}


@dataclass(eq=False, repr=False)
class Case:
    """One check of one sampler. Calling it passes, skips or fails the pytest test under way."""

    plan: Plan
    sampler: Sampler
    info: SamplerInfo
    check: Check
    earlier: tuple["Case", ...]  # of the same sampler
    selected: bool = False  # by pytest, for this worker or another
    _result: Result | None = None

    def __repr__(self) -> str:
        return f"<check {self.id}>"

    def __call__(self) -> Result:
        import pytest

        __tracebackhide__ = True
        result = self.result()
        if result.verdict == "skip":
            pytest.skip(words.printable(result.message))
        if result.cause == SUITE_BUG:  # not by pytest.fail, which an expected failure would hide
            raise RuntimeError(words.failure(result))
        if result.verdict in TROUBLE:
            pytest.fail(words.failure(result), pytrace=False)
        return result

    @property
    def id(self) -> str:
        """`sampler::check`."""
        return f"{self.sampler.name}::{self.check.id}"

    def result(self) -> Result:
        """Run the check, once, unless an earlier one is known to have ended in an error."""
        if self._result is None:
            if self.earlier and self.earlier[0].selected:
                self.earlier[0].result()  # cheap, and it may have been dealt to another worker
            run, known = self.plan.run, (case._result for case in self.earlier if case._result)
            skip = skip_after_error(self.check.id, known)
            result = skip or run_check(self.sampler, self.check, run.seed, run.profile)
            self._result = run.annotate(result, self.info, self.plan.expected)
        return self._result

    def note(self) -> str | None:
        """A run of this result alone, as text that xdist can carry to pytest's closing summary."""
        if self._result is None:
            return None
        brief = replace(self._result, measurements=[], figures=[])
        return encode(replace(self.plan.run, samplers=[self.info], results=[brief]))

    def marks(self) -> "list[pytest.MarkDecorator]":
        """An xfail, if an expected failure covers the check."""
        import pytest

        reason = self.plan.expected.reason(self.id)
        if reason is None:
            return []
        return [pytest.mark.xfail(reason=reason, raises=pytest.fail.Exception, strict=False)]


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
