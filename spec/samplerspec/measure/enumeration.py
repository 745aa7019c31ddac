"""Where a discrete kernel takes exact draws, against the list of every state's probability."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable, Undecided
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, equal, mean, share
from samplerspec.targets.lattice import MOST_STATES, Lattice

MOST_STEPS = 2047
LEAST_FORGOTTEN = 0.25  # a bound costs the inverse square of this share
_WELL_FORGOTTEN = 0.7  # of the start's energy: more would cost more steps than it saves chains
_PILOT_CHAINS = ByCost(1024, 128)
_FIRST_BATCH = ByCost(2048, 128)


@dataclass(frozen=True)
class Sweeps:
    """A lattice, and how long a kernel runs on it: `calls` in a row, of `steps` each."""

    target: Lattice
    steps: int
    calls: int = 1

    @property
    def where(self) -> str:
        steps = self.steps * self.calls
        return f"on the {self.target.name} after {steps} step{'s' if steps > 1 else ''}"

    def advance(self, trial: Trial, x: Array, **shared: int) -> Array:
        """Where the chains end. One that ends in no state at all fails the check, and ends it."""
        for _ in range(self.calls):
            x = trial.run(self.target, x, steps=self.steps, **shared)
            stray = x[~np.isin(x, range(self.target.levels))]
            if stray.size:
                if np.isfinite(stray).all():
                    trial.cause = "out-of-range"
                wording = f"returned {stray[0]:g} {self.where}, which is not one of its levels"
                trial.expect(equal("the count of stray sites", stray.size, 0).saying(wording))
                raise Undecided("a state that does not exist has no probability")
        return x.astype(int)

    def ends(self, trial: Trial, chains: int) -> Array:
        """Where the kernel takes exact draws."""
        return self.advance(trial, self.target.draw(trial.rng, chains))


def refusable(target: Lattice) -> str | None:
    """A sampler of bits may decline any other target."""
    return f"the {target.name}" if target.levels > 2 else None


def listable(targets: Iterable[Lattice]) -> list[Lattice]:
    """Those whose states can be listed, at the number of sites that the adapter takes."""
    small = [target for target in targets if target.size <= MOST_STATES]
    if not small:
        raise NotApplicable("the adapter takes too many sites for the states to be listed")
    return small


def standardised(target: Lattice, values: Array) -> tuple[Array, float]:
    """A number for each state in standard deviations from its mean, and that deviation."""
    centred = values - target.law @ values
    sd = float(target.law @ centred**2) ** 0.5
    return centred / sd, sd


def forgetful(trial: Trial, target: Lattice) -> tuple[Sweeps, float]:
    """A run that forgets most of its start's energy, or else the longest, and the share it does."""
    energies, _ = standardised(target, target.energies)
    run = Sweeps(target, trial.steps(3))
    while True:
        start = target.draw(trial.rng, _PILOT_CHAINS.value(trial.cost))
        before, after = (energies[target.index(x)] for x in (start, run.advance(trial, start)))
        forgotten = min(float(np.mean((after - before) ** 2) / 2), 1.0)
        if forgotten >= _WELL_FORGOTTEN or run.steps >= MOST_STEPS:
            return run, forgotten
        run = Sweeps(target, 2 * run.steps + 1)  # odd, against a period of two


def keeps(trial: Trial, run: Sweeps, margin: float) -> Stream:
    """Batches that hold the law to `margin`, in standard deviations of what is counted."""
    target = run.target
    counts = np.zeros(target.size)

    def experiment(chains: int) -> Iterator[Observation]:
        ends = run.ends(trial, chains)
        index = target.index(ends)
        if np.ptp(target.energies):
            energies, _ = standardised(target, target.energies)
            key = f"the mean energy's error, in standard deviations, {run.where}"
            yield mean(key, energies[index], 0.0, margin, bounds=(energies.min(), energies.max()))
        yield from _levels(run, ends, margin)
        # Chosen by earlier batches and judged on this one, so any shape of error is found in time.
        favoured = counts > counts.sum() * target.law
        excess = favoured[index] - target.law @ favoured
        key = f"the excess share of chains in the states that it favours {run.where}"
        yield mean(key, excess, 0.0, margin, bounds=(-1.0, 1.0)).optional()
        np.add.at(counts, index, 1)

    budget = Budget.deciding(margin, first=_FIRST_BATCH.value(trial.cost))
    return trial.repeat(experiment, target.dim, budget, refusable(target))


def _levels(run: Sweeps, ends: Array, margin: float) -> Iterator[Observation]:
    target = run.target
    for site in range(target.dim):
        due = np.bincount(target.states[:, site], target.law)
        for level in range(1 if target.levels == 2 else 0, target.levels):
            key = f"the share of chains with site {site} at level {level} {run.where}"
            sd = (due[level] * (1 - due[level])) ** 0.5
            yield share(key, ends[:, site] == level, due[level], margin * sd)


def expect_temperature(trial: Trial, run: Sweeps, forgotten: float, tolerance: float) -> None:
    """The mean energy moves by its variance times a small error in kT, once that has shown."""
    target = run.target
    energies, sd = standardised(target, target.energies)
    implied, margin = 1 + energies / sd, tolerance * forgotten
    key = f"the kT that the mean energy implies, to first order, {run.where}"

    def experiment(chains: int) -> Iterator[Observation]:
        seen = implied[target.index(run.ends(trial, chains))]
        bounds = implied.min(), implied.max()
        yield mean(key, seen, 1.0, margin, bounds=bounds).bounding(1 / forgotten)

    budget = Budget.deciding(margin * sd, first=_FIRST_BATCH.value(trial.cost))
    trial.measure(experiment, target.dim, budget)
