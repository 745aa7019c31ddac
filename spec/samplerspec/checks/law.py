"""A law: a function of a trial, with its targets and tolerances declared beside it as data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from samplerspec.checks.data import Budget, value_of
from samplerspec.checks.trial import Trial


@dataclass(frozen=True, eq=False)
class Law:
    """What `law` makes of a function. Calling it on a trial judges that trial's sampler."""

    function: Callable[..., None]
    needs: tuple[str, ...]
    cause: str | None
    budget: Budget
    data: dict[str, Any]

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")

    def __call__(self, trial: Trial) -> None:
        values = {name: value_of(datum, trial.cost) for name, datum in self.data.items()}
        usual, trial.budget = trial.budget, self.budget
        try:
            self.function(trial, **values)
        finally:  # a diagnosis goes on with the same trial
            trial.budget = usual


def law(
    *needs: str, cause: str | None = None, budget: Budget | None = None, **data: Any
) -> Callable[[Callable[..., None]], Law]:
    """Declare a function of a trial as a law.

    `needs` are parameters that the adapter must take, or traits that it must declare. `cause` is
    what a failure means when the kind's diagnosis finds nothing deeper. Every other keyword is
    passed to the function, as its value for the sampler and profile at hand.

    The docstring is the law's entry in the manual: a sentence, then "Why:", "Targets:" and
    "Tolerance:". In those, braces quote the keywords or the module's names.
    """
    return lambda function: Law(function, needs, cause, budget or Budget(), data)
