"""Whose fault an error is, and what it means for the checks that follow it."""

import traceback
from collections.abc import Iterable
from pathlib import Path

from samplerspec.checks.result import Result
from samplerspec.report.records import SUITE_BUG
from samplerspec.report.words import after_error

_PACKAGE = Path(__file__).parents[1]


class WorkerError(Exception):
    """A request ended in a crash, a hang or a broken import; or, if `cause` says so, in our bug."""

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause


def skip_after_error(check: str, earlier: Iterable[Result]) -> Result | None:
    """The skip that a check gets, if one of its sampler's `earlier` results is the adapter's error.

    A broken adapter would break every later check in the same way, so that is said once.
    """
    for result in earlier:
        if result.verdict == "error" and result.cause != SUITE_BUG:
            return Result(result.sampler, check, "skip", message=after_error(result.check))
    return None


def describe_bug(error: Exception) -> str:
    """An exception of the suite's own, with the last of its lines that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)][-1]
    where = f"{Path(last.filename).relative_to(_PACKAGE.parent).as_posix()}:{last.lineno}"
    return (
        "a bug in the suite, which says nothing of the sampler; please report it: "
        f"{type(error).__name__} at {where}: {error}"
    )
