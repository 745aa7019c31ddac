"""Pilot runs that find where a Markov kernel mixes, for fresh runs to judge it there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import AdapterRaised
from samplerspec.evidence.observations import equal
from samplerspec.laws.parts import setups
from samplerspec.targets.target import Target


@dataclass(frozen=True)
class Setting:
    """A target, and how a kernel is run on it."""

    target: Target
    step_size: float
    steps: int = 1
    leapfrog_steps: int = 3
    mass: Any = None

    def where(self, trial: Trial) -> str:
        scale = f" of scale {self.target.scale:.2g}" * (not 0.5 < self.target.scale < 2.5)
        size = f" of {self.step_size:.2g}" * trial.takes("step_size")
        steps = f"{self.steps} step{'s' * (self.steps > 1)}"
        return f"on the {self.target.name}{scale} after {steps}{size}"

    def advance(self, trial: Trial, x: Array) -> Array:
        mass = self.mass
        if mass is None:
            # The named rules other than HMC have no mass in them.
            massless = trial.traits.scheme in ("rwm", "mala")
            mass = 1.0 if massless else setups.mass(trial, self.target.dim)
        given = {"steps": self.steps, "step_size": self.step_size, "mass": mass}
        end: Array = trial.run(self.target, x, leapfrog_steps=self.leapfrog_steps, **given)
        if not np.isfinite(end).all():  # no step size excuses it, so it fails any law at once
            trial.expect(equal(f"a position {self.where(trial)}", end, 0.0))
        return end

    def scores(self, trial: Trial, chains: int) -> tuple[Array, Array]:
        """Normal scores of exact draws, and of where the kernel takes them."""
        start = self.target.draw(trial.rng, chains)
        return self.target.scores(start), self.target.scores(self.advance(trial, start))


def pilot_chains(trial: Trial, dim: int) -> int:
    chains = max((64 if trial.slow else 2048) // dim, 12)
    return -(-chains // trial.group) * trial.group * (4 if trial.group > 1 else 1)


def ladder(trial: Trial, top: Setting) -> Iterator[Setting]:
    """Ever smaller steps or, for a kernel that has no step size, ever wider targets."""
    if trial.takes("step_size"):
        return (replace(top, step_size=top.step_size / 2**n) for n in range(13))
    scales = (top.target.scale * 3.0**n for n in (0, -1, 1, -2, 2, -3, 3))
    return (replace(top, target=replace(top.target, scale=scale)) for scale in scales)


def rank(trial: Trial, target: Target, leapfrog_steps: int = 3) -> list[tuple[float, Setting]]:
    """Settings, each with how much of the squared coordinates a step forgets, best first.

    One that often rejects is marked down: its speed may be the luck of one chain, and it shows
    less of a fault in the proposal.
    """
    found: list[tuple[float, Setting]] = []
    moved: dict[Setting, float] = {}
    stalled = 0
    for setting in ladder(trial, Setting(target, 4.6, trial.steps(2), leapfrog_steps)):
        try:
            before, after = setting.scores(trial, pilot_chains(trial, target.dim))
        except AdapterRaised:
            if setting.step_size < 0.3 or not trial.takes("step_size"):
                raise
            continue
        change = np.minimum(np.nan_to_num((after**2 - before**2) ** 2 / 4), 25).mean()
        best = max((speed for speed, _ in found), default=0.0)
        found.append((float(change) / setting.steps, setting))
        # Smaller steps cost a tree or a slice dearly, so stop once they no longer pay.
        moved[setting] = float(np.mean(np.any(after != before, axis=1)))
        stalled = stalled + 1 if moved[setting] > 0.4 and 0 < found[-1][0] < 1.15 * best else 0
        if stalled == (2 if trial.takes("step_size") else 4):
            break
    return sorted(found, key=lambda pair: -pair[0] * min(moved[pair[1]], 0.7) ** 2)


def lengthen(
    setting: Setting, progress: Callable[[Setting], float], goal: float, most: int
) -> tuple[float, Setting]:
    """Add steps until `progress` reaches `goal`. Failing that, the fewest that do nearly best."""
    tried = [(progress(setting), setting)]
    while tried[-1][0] < goal and 2 * setting.steps <= most:
        steps = setting.steps * (2 if tried[-1][0] > goal / 3 else 4) + 1
        setting = replace(setting, steps=min(steps, most))
        tried.append((progress(setting), setting))
    best = max(reached for reached, _ in tried)
    return next(pair for pair in tried if pair[0] >= (goal if best >= goal else 0.7 * best))


def forgetful(trial: Trial, dim: int, most: int) -> tuple[float, Setting] | None:
    """A run on a Gaussian that forgets most of its energy within `most` steps, and that share."""
    speed, setting = rank(trial, setups.plain(dim))[0]
    if speed * most < 1:
        return None

    def forgotten(setting: Setting) -> float:
        before, after = setting.scores(trial, 4 * pilot_chains(trial, dim))
        energies = [np.sum(z * z, axis=1) for z in (before, after)]
        return float(np.nan_to_num(np.mean((energies[1] - energies[0]) ** 2) / (4 * dim), nan=1))

    first = replace(setting, steps=trial.steps(min(int(1.2 / speed) + 1, most)))
    share, setting = lengthen(first, forgotten, 0.55, most)
    return (min(share, 1.0), setting) if share > 0.25 else None
