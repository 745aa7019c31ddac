"""What a sampler's earlier results mean for its next check. Every front decides it here.

The terms depend only on the selected checks that come earlier in the catalogue. A front with
several workers may start a check on a guess, but keeps only a result whose terms were right.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from samplerspec.checks.result import Result, left_open
from samplerspec.report.expected import ExpectedFailures
from samplerspec.report.words import after_error


class Terms(NamedTuple):
    """The earlier check, if there is one, that costs a check all or most of its budget."""

    error: str | None = None  # skips it, since a broken adapter would break it in the same way
    failure: str | None = None  # leaves it a small budget

    @property
    def effect(self) -> tuple[str | None, bool]:
        """What a run depends on. Which check failed changes only the words, by `reworded`."""
        return self.error, self.failure is not None

    def reworded(self, result: Result) -> Result:
        """The result on these terms, from one on any terms of the same effect."""
        if self.failure and result.is_left_open:
            return replace(result, message=left_open(self.failure))
        return result

    def skip(self, sampler: str, check: str) -> Result | None:
        """The result of a check that is not run on these terms."""
        if self.error is None:
            return None
        return Result(sampler, check, "skip", message=after_error(self.error))


def terms_for(id: str, earlier: Sequence[Result], expected: ExpectedFailures) -> Terms:
    """The terms of `sampler::check`, after that sampler's `earlier` results.

    An expected failure cuts only the checks that its own entry excuses. Whatever they would have
    found, the run would be no redder and the entry no staler.
    """
    for result in earlier:
        if result.verdict == "error" and not result.cause:  # else it is not the adapter's
            return Terms(error=result.check)
    for result in earlier:
        if result.verdict == "fail" and expected.entry(result.id) in (None, expected.entry(id)):
            return Terms(failure=result.check)
    return Terms()
