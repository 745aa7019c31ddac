"""Exact draws in, exact draws out: the test of Gandy and Scott, with the end law known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from samplerspec.checks.data import ByCost, Cost, Datum, On, value_of
from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation
from samplerspec.measure.normality import standard_normal
from samplerspec.measure.step_search import Setting

MANY = ByCost(8, 4)
"""Steps enough for a fault to build up."""

_ENSEMBLE = 4  # times as many steps, since an ensemble's walkers move slowly
_LARGE = 0.5  # step² × curvature, beyond which a library may find that a trajectory diverges


@dataclass(frozen=True)
class At(Datum):
    """A target and the steps that a kernel takes on it, as a law's datum for a `Setting`."""

    target: On
    step_size: float
    steps: int | ByCost = MANY
    leapfrog_steps: int = 3

    def value(self, cost: Cost) -> Setting:
        steps = value_of(self.steps, cost)
        if cost.ensemble and isinstance(self.steps, ByCost):
            steps *= _ENSEMBLE
        return Setting(self.target.value(cost), self.step_size, steps, self.leapfrog_steps)

    def __str__(self) -> str:
        return f"{self.target}, steps {self.steps}, step size {self.step_size:g}"


def many(trial: Trial) -> int:
    """`MANY` steps, for this sampler."""
    return trial.steps(MANY.value(trial.cost) * (_ENSEMBLE if trial.group > 1 else 1))


def hostile(setting: Setting) -> str | None:
    """A description of the setting, if its step is so large that a library may refuse it."""
    large = setting.step_size**2 * setting.target.curvature > _LARGE
    return setting.as_refusal if large else None


def keeps(trial: Trial, setting: Setting, margin: float) -> Stream:
    """Batches of normal scores of where the kernel takes exact draws."""

    def experiment(chains: int) -> Iterator[Observation]:
        yield from standard_normal(setting.where(trial), setting.scores(trial, chains)[1], margin)

    return trial.repeat(experiment, setting.target.dim, refusable=hostile(setting))


def expect_kept(trial: Trial, settings: Iterable[Setting], margin: float) -> None:
    """In each setting, a kernel must keep the variance and mean of normal scores to `margin`."""
    if not trial.takes("step_size"):
        settings = {(s.target, trial.steps(s.steps)): s for s in settings}.values()
    trial.settle(keeps(trial, setting, margin) for setting in settings)
