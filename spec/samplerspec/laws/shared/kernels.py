"""The laws of a Markov kernel that are read exactly where they can be, and otherwise sampled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.checks.data import Budget, ByCost, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable, Undecided, Unreadable
from samplerspec.evidence.observations import Observation, equal, mean, share, variance
from samplerspec.laws.diagnosis.proposals import explain, explain_miss
from samplerspec.measure import setups
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.invariance import (
    FIRST_DIM,
    TREES,
    first_setting,
    imbalance,
    shallow_trees,
)
from samplerspec.measure.exact.orbits import Orbits
from samplerspec.measure.exact.repetition import NotRepeated, require_repeated
from samplerspec.measure.exact.rules import follows
from samplerspec.measure.exact.twin import expect_like_twin
from samplerspec.measure.exact.verdicts import (
    aimed,
    exactly,
    or_else_sampled,
    threshold,
)
from samplerspec.measure.invariance import At, expect_kept
from samplerspec.measure.normality import standard_normal
from samplerspec.measure.steering.steered import LONG, SHORT, Reused
from samplerspec.measure.step_search import Setting, forgetful
from samplerspec.targets.product import Product, flat, ramp
from samplerspec.targets.target import Target

_REJECTING_STEPS = (0.6, 1.15)  # where half of all moves fail, as a variance and as a length
_DRAWS = 45  # over the tolerance squared: what it takes to pass a variance


@law(
    "scheme",
    "step_size",
    cause="declared-scheme",
    others=[On(setups.skewed, FIRST_DIM), On(setups.double_well, FIRST_DIM)],
    further=[
        # Three times these steps, divided by the step, rounds to just under and just over three.
        At(On(setups.plain, 1), 0.37, steps=1),
        At(On(setups.plain, 2), 0.4, steps=1),
        At(On(setups.plain, 10), 0.23, steps=1, leapfrog_steps=7),
    ],
    line=On(setups.plain, 1),
    tolerance=Tolerance(1),
    moves=ByCost(2048, 0),
)
def scheme(
    trial: Trial,
    others: list[Target],
    further: list[Setting],
    line: Product,
    tolerance: float,
    moves: int,
) -> None:
    """A named rule proposes and accepts as its formula says.

    Why: once steered, a step is a function that can be held against the formula. NUTS must end on
    its start's leapfrog orbit, with equal flows between any two points of it, and is skipped if it
    cannot be read. The others are then sampled under a constant force, where the Hastings term
    cancels the energy, and one rejection proves a fault.
    Targets: Gaussians of up to ten dimensions, and {others} If sampled, a ramp for MALA and HMC and
    flat for the random walk, in {setups.WIDE} dimensions, then {moves} moves in a few.
    Tolerance: a reading's on each term, or else {tolerance} on the variance and mean of a move.
    """
    if trial.traits.scheme == "hmc" and not trial.takes("leapfrog_steps"):
        raise NotApplicable("the adapter does not take leapfrog_steps")
    if trial.traits.scheme == "nuts":
        return _read_trees(trial, line)
    with or_else_sampled(trial):
        return _read_rule(trial, others, further)
    return _sample_rule(trial, tolerance, moves)


def _read_rule(trial: Trial, others: list[Target], further: list[Setting]) -> None:
    for setting, targets in [(first_setting(trial), others), *((each, []) for each in further)]:
        proposal = Proposal.read(trial, setting)
        for reading in follows(trial, proposal, targets):
            trial.expect(reading)
            if trial.failed:
                trial.cause = explain(trial, proposal) or "declared-scheme"
                return
    require_repeated(proposal, SHORT)


def _read_trees(trial: Trial, line: Product) -> None:
    try:
        # In one dimension the orbit is the same whichever root of the mass the adapter takes.
        orbits = Orbits(trial, Setting(line, 0.9))
        if (miss := orbits.miss()) > threshold(trial):
            orbits.require_linear(line.centre)
            trial.cause = explain_miss(trial, orbits)
        trial.expect(exactly(trial, "the distance from the leapfrog orbit", miss, 0))
        for setting in shallow_trees(trial), Setting(setups.skewed(trial.dim(2)), 1.3):
            if not trial.failed:
                key = f"the relative net flow within an orbit {setting.where(trial)}"
                trial.expect(exactly(trial, key, Orbits(trial, setting).imbalance(TREES), 0))
    except Unreadable as reason:
        raise NotApplicable(f"its trees cannot be read, since {reason}") from reason
    if trial.failed and not trial.cause:
        trial.cause = "accept-rule"


def _sample_rule(trial: Trial, tolerance: float, moves: int) -> None:
    rule, h, dim = str(trial.traits.scheme), 0.37, setups.wide(trial)
    target = flat(dim) if rule == "rwm" else ramp(dim)
    mass = setups.mass(trial, dim) if rule == "hmc" else 1.0
    setting = Setting(target, h, trial.steps(1), mass=mass)
    # Each rule moves by a normal of covariance 2 s/m, which the force shifts by −s ∇U/m.
    per_step = {"rwm": h * h / 2, "mala": h, "hmc": (setting.leapfrog_steps * h) ** 2 / 2}
    s, exact = setting.steps * per_step[rule], trial.traits.dtype == "float64"

    def experiment(chains: int) -> Iterator[Observation]:
        start = trial.rng.standard_normal((chains, dim))
        move, pull = setting.advance(trial, start) - start, s * target.grad(start)
        stayed = trial.per_group(np.all(abs(move) < 1e-6, axis=1))
        slack = 0.0 if exact else dim * trial.rounding / 10
        yield share("the share of rejections", stayed, 0.0, slack + 0.1, slack).optional()
        if np.ndim(mass) == 2:
            z = (move + pull @ np.linalg.inv(mass)) @ setups.mass_root(mass, dim).T
        else:
            z = (move + pull / mass) * np.sqrt(mass)
        yield from standard_normal("of a move", z / (2 * s) ** 0.5, tolerance)

    trial.measure(experiment, dim)
    if moves and exact and not trial.failed:
        # In many dimensions every move runs downhill, where a weak Hastings term rejects nothing.
        narrow = Setting(replace(target, dim=trial.dim(8)), h, setting.steps, leapfrog_steps=1)
        start = trial.rng.standard_normal((moves, narrow.target.dim))
        rejections = np.sum(np.all(narrow.advance(trial, start) == start, axis=1))
        trial.expect(equal("the count of rejections in few dimensions", rejections, 0, rounding=2))


@law(tolerance=Tolerance(1), few=ByCost(2, 12), patience=4000, work=ByCost(2000, 400))
def temperature(trial: Trial, tolerance: float, few: int, patience: int, work: float) -> None:
    """The chain is at temperature 1: each move balances its reverse, or a long run shows it.

    Why: a kernel that barely moves keeps any law, so only this turns invariance into a bound. The
    chances of a move and of its reverse are read if they can be, and otherwise aim the sampling.
    Targets: a small Gaussian and one of {setups.WIDE} dimensions. If sampled, the latter, or one of
    as few as {few} if the kernel is slow in many, at the step size where a pilot run mixes best,
    until it has forgotten its energy or for {patience:,} steps.
    Tolerance: a reading's, or else {tolerance}. A kernel too slow for that gets what {work}
    chain-steps over the tolerance squared can buy.
    """
    sample = partial(_sample_temperature, trial, few, patience, work)
    with or_else_sampled(trial):
        try:
            error, proposal = imbalance(trial)
        except (Reused, NotRepeated):
            _sample_repetition(trial)
            raise
        if error <= threshold(trial):
            return trial.expect(exactly(trial, "kT", 1 + error, 1).bounding())
        with aimed(trial, error, "a move and its reverse out of balance"):
            if proposal:
                expect_like_twin(trial, proposal, error)
            if not trial.failed:
                sample()
        if trial.failed and proposal and proposal.kernel.plain:
            trial.cause = explain(trial, proposal)
        return None
    return None if trial.failed else sample()


def _sample_repetition(trial: Trial) -> None:
    """Several steps differ from one: a stale cache shows at many rejections, a period when late."""
    first = first_setting(trial)
    rejecting = [replace(first, steps=2 * SHORT, step_size=h) for h in _REJECTING_STEPS]
    expect_kept(trial, rejecting, trial.tolerance)
    expect_kept(trial, [replace(first, steps=2 * LONG, step_size=0.1)], 4 * trial.tolerance)
    trial.ledger.excuse(list(trial.ledger.tallies))  # they can only fail


def _sample_temperature(trial: Trial, few: int, patience: int, work: float) -> None:
    tolerance = trial.tolerance
    tries = [(setups.wide(trial), 40), (trial.dim(8), 100), (trial.dim(few), patience)]
    runs = (forgetful(trial, dim, most) for dim, most in tries if dim >= tries[-1][0])
    forgotten, setting = next(filter(None, runs), (0.0, None))
    if setting is None:
        raise Undecided(
            "the energy mixes too slowly to bound the temperature; "
            "let each of the adapter's steps take several of the kernel's"
        )
    dim, where = setting.target.dim, setting.where(trial)
    affordable = tolerance * (_DRAWS * setting.steps / dim / work) ** 0.5
    if affordable > tolerance:
        trial.notes.append(f"it mixes slowly, in {setting.steps:,} steps")
    margin = max(tolerance * forgotten, affordable)

    def experiment(chains: int) -> Iterator[Observation]:
        _, z = setting.scores(trial, chains)
        wording = f"runs at kT = {{measured}} {where}, but should at 1"
        yield variance("kT", z, 1.0, margin).bounding(1 / forgotten).saying(wording)
        yield mean(f"the mean, in standard deviations, {where}", z, 0.0, margin, sd=1.0)

    trial.measure(experiment, dim, Budget.deciding(margin, dim))
