"""The laws of one kind, in the order in which they run."""

from collections.abc import Callable

from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial

Law = Callable[[Trial], None]
Diagnosis = Callable[[Trial], str | None]


class Book:
    def __init__(self, kind: str, diagnose: Diagnosis | None = None) -> None:
        self.kind, self.diagnose = kind, diagnose
        self.checks: list[Check] = []

    def law(self, *needs: str, cause: str | Diagnosis | None = None) -> Callable[[Law], Law]:
        """Add a function as the law of its name. Its docstring is its entry in the manual.

        `cause` is the only thing that its failure can mean, or a way to find out. Without it the
        kind's own diagnosis is asked.
        """
        diagnose = (lambda _: cause) if isinstance(cause, str) else cause or self.diagnose

        def add(function: Law) -> Law:
            name = function.__name__.replace("_", "-")
            self.checks.append(Check(f"{self.kind}.{name}", self.kind, function, needs, diagnose))
            return function

        return add
