"""The laws of one kind, in the order in which they run."""

from collections.abc import Callable

from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial

Law = Callable[[Trial], None]


class Book:
    def __init__(self, kind: str, diagnose: Callable[[Trial], str | None] | None = None) -> None:
        self.kind, self.diagnose = kind, diagnose
        self.checks: list[Check] = []

    def law(
        self, *needs: str, cause: str | None = None, headline: bool = False
    ) -> Callable[[Law], Law]:
        """Add a function as the law of its name. Its docstring is its entry in the manual.

        `cause` is what its failure means when the kind's diagnosis finds nothing deeper. The
        bound of the `headline` law speaks for the sampler in every summary.
        """

        def add(function: Law) -> Law:
            id = f"{self.kind}.{function.__name__.replace('_', '-')}"
            self.checks.append(
                Check(id, self.kind, function, needs, self.diagnose, cause, headline)
            )
            return function

        return add
