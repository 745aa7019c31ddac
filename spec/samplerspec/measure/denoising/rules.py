"""Hold a sampler to a rule, at every step count that people use and on all the laws' data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import at_most, equal
from samplerspec.measure.denoising import noise, schedule
from samplerspec.measure.denoising.paths import Path
from samplerspec.measure.denoising.recording import record, starts
from samplerspec.measure.denoising.replay import (
    Distance,
    noisy_ending,
    replay,
    replay_pair,
    residuals,
)
from samplerspec.targets import models
from samplerspec.targets.models import Model
from samplerspec.theory.denoising import ANCESTRAL, RULE_OF, STEPS

FEWEST, USUAL = 2, 50
"""The step counts that people use."""

_POPULAR = (20, 25, 30, 50, 10)  # these go first, so that a failure is told at a familiar count
_WIDTHS = 8  # inside a declared range, so that no noise carries a prediction out of it
_NUMBERS, _FEWEST_NUMBERS, _SLOW_CHAINS = 1024, 16, 2  # in a run that is replayed
_FAR = 4.0  # every such run has starts this far out, where a bound on the state would show
_SAME_NOISE = 0.9  # the correlation from which two runs count as having drawn alike


def awkward_counts(most: int) -> list[int]:
    """The most steps, and counts just past those that would divide a grid of that many."""
    return [most, most * 4 // 5 + 1, most * 2 // 3 + 1, most // 2 + 1]


def step_counts(most: int) -> list[int]:
    """The counts at which a rule is replayed, in order."""
    wanted = [*(min(count, most) for count in _POPULAR), *range(USUAL, FEWEST - 1, -1)]
    wanted += [*awkward_counts(most), max(most // 2, FEWEST)]
    return [count for count in dict.fromkeys(wanted) if count <= most]


def inside(trial: Trial, model: Model) -> Model:
    """The data, where the sampler's declared clipping cannot touch them."""
    return model.inside(trial.traits.data_range, _WIDTHS)


def probe(trial: Trial, model: Model, steps: int, seed: int | None = None) -> Path:
    """A small run, with a start far out on either side."""
    numbers = max(_SLOW_CHAINS * model.dim, _FEWEST_NUMBERS) if trial.slow else _NUMBERS
    z = starts(trial, model, numbers)
    z[0, 0], z[-1, -1] = trial.rng.permutation([_FAR, -_FAR])
    return record(trial, model, z, steps, seed)


def expect_finite(trial: Trial, path: Path) -> bool:
    """Fail a run that is not finite, at the step that spoilt it, and say whether it is finite."""
    if path.finite:
        return True
    states = [*(np.array(visit) for visit in path.visits[1:]), path.end]
    index = next((k for k, x in enumerate(states) if not np.isfinite(x).all()), 0)
    trial.expect(equal(f"the state after {path.place(index)},", np.nan, 0.0))
    trial.cause = "diverges"
    return False


@dataclass
class Replay:
    """The replay of a scheme in a trial. `followed` holds the runs whose steps were the rule's."""

    trial: Trial
    scheme: str
    followed: dict[tuple[Model, int], Path] = field(default_factory=dict)

    @property
    def rule(self) -> str:
        return RULE_OF[self.scheme]

    def judge(self) -> None:
        """Record in the trial whether the sampler follows the rule, up to its first departure."""
        trial, most = self.trial, self.trial.traits.max_steps
        dim = trial.dim(64)
        # On Gaussian data every prediction is linear, so a wrong step could pass for another.
        modes = inside(trial, models.two_modes(dim))
        others = [inside(trial, data(dim)) for data in (models.narrow, models.wide, models.usual)]
        counts = step_counts(most)
        runs = [(modes, steps) for steps in counts] + [(model, most) for model in others]
        for model, steps in runs:
            with trial.may_refuse(None if steps == most else f"{steps} steps"):
                self.judge_run(model, steps, closely=not self.followed)
            if trial.failed:
                return
        if self.rule == ANCESTRAL and most != counts[0]:
            noise.follow_up(trial, noise.survey(trial, others[-1], most))
        schedule.expect_start_snr(trial, self.finest, self.coarser(self.finest))
        for path in self.followed.values():
            # A sampler may round its fewest steps up, and then they are no coarser.
            if path.steps >= min(most, schedule.FEWEST_JUDGED):
                schedule.expect_finer(trial, path, self.coarser(path))

    @property
    def finest(self) -> Path:
        """A run of the most steps."""
        return max(self.followed.values(), key=lambda path: path.steps)

    def coarser(self, fine: Path) -> Path:
        """The longest run of at most half as many steps, or else the shortest of all."""
        runs = sorted(self.followed.values(), key=lambda path: path.steps)
        return next((path for path in reversed(runs) if 2 * path.steps <= fine.steps), runs[0])

    def judge_run(self, model: Model, steps: int, closely: bool) -> None:
        """One run's steps, and then its start. Its noise is bounded only if judged `closely`."""
        trial = self.trial
        seed = trial.seed(_NUMBERS)
        path = probe(trial, model, steps, seed)
        if not expect_finite(trial, path):
            return
        if self.rule != ANCESTRAL:
            self._expect_near(path, list(replay(path, STEPS[self.rule], trial.traits.data_range)))
        elif self._expect_falling(path):
            self._expect_near(path, [*mean_distances(trial, path, seed), noisy_ending(path)])
            if closely and not trial.failed:
                noise.expect_noise(trial, model, steps)
            else:
                noise.follow_up(trial, path)
        if not trial.failed:
            self.followed[model, steps] = replace(path)  # without its cached predictions
            schedule.expect_start(trial, path)
            schedule.expect_top(trial, path)

    def _expect_near(self, path: Path, distances: list[Distance]) -> None:
        key = f"the distance from {self.scheme}"
        if path.single:
            key += " in single precision"
        first = next((step for step, value in distances if not value <= path.precision), None)
        seen = [value for _, value in distances]
        if first is None:
            self.trial.expect(at_most(key, seen or 0.0, path.precision))
            return
        wording = (
            f"leaves {self.scheme} in {path.place(first)}: on {path.model.name} the state gets "
            "{measured} of its size away from the rule's, but should get {expected}"
        )
        key += f" from {path.place(first)}, on"
        self.trial.expect(at_most(key, seen, path.precision).saying(wording))

    def _expect_falling(self, path: Path) -> bool:
        for index, (now, then) in enumerate(pairwise(path.levels)):
            if then.snr < now.snr:
                wording = f"leaves {self.scheme} in {path.place(index)}: the level should fall"
                rise = at_most("the rise in sigma", then.sigma - now.sigma, 0.0)
                self.trial.expect(rise.saying(wording))
                return False
        return True


def mean_distances(trial: Trial, path: Path, seed: int) -> Iterator[Distance]:
    """From the ancestral rule's mean, if the seed alone fixes the noise. Otherwise there are none.

    Noise that comes from elsewhere, or depends on the state, may still have the rule's law.
    """
    other = probe(trial, path.model, path.steps, seed)
    if other.levels != path.levels or not other.finite:
        return
    distances = list(replay_pair(path, other))
    if max(value for _, value in distances) > path.precision:
        again = record(trial, path.model, path.z, path.steps, seed)
        if not np.array_equal(again.end, path.end) or _drawn_apart(path, other):
            return
    yield from distances


def _drawn_apart(one: Path, other: Path) -> bool:
    """Whether two runs' residuals differ as fresh noise would, and not as a small error does."""
    a, b = residuals(one), residuals(other)
    if not a.size:
        return False
    return bool(np.corrcoef(a.ravel(), b.ravel())[0, 1] < _SAME_NOISE)
