"""Leaves exp(−U) exactly invariant on integers in `range(target.levels)`, and mixes."""

from functools import partial

from samplerspec.checks.data import ByCost, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.profiles import INSIDE_CAP
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.errors import AdapterError, Undecided
from samplerspec.evidence.observations import equal
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.discrete import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.laws.shared.lattices import independent_chains
from samplerspec.measure import enumeration, reach
from samplerspec.measure.enumeration import Sweeps, forgetful, keeps, listable, refusable
from samplerspec.targets import lattice
from samplerspec.targets.lattice import Lattice

KIND = Kind(
    "discrete",
    states=("x",),
    required=("steps", "seed"),
    gentle=lambda traits, dim: GentleCall(lattice.ising(dim), {"steps": 5}),
    traits=("min_dim",),
    headline="temperature",
    may_stay=True,
    shares_choices=True,
    state_type=int,
)

CAUSES |= {
    "out-of-range": (
        "a site is given a value that is no level; "
        "return integers from 0 to target.levels − 1, and reject proposals beyond them"
    ),
    "unreachable-states": (
        "some states are never reached; check that every site is visited and every level "
        "proposed, and that the moves conserve no count or parity"
    ),
    "uneven-proposal": (
        "it favours some levels even where the energy is flat; propose every level, and reject "
        "a proposal beyond the ends of the range, or else add its Hastings term"
    ),
    "steps-interfere": (
        "single steps are right, and several in one call are not; "
        "refresh a kept energy after each move, and draw fresh random numbers for each step"
    ),
    "sites-interfere": (
        "one site alone is right, and several independent ones are not; "
        "refresh a kept energy after each site, and draw fresh random numbers for each"
    ),
    "simultaneous-update": (
        "independent sites are right, and coupled ones are not; "
        "update them one after another, each from the newest values of the others"
    ),
}

USUAL_STEPS = 32  # in which a kernel forgets; a slower one gets a wider tolerance for the same work


def _widened(tolerance: float, run: Sweeps) -> float:
    return float(tolerance * max(run.steps / USUAL_STEPS, 1) ** 0.5)


@law(
    targets=[
        On(partial(lattice.warm, levels=2), 4),
        On(partial(lattice.warm, levels=5), 2),
        On(lattice.ising, 13),
    ]
)
def mixing(trial: Trial, targets: list[Lattice]) -> None:
    """Chains from one state reach every other, and no site leaves the range of levels.

    Why: a kernel keeps the target if it skips a site, or conserves a count or a parity. A periodic
    or lazy one still gets everywhere.
    Targets: in one call after another, of every length up to {reach.CALLS} steps: {targets}
    Tolerance: one of {reach.CHAINS} chains must reach each state or, where there are more than
    {reach.FEW_STATES}, each level of each site.
    """
    for target in listable(targets):
        if not trial.failed:
            with trial.may_refuse(refusable(target)):
                reach.expect_reached(trial, target)


@law(target=On(lattice.ising, 9), tolerance=Tolerance(2))
def temperature(trial: Trial, target: Lattice, tolerance: float) -> None:
    """The chain is at temperature 1.

    Why: a kernel that barely moves keeps any law, so only a run that forgets its start gives a
    bound.
    Targets: {target}, until its energy is forgotten or for {enumeration.MOST_STEPS:,} steps.
    Tolerance: {tolerance}, or more if forgetting takes over {USUAL_STEPS} steps, within the cap.
    """
    run, forgotten = forgetful(trial, target)
    if forgotten < enumeration.LEAST_FORGOTTEN:
        raise Undecided(reach.SLOW)
    margin = min(_widened(tolerance, run), INSIDE_CAP * trial.cap)
    enumeration.expect_temperature(trial, run, forgotten, margin)


@law(
    targets=[On(lattice.ising, 6), On(lattice.potts, ByCost(4, 3)), On(lattice.many_levels, 2)],
    tolerance=Tolerance(ByCost(4, 3)),
)
def invariance(trial: Trial, targets: list[Lattice], tolerance: float) -> None:
    """Exact draws stay exact, after one step and after many.

    Why: this is the definition of a correct kernel.
    Targets: until the energy is forgotten; a sampler of bits may refuse more levels: {targets}
    Tolerance: {tolerance} of a standard deviation, on the energy and on each level of each site,
    or more if forgetting takes over {USUAL_STEPS} steps. The states that earlier batches favoured
    can only fail.
    """
    runs = []
    for target in listable(targets):
        with trial.may_refuse(refusable(target)):
            runs += [forgetful(trial, target)[0], Sweeps(target, 1)]
    trial.settle(keeps(trial, run, _widened(tolerance, run)) for run in runs)


@law(
    targets=[On(partial(lattice.level, levels=levels), 2) for levels in (2, 4)],
    steps=5,
    tolerance=Tolerance(5),
)
def ties(trial: Trial, targets: list[Lattice], steps: int, tolerance: float) -> None:
    """Where the energy is the same everywhere, chains move, and favour no level.

    Why: a kernel that rejects ties is frozen there, and nowhere else. Mixing is not asked for,
    since a Metropolis sweep of bits then flips them all, every time.
    Targets: {targets}
    Tolerance: some chain must move, and {tolerance} as for invariance after {steps} steps.
    """
    for target in listable(targets):
        if trial.failed:
            return
        with trial.may_refuse(refusable(target)):
            reach.expect_moves(trial, target)
            if trial.failed:
                trial.fallback_cause = "never-moves"
            trial.settle([keeps(trial, Sweeps(target, steps), tolerance)])


# exp overflows past 710, and is zero below −745.
@law(target=On(partial(lattice.warm, levels=2), 3), offset=1000.0, tolerance=Tolerance(5))
def energy_offset(trial: Trial, target: Lattice, offset: float, tolerance: float) -> None:
    """A constant added to the energy changes nothing.

    Why: the energy of a real model is in the thousands, where exp(−U) is 0 or infinite.
    Targets: {target}, with {offset:,.0f} added and taken away.
    Tolerance: no exception, as for mixing, and {tolerance} as for invariance.
    """
    run, _ = forgetful(trial, target)

    def expect_sound(target: Lattice) -> None:
        reach.expect_reached(trial, target)
        trial.settle([keeps(trial, Sweeps(target, run.steps), _widened(tolerance, run))])

    def expect_sound_when_raised(floor: float) -> None:
        raised = target.raised(floor)
        try:
            expect_sound(raised)
        except AdapterError as error:  # as when a generator is given probabilities of 0/0
            said = f"{error} on the {raised.name}".replace("{", "{{").replace("}", "}}")
            trial.expect(equal("the count of exceptions", 1, 0).saying(said))

    try:
        for floor in (offset, -offset):
            if not trial.failed:
                expect_sound_when_raised(floor)
    finally:  # a stray state ends the law, and 0/0 may be what made it
        if trial.failed and trial.holds(lambda: expect_sound(target)):
            trial.cause = "energy-exponentiated"


LAWS = [
    *(mixing, temperature, invariance, ties, energy_offset),
    *(independent_chains, calls.no_memory, calls.independent_noise),
]
