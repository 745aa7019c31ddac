"""Pilot runs that find where a Markov kernel mixes, for fresh runs to judge it there."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log2
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.errors import AdapterRaised
from samplerspec.evidence.observations import equal
from samplerspec.measure import setups
from samplerspec.targets.target import Stretchable, Target

_PILOT_NUMBERS = ByCost(2048, 64)
_LARGEST_STEP = 4.6  # several widths, which any kernel finds too large
_SMALLEST_STEP = 1e-3
_PILOT_STEPS = (2, 16, 128)
_MOVING = 0.4  # the share of chains that must move, for a pilot to say much of a step size
_RARELY_REJECTS = 0.7  # a share of chains moved, above which a step size is not marked down
_GENTLE_STEP = 0.3  # below which an exception is no refusal
_OUTLIER = 25  # the most that one diverged coordinate counts for, in a speed of order 1
_NEARLY = 0.7  # of the best progress: more steps than give this are not worth their cost
_DECAY_TIMES = 1.2  # after which 70% of the energy should be forgotten
_WELL_FORGOTTEN, _LEAST_FORGOTTEN = 0.55, 0.25  # a bound costs the inverse square of this share
_WORTHWHILE = 1.15  # a gain in speed that the pilot's noise does not explain
_BRACKET = 2.4  # three widths of the plain Gaussian, which hold most of its slices


@dataclass(frozen=True)
class Setting:
    """A target, and how a kernel is run on it."""

    target: Target
    step_size: float
    steps: int = 1
    leapfrog_steps: int = 3
    mass: Any = None

    @property
    def as_refusal(self) -> str:
        """How a report names it, if the library refuses its step."""
        return f"a step of {self.step_size:.2g} on the {self.target.name}"

    def where(self, trial: Trial) -> str:
        return f"on the {self.target.name} {self.after(trial)}"

    def after(self, trial: Trial) -> str:
        steps = trial.steps(self.steps)
        said = "after 1 step" if steps == 1 else f"after {steps} steps"
        return f"{said} of {self.step_size:.2g}" if trial.takes("step_size") else said

    def given(self, trial: Trial) -> dict[str, Any]:
        """The parameters of a call."""
        mass = self.mass
        if mass is None:
            # The named rules other than HMC have no mass in them.
            massless = trial.traits.scheme in ("rwm", "mala")
            mass = 1.0 if massless else setups.mass(trial, self.target.dim)
        lengths = {"steps": self.steps, "leapfrog_steps": self.leapfrog_steps}
        return {"step_size": self.step_size, "mass": mass, **lengths}

    def advance(self, trial: Trial, x: Array, **shared: int) -> Array:
        end: Array = trial.run(self.target, x, **self.given(trial) | shared)
        if not np.isfinite(end).all():  # no step size excuses it, so it fails any law at once
            trial.expect(equal(f"a position {self.where(trial)}", end, 0.0))
        return end

    def scores(self, trial: Trial, chains: int) -> tuple[Array, Array]:
        """Normal scores of exact draws, and of where the kernel takes them."""
        start = self.target.draw(trial.rng, chains)
        return self.target.scores(start), self.target.scores(self.advance(trial, start))

    def picture(self, trial: Trial) -> Array:
        """Where the kernel takes enough exact draws for a histogram."""
        chains = trial.whole_groups(ByCost(4096, 300).value(trial.cost))
        return self.advance(trial, self.target.draw(trial.rng, chains))


@dataclass(frozen=True)
class _Pilot:
    setting: Setting
    speed: float
    moved: float


def pilot_chains(trial: Trial, dim: int) -> int:
    """Enough chains to compare step sizes, in a few ensembles if the kernel has those."""
    chains = trial.whole_groups(max(_PILOT_NUMBERS.value(trial.cost) // dim, 12))
    return 4 * chains if trial.group > 1 else chains


def _candidates(trial: Trial, top: Setting, least: float) -> list[Setting]:
    """Ever smaller steps or, for a kernel that has no step size, ever wider targets."""
    if trial.takes("step_size"):
        halvings = round(log2(top.step_size / least))
        return [replace(top, step_size=top.step_size / 2**n) for n in range(halvings + 1)]
    if not isinstance(top.target, Stretchable):
        return [top]
    others = (top.target.stretched(3.0**n) for n in (-1, 1, -2, 2, -3, 3))
    return [top, *(replace(top, target=target) for target in others)]


def rank(
    trial: Trial, target: Target, leapfrog_steps: int = 3, widths: tuple[float, float] = (1, 1)
) -> list[tuple[float, Setting]]:
    """Settings, each with how much of the squared coordinates a step forgets, best first.

    One that often rejects is marked down: its speed may be the luck of one chain, and it shows
    less of a fault in the proposal. A lazy kernel gets steps enough to be seen moving. `widths` are
    the target's narrowest and widest. A step size may be a length or a variance, so both are tried.
    """
    narrow, wide = min(widths[0], widths[0] ** 2), max(widths[1], widths[1] ** 2)
    for steps in _PILOT_STEPS:
        pilots = _descend(
            trial, Setting(target, _LARGEST_STEP * wide, trial.steps(steps), leapfrog_steps), narrow
        )
        if max(pilot.moved for pilot in pilots) > _MOVING:
            break
    pilots.sort(key=lambda pilot: -pilot.speed * min(pilot.moved, _RARELY_REJECTS) ** 2)
    return [(pilot.speed, pilot.setting) for pilot in pilots]


def _descend(trial: Trial, top: Setting, narrow: float) -> list[_Pilot]:
    """Smaller steps cost a tree or a slice dearly, so stop once they no longer pay."""
    pilots: list[_Pilot] = []
    best, stalled = 0.0, 0
    for setting in _candidates(trial, top, _SMALLEST_STEP * narrow):
        with trial.may_refuse(_large_step(trial, setting, narrow)):
            pilots.append(_pilot(trial, setting))
            speed, moved = pilots[-1].speed, pilots[-1].moved
            if moved > _MOVING and 0 < speed < _WORTHWHILE * best:
                stalled += 1
            else:
                stalled = 0
            best = max(best, speed)
        if stalled == (2 if trial.takes("step_size") else 4):
            break
    return pilots


def _pilot(trial: Trial, setting: Setting) -> _Pilot:
    before, after = setting.scores(trial, pilot_chains(trial, setting.target.dim))
    change = np.minimum(np.nan_to_num((after**2 - before**2) ** 2 / 4), _OUTLIER).mean()
    moved = np.mean(np.any(after != before, axis=1))
    return _Pilot(setting, float(change / setting.steps), float(moved))


def cheaper_step(trial: Trial, target: Target, small: float) -> float:
    """A step of several widths if a slow kernel forgets its start at once with it, else `small`.

    A slice sampler ends in the same law at any step, but pays for each one that it steps out.
    """
    if not trial.slow or not trial.takes("step_size") or trial.traits.warmup:
        return small
    steps = _PILOT_STEPS[0]
    with suppress(AdapterRaised):  # nothing is left unjudged, so this is no refusal
        if steps * _pilot(trial, Setting(target, _BRACKET, steps)).speed > _WELL_FORGOTTEN:
            return _BRACKET
    return small


def _large_step(trial: Trial, setting: Setting, narrow: float) -> str | None:
    if setting.step_size < _GENTLE_STEP * narrow or not trial.takes("step_size"):
        return None
    return setting.as_refusal


def lengthen(
    setting: Setting, progress: Callable[[Setting], float], goal: float, most: int
) -> tuple[float, Setting]:
    """Add steps until `progress` reaches `goal`. Failing that, the fewest that do nearly best."""
    tried = [(progress(setting), setting)]
    while tried[-1][0] < goal and 2 * setting.steps <= most:
        steps = setting.steps * (2 if tried[-1][0] > goal / 3 else 4) + 1  # odd, against resonance
        setting = replace(setting, steps=min(steps, most))
        tried.append((progress(setting), setting))
    best = max(reached for reached, _ in tried)
    return next(pair for pair in tried if pair[0] >= (goal if best >= goal else _NEARLY * best))


def forgetful(trial: Trial, dim: int, most: int) -> tuple[float, Setting] | None:
    """A run on a Gaussian that forgets most of its energy within `most` steps, and that share."""
    speed, setting = rank(trial, setups.plain(dim))[0]
    if speed * most < 1:
        return None

    def forgotten(setting: Setting) -> float:
        before, after = setting.scores(trial, 4 * pilot_chains(trial, dim))
        energies = [np.sum(z * z, axis=1) for z in (before, after)]
        return float(np.nan_to_num(np.mean((energies[1] - energies[0]) ** 2) / (4 * dim), nan=1))

    first = replace(setting, steps=trial.steps(min(int(_DECAY_TIMES / speed) + 1, most)))
    share, setting = lengthen(first, forgotten, _WELL_FORGOTTEN, most)
    return (min(share, 1.0), setting) if share > _LEAST_FORGOTTEN else None
