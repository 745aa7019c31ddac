"""The No-U-Turn sampler, read by enumeration: it picks a point of its start's leapfrog orbit.

Leapfrog keeps volume, so the kernel is exact if the flow between any two points of an orbit is the
same both ways. Shallow trees have few enough branches for every one to be run.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.measure.exact.kernel import steer
from samplerspec.measure.exact.rules import rule_of
from samplerspec.measure.exact.verdicts import threshold
from samplerspec.measure.steering.branches import TooManyBranches, outcomes
from samplerspec.measure.steering.tape import Drawn
from samplerspec.measure.step_search import Setting
from samplerspec.theory.proposals import half_square

_REACH = 32  # leapfrog steps either way, which no tree exceeds at the steps that are read
_REAL_RUNS = 12
_MOST_BRANCHES = 160  # from one point: enough for two doublings, and for most of a third
_ATTEMPTS = 4  # starts for each that is wanted, since some have deep trees
_GAIN_REACHES = (0.05, 5e-3, 5e-4, 5e-5)  # of ever finer searches
_LEAST_FLOW = 0.05  # a smaller one counts as this, since it hardly bears on the law
_SCALES = np.array([0.5, 1.3, 2.9])  # of a momentum


class Orbits:
    """A kernel that draws one momentum a step, with a mass that is the same in every direction."""

    def __init__(self, trial: Trial, setting: Setting) -> None:
        self.trial, self.target = trial, setting.target
        self.setting = replace(setting, steps=1, mass=trial.given(mass=1.8)["mass"])
        self.rule = rule_of(trial, self.setting, "hmc")
        self.steered = steer(trial, self.setting, _REAL_RUNS)
        normals = self.steered.draws.normals
        if normals.shape[1] != self.target.dim or np.isnan(normals).any():
            raise Unreadable("a step does not draw one momentum")

    def through(self, x: Array, z: Array) -> tuple[Array, Array]:
        """Positions and momenta, of shape (steps, chains, dim), with the start in the middle."""
        states = [(np.vstack([x, x]), np.vstack([z, -z]))]  # backwards is forwards, from −z
        for _ in range(_REACH):
            states.append(self.rule.leap(self.target.grad, *states[-1]))
        (ahead, behind), (pushed, pulled) = (
            np.split(np.array(s), 2, 1) for s in zip(*states, strict=True)
        )
        return np.vstack([behind[:0:-1], ahead]), np.vstack([-pulled[:0:-1], pushed])

    def miss(self, gain: float = 1.0) -> float:
        """How far real runs end from their orbits, in the median of those that move."""
        starts, ends = self.steered.starts, self.steered.ends
        points, _ = self.through(starts, gain * self.steered.draws.normals)
        moved = ~self.steered.same(ends, starts)
        if not moved.any():
            raise Unreadable("it hardly moves")
        return float(np.median(np.nanmin(abs(points - ends).max(axis=2), axis=0)[moved]))

    def momentum_variance(self) -> float | None:
        """The factor near 1 on the momenta's variance with which real runs end on their orbits."""
        gain = 1.0
        for reach in _GAIN_REACHES:
            gain = min(gain + np.linspace(-reach, reach, 21), key=self.miss)
        return float(gain**2) if self.miss(gain) <= threshold(self.trial) else None

    def require_linear(self, centre: float) -> None:
        """That the momentum is a multiple of the normals, as a move from the mode then is."""
        rng, dim, count = self.trial.rng, self.target.dim, self.steered.draws.uniforms.shape[1]
        for _ in range(_REAL_RUNS):
            normals = np.outer(_SCALES, rng.choice([-1, 1], dim))
            draws = Drawn(normals, np.tile(rng.random(count), (len(_SCALES), 1)))
            moves = (self.steered(np.full(normals.shape, centre), draws) - centre) / normals
            if moves.all() and self.steered.same(moves, moves[:1]).all():
                return
        raise Unreadable("its momentum is not a multiple of its normals")

    def imbalance(self, starts: int) -> float:
        """The largest relative difference between the flows from a start to a point, and back."""
        found: list[float] = []
        for x in self.target.draw(self.trial.rng, _ATTEMPTS * starts):
            try:
                found.append(self._imbalance(x, self.trial.rng.standard_normal(x.shape)))
            except TooManyBranches:
                continue
            if len(found) == starts or found[-1] > threshold(self.trial):
                return max(found)
        raise Unreadable("its trees have too many branches")

    def _imbalance(self, x: Array, z: Array) -> float:
        points, momenta = (part[:, 0] for part in self.through(x[None], z[None]))
        energies = self.target.energy(points) + half_square(momenta)
        weights = np.exp(energies[_REACH] - energies)

        def chances(origin: int, signs: tuple[int, ...]) -> Counter[int]:
            found: Counter[int] = Counter()
            for sign in signs:
                normals = sign * momenta[origin]
                ends, shares = outcomes(self.steered, points[origin], normals, _MOST_BRANCHES)
                for end, share in zip(ends, shares, strict=True):
                    found[self._place(end, points)] += share / len(signs)
            return found

        def gap(signs: tuple[int, ...]) -> float:
            out = chances(_REACH, signs)
            others = [place for place in out if place != _REACH]
            flows = ((out[j], weights[j] * chances(j, signs)[_REACH]) for j in others)
            return float(max((abs(a - b) / max(a, b, _LEAST_FLOW) for a, b in flows), default=0))

        # A kernel may leave it to the momentum's sign which way it sets out.
        one_way = gap((1,))
        return one_way if one_way <= threshold(self.trial) else gap((1, -1))

    def _place(self, end: Array, points: Array) -> int:
        visits = np.flatnonzero(self.steered.same(points, end[None]))
        if len(visits) != 1:
            raise Unreadable("it does not pick a point of one leapfrog orbit")
        return int(visits[0])
