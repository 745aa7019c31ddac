"""Faults in how the No-U-Turn sampler ends a trajectory and picks a point of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samplerspec_reference.faults.metropolis import WRONG_RULE
from samplerspec_reference.faults.twin import SLIGHT, Change, Twin, same, times
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.metropolis import accept, half_square
from samplerspec_reference.types import Array, Target

DEPTH = 4


class Tree(NamedTuple):
    """A stretch of trajectory for each chain. A state is q and p, stacked."""

    first: Array
    last: Array
    pick: Array
    log_weight: Array
    valid: Array


def turned(first: Array, last: Array, direction: Array | float) -> Array:
    """Whether the ends of a stretch, run forwards or backwards, approach each other."""
    span = direction * (last[0] - first[0])
    return np.asarray(~(((span * first[1]).sum(-1) >= 0) & ((span * last[1]).sum(-1) >= 0)))


@dataclass(frozen=True)
class Grower:
    target: Target
    rng: np.random.Generator
    early: bool

    def grow(self, end: Array, h: Array, depth: int) -> Tree:
        """The 2^depth steps that follow `end`."""
        if depth == 0:
            q, p = leapfrog(self.target, *end, steps=1, step_size=h)
            state, weight = np.stack([q, p]), -self.target.energy(q) - half_square(p)
            return Tree(state, state, q, weight, np.isfinite(weight))
        near = self.grow(end, h, depth - 1)
        far = self.grow(near.last, h, depth - 1)
        weight = np.logaddexp(near.log_weight, far.log_weight)
        pick = accept(self.rng, near.pick, far.pick, far.log_weight - weight)
        valid = near.valid & far.valid & ~turned(end if self.early else near.first, far.last, h)
        return Tree(near.first, far.last, pick, weight, valid)


def no_u_turn(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    chance: Change = same,
    early: bool = False,
) -> Array:
    """Multinomial NUTS on all chains at once; those that have turned drop out."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        p, live = rng.standard_normal(x.shape), np.arange(len(x))
        rear = front = np.stack([x, p])
        weight = -target.energy(x) - half_square(p)
        for depth in range(DEPTH):
            ahead = rng.random((len(live), 1)) < 0.5
            end, h = np.where(ahead, front, rear), np.where(ahead, step_size, -step_size)
            tree = Grower(target, rng, early).grow(end, h, depth)
            weight = np.logaddexp(weight, tree.log_weight)
            takes = tree.valid & (rng.random(len(live)) < chance(np.exp(tree.log_weight - weight)))
            x[live[takes]] = tree.pick[takes]
            rear, front = np.where(ahead, rear, tree.last), np.where(ahead, tree.last, front)
            on = tree.valid & ~turned(rear, front, 1.0)
            live, rear, front, weight = live[on], rear[:, on], front[:, on], weight[on]
    return x


twin = Twin("mcmc", "no_u_turn", no_u_turn)
declared = Twin("mcmc", "declared_no_u_turn", no_u_turn, scheme="nuts")

FAULTS = [
    # Stan 2.10
    twin.fault("two_chances", *WRONG_RULE, "not-reversible", chance=lambda a: 1 - (1 - a) ** 2),
    # Stan 2.10 to 2.13
    twin.fault("tests_one_point_early", *WRONG_RULE, "not-reversible", early=True),
    declared.fault("slightly_eager", "accept-rule", chance=lambda a: a ** (1 / SLIGHT)),
    declared.fault("step_slightly_long", "declared-scheme", step_size=times(SLIGHT)),
]
