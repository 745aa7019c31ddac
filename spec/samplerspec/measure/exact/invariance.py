"""Whether a kernel keeps a Gaussian, read in whichever way its draws allow."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.measure import setups
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.orbits import Orbits
from samplerspec.measure.exact.repetition import require_repeated
from samplerspec.measure.exact.verdicts import threshold
from samplerspec.measure.steering.steered import LONG, SHORT, NotSteered
from samplerspec.measure.step_search import Setting

FIRST_DIM = 5
"""Of the first target that is read."""

MOVES = 12
"""At which balance is read, on each target."""

TREES = 3
"""Starts from which every branch of NUTS is followed, on each target."""

_FAR_REACH = 1.7  # of moves whose chances go down to 10⁻⁶, where a floor on them would show
_QUICK_DIM = 128  # impulses cost the square of the dimension, and a quick run would feel it


class Imbalance(NamedTuple):
    """The largest error that was read, as one in temperature, and the proposal that had it."""

    error: float
    proposal: Proposal | None = None


def first_setting(trial: Trial) -> Setting:
    """Where a walk, MALA and HMC all reject often, and change the energy enough to show a fault."""
    return Setting(setups.oblong(trial.dim(FIRST_DIM)), 0.45, leapfrog_steps=2)


def shallow_trees(trial: Trial) -> Setting:
    """A step at which NUTS turns within two or three doublings."""
    return Setting(setups.oblong(trial.dim(2)), 0.95)


def imbalance(trial: Trial) -> Imbalance:
    """A reading that speaks for the whole kernel, or else a partial one that shows an error."""
    if trial.traits.scheme == "nuts":
        raise Unreadable("only its shallow trees can be read")
    try:
        return _of_proposals(trial)
    except NotSteered:
        raise
    except Unreadable:
        for partial_reading in (_in_one_dimension, _of_trees):
            with suppress(Unreadable):
                if (found := partial_reading(trial)).error > threshold(trial):
                    return found
        raise


def _of_proposals(trial: Trial) -> Imbalance:
    dim = setups.wide(trial)
    dim = trial.dim(min(dim, _QUICK_DIM)) if trial.profile == "quick" else dim
    wide = Setting(setups.plain(dim), setups.walking_step(dim))
    worst = 0.0
    for setting, reach, steps in (first_setting(trial), _FAR_REACH, LONG), (wide, 1.0, SHORT):
        proposal = Proposal.read(trial, setting)
        error, kernel = proposal.imbalance(MOVES), proposal.kernel
        if error <= threshold(trial) and kernel.plain and kernel.gaussian:
            error = max(error, proposal.imbalance(MOVES, reach))
        if error > threshold(trial):
            return Imbalance(error, proposal)
        if not kernel.plain:
            raise Unreadable("a step draws more numbers than one proposal needs")
        require_repeated(proposal, steps)
        worst = max(worst, error)
    return Imbalance(worst)


def _in_one_dimension(trial: Trial) -> Imbalance:
    """There a sweep over the coordinates is a single proposal."""
    line = replace(first_setting(trial), target=setups.plain(trial.dim(1)), step_size=0.9)
    proposal = Proposal.read(trial, line)
    return Imbalance(proposal.imbalance(MOVES), proposal)


def _of_trees(trial: Trial) -> Imbalance:
    orbits = Orbits(trial, shallow_trees(trial))
    if orbits.miss() <= threshold(trial):
        return Imbalance(orbits.imbalance(TREES))
    return Imbalance(abs((orbits.momentum_variance() or 1) - 1))
