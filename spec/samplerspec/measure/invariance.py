"""Exact draws in, exact draws out: the test of Gandy and Scott, with the end law known."""

from collections.abc import Iterable, Iterator

from samplerspec.checks.trial import Trial
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation
from samplerspec.measure.normality import standard_normal
from samplerspec.measure.step_search import Setting


def many(trial: Trial) -> int:
    """Steps enough for a fault to build up. An ensemble's walkers move slowly."""
    return trial.steps(16 if trial.group > 1 else 4 if trial.slow else 8)


def hostile(setting: Setting) -> str | None:
    """A description of the setting, if its step is so large that a library may refuse it."""
    large = setting.step_size**2 * setting.target.curvature > 0.5
    return f"a step of {setting.step_size:.2g} on the {setting.target.name}" if large else None


def keeps(trial: Trial, setting: Setting, margin: float) -> Stream:
    def experiment(chains: int) -> Iterator[Observation]:
        yield from standard_normal(setting.where(trial), setting.scores(trial, chains)[1], margin)

    return trial.repeat(experiment, setting.target.dim, refusable=hostile(setting))


def expect_kept(trial: Trial, settings: Iterable[Setting], margin: float) -> None:
    if not trial.takes("step_size"):
        settings = {(s.target, s.steps): s for s in settings}.values()
    trial.settle(keeps(trial, setting, margin) for setting in settings)
