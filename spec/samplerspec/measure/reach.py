"""Which states a discrete kernel gets to."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import ByCost
from samplerspec.checks.trial import Trial
from samplerspec.errors import Undecided
from samplerspec.evidence.observations import at_least, at_most
from samplerspec.measure.enumeration import Sweeps
from samplerspec.targets.lattice import Lattice

CALLS = ByCost(80, 50)  # of one step, two steps and so on, so that no period hides a state
FEW_STATES = 32  # in a target of which each state must be seen, and not only each level of a site
CHAINS = ByCost(128, 32)
_DUE_VISITS = 30  # that the moves seen would have paid to what was missed, before it is blamed
SLOW = "it mixes too slowly to tell, so let each of the adapter's steps take several of its own"


def _walk(trial: Trial, target: Lattice, x: Array) -> Iterator[tuple[Array, Array]]:
    """The chains before and after each of the calls."""
    for steps in range(1, CALLS.value(trial.cost) + 1):
        before, x = x, Sweeps(target, steps).advance(trial, x)
        yield before, x


def _in_all(trial: Trial) -> str:
    return f"in {sum(range(CALLS.value(trial.cost) + 1)):,} steps"


def expect_reached(trial: Trial, target: Lattice) -> None:
    """Chains from one state must reach all others, which with invariance makes a kernel ergodic."""
    if target.size <= FEW_STATES:
        names = [f"the state {state}" for state in target.states.tolist()]
        cells = np.eye(target.size, dtype=bool)
    else:
        pairs = list(np.ndindex(target.dim, target.levels))
        names = [f"level {level} of site {site}" for site, level in pairs]
        cells = np.column_stack([target.states[:, site] == level for site, level in pairs])

    start = np.zeros((CHAINS.value(trial.cost), target.dim), dtype=int)
    missed, moves = ~cells[0], 0
    for before, after in _walk(trial, target, start):
        missed &= ~cells[target.index(after)].any(axis=0)
        moves += int(np.any(before != after, axis=1).sum())
        if not missed.any():
            break

    key = f"the count of states or levels never reached on the {target.name}"
    seen = at_most(key, missed.sum(), 0)
    if missed.any():
        # A move may change only one site, so it takes `dim` of them to make a fresh visit.
        visits = moves / target.dim * target.law[cells[:, missed].any(axis=1)].sum()
        if moves and visits < _DUE_VISITS:
            raise Undecided(SLOW)
        trial.fallback_cause = "unreachable-states" if moves else "never-moves"
        likeliest = names[np.argmax(missed * (target.law @ cells))]
        where = f"from all zeros on the {target.name}, {_in_all(trial)}"
        seen = seen.saying(f"no chain reaches {likeliest} {where}")
    trial.expect(seen)


def expect_moves(trial: Trial, target: Lattice) -> None:
    """Some chain must leave the state that it starts in."""
    start = target.draw(trial.rng, CHAINS.value(trial.cost))
    moved = any(np.any(before != after) for before, after in _walk(trial, target, start))
    seen = at_least(f"whether any chain moves on the {target.name}", moved, 1)
    trial.expect(seen.saying(f"no chain moves on the {target.name}, {_in_all(trial)}"))
