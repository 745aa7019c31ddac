"""Leaves exp(−U) exactly invariant at every step size, and mixes at one or more."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.errors import NotApplicable
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, equal, unrelated
from samplerspec.laws.diagnosis.calls import ignores_target
from samplerspec.laws.diagnosis.mcmc import diagnose as diagnose
from samplerspec.laws.diagnosis.wrong_kind import instead_of_kernel
from samplerspec.laws.shared import calls
from samplerspec.laws.shared.kernels import scheme, temperature
from samplerspec.measure import endurance, extremes, setups
from samplerspec.measure import mixing as parting
from samplerspec.measure import own_target as own
from samplerspec.measure.invariance import At, expect_kept, hostile
from samplerspec.measure.normality import plot_draws, standard_normal, tail
from samplerspec.measure.step_search import Setting, cheaper_step
from samplerspec.measure.trajectory import expect_trajectories
from samplerspec.measure.vetting import judge_on_own_targets
from samplerspec.targets.target import Target

KIND = Kind(
    "mcmc",
    states=("x",),
    required=("steps", "seed"),
    optional=("step_size", "mass", "leapfrog_steps"),
    gentle=lambda traits, dim: GentleCall(setups.plain(dim), {"steps": 4, "step_size": 0.3}),
    traits=("scheme", "reversible", "mass", "group_size", "warmup", "bounds", "targets"),
    schemes=("rwm", "mala", "hmc", "nuts"),
    headline="temperature",
    always_random=True,
    may_stay=True,
)


@law(
    "reversible",
    cause="not-reversible",
    tolerance=Tolerance(3, most=0.25),
    coarse=0.25,
    small_step=ByCost(0.02, 0.1),
    target=On(setups.correlated, 3),
    width=3.0,
)
def detailed_balance(
    trial: Trial, tolerance: float, coarse: float, small_step: float, target: Target, width: float
) -> None:
    """A reversible kernel goes from x to y as often as from y to x, far out in the tails too.

    Why: so any sign that flips with the direction of time has mean zero, which shows a bias long
    before the chain has moved far.
    Targets: a Gaussian of {setups.WIDE} dimensions at a step of {small_step}, {target} at large
    steps, and one dimension from weighted starts {width:g} times too wide.
    Tolerance: {tolerance} on the mean sign, or {coarse:.0%} in many dimensions.
    """

    def flows(setting: Setting, tolerance: float, width: float, n: int) -> Iterator[Observation]:
        target, where = setting.target, setting.where(trial)
        start = target.draw(trial.rng, n, kT=width**2)
        a, b = target.scores(start), target.scores(setting.advance(trial, start))
        rise = np.sum(b * b - a * a, axis=1)
        swirl = a[:, 0] * b[:, 1 % target.dim] - b[:, 0] * a[:, 1 % target.dim]
        # The start's importance weight over the larger of the two ends', which is symmetric.
        weight = np.exp(np.minimum(rise * (1 - width**-2) / 2, 0))
        if width > 1:
            where += " in the tails"
        for name, flow in ("outward", rise), ("sideways", (b - a).sum(axis=1)), ("circling", swirl):
            signs = trial.per_group(weight * np.sign(np.round(flow, 5)))
            yield unrelated(f"the net flow {name} {where}", signs, tolerance)

    cases = [(Setting(setups.plain(setups.wide(trial)), small_step), coarse, 1.0)]
    cases.append((Setting(target, 0.5), tolerance, 1.0))
    if trial.takes("step_size"):
        cases.append((Setting(target, 1.3), tolerance, 1.0))
    if trial.group == 1 and not trial.traits.warmup:
        cases.append((Setting(setups.plain(trial.dim(1)), 0.6), tolerance, width))
    trial.settle(
        trial.repeat(
            partial(flows, setting, margin, spread),
            setting.target.dim,
            Budget.deciding(margin, 1 / trial.group, first=64),
            hostile(setting),
        )
        for setting, margin, spread in cases
    )


_CORRELATED, _BIMODAL = On(setups.correlated, ByCost(3, 5)), On(setups.bimodal, ByCost(2, 4))


@law(
    first=[At(_CORRELATED, step_size) for step_size in (0.65, 1.2, 0.25)],
    sharp=Tolerance(ByCost(2, 3)),
    others=[
        At(On(setups.plain, 1), 0.9, steps=1),
        At(On(setups.plain, ByCost(8, 10)), 0.55, leapfrog_steps=1),
        At(On(setups.plain, ByCost(64, 66)), 0.12, leapfrog_steps=7),
        At(_CORRELATED, 2.7, steps=1),
        At(On(setups.plain, ByCost(6, 8)), 0.4, steps=2, leapfrog_steps=23),
        At(On(setups.skewed, ByCost(1, 3)), 0.8),
        At(On(setups.heavy_tailed, ByCost(2, 4)), 1.1),
        At(_BIMODAL, 0.7),
        At(On(setups.double_well, ByCost(2, 4)), 0.4),
        # A step size may be a length or a variance, so each scale gets one of each.
        *(At(On(setups.narrow, ByCost(5, 7)), step_size) for step_size in (0.08, 0.007)),
        *(At(On(setups.broad, ByCost(5, 7)), step_size) for step_size in (7.0, 50.0)),
    ],
    tolerance=Tolerance(3),
    picture=At(_BIMODAL, 0.4),
)
def invariance(
    trial: Trial,
    first: list[Setting],
    sharp: float,
    others: list[Setting],
    tolerance: float,
    picture: Setting,
) -> None:
    """Exact draws stay exact, at small steps and large, after one step and after many.

    Why: this is the definition of a correct kernel. The step sizes are fixed, because a fault
    that lowers acceptance steers a pilot run away from itself.
    Targets: first {first} Then {others}
    Tolerance: {sharp} on the variance and mean of normal scores at first, and then {tolerance}.
    """
    expect_kept(trial, first, sharp)
    expect_kept(trial, others, tolerance)
    plot_draws(trial, picture.target, picture.picture(trial))


@law(cause="frozen-direction", target=On(setups.plain, 8))
def mixing(trial: Trial, target: Target) -> None:
    """At some step size, chains from one point part in every direction and in energy.

    Why: the identity, x → −x and a kernel with a frozen coordinate all keep the target.
    Targets: {target}, for up to {parting.MOST_STEPS} steps, and {parting.PATIENCE} times as many
    before it fails.
    Tolerance: {parting.PARTED:.0%} of pairs must part by {parting.APART} of each spread, and a pass
    proves {parting.PROVED:.0%}.
    """
    parting.expect_mixing(trial, target)


@law(cause="never-moves", target=On(setups.box, 2))
def ties(trial: Trial, target: Target) -> None:
    """Chains also mix where the energy is the same everywhere.

    Why: a kernel that rejects ties is frozen there, and nowhere else.
    Targets: {target}. A library may refuse it.
    Tolerance: as for mixing.
    """
    with trial.may_refuse("a box"):
        parting.expect_mixing(trial, target)


@law(
    settings=[At(On(family, ByCost(2, 3)), 0.6) for family in (setups.half_line, setups.box)],
    tolerance=Tolerance(3),
)
def support(trial: Trial, settings: list[Setting], tolerance: float) -> None:
    """No chain leaves the support, and the law inside it is kept.

    Why: a comparison with NaN is false whichever way it is written, and min(0, NaN) may be 0.
    Targets: these, which a library may refuse: {settings}
    Tolerance: no escape at all, and {tolerance} on the variance and mean of normal scores.
    """

    streams = (_stays_inside(trial, s, tolerance, f"the {s.target.name}") for s in settings)
    trial.settle(streams)


def _stays_inside(
    trial: Trial, setting: Setting, tolerance: float, refusable: str | None
) -> Stream:
    target, where = setting.target, setting.where(trial)

    def experiment(chains: int) -> Iterator[Observation]:
        end = setting.advance(trial, target.draw(trial.rng, chains))
        escaped = np.mean(~np.isfinite(target.energy(end)))
        if escaped and np.isfinite(end).any() and not ignores_target(trial):
            trial.cause = "accepts-non-finite"
        trial.find_fallback_cause = only_at_walls
        yield equal(f"the share of chains outside {where}", escaped, 0)
        yield from standard_normal(where, target.scores(end), tolerance)

    def only_at_walls() -> str | None:
        free = replace(setting, target=setups.skewed(target.dim))
        holds = trial.holds(lambda: expect_kept(trial, [free], tolerance / 3))
        return "bounds-mishandled" if holds else None

    return trial.repeat(experiment, target.dim, refusable=refusable)


@law(
    "bounds",
    settings=[
        At(On(setups.half_lines, ByCost(2, 4)), 0.7),
        At(On(setups.boxed, ByCost(1, 3)), 0.5),
        *(At(On(setups.walled, 3), step_size) for step_size in (0.15, 0.6, 2.5)),
    ],
    tolerance=Tolerance(3),
)
def bounds(trial: Trial, settings: list[Setting], tolerance: float) -> None:
    """A kernel that makes use of `target.bounds` keeps the law up to the walls, and mixes there.

    Why: redrawing, clipping, reflecting and transforming each need a term that is easily lost, and
    it matters only where much of the probability lies at a wall.
    Targets: {settings}
    Tolerance: no escape at all, and {tolerance} on the variance and mean of normal scores.
    """
    trial.settle(_stays_inside(trial, s, tolerance, hostile(s)) for s in settings)
    parting.expect_mixing(trial, settings[-1].target)


@law(
    settings=[
        At(On(family, ByCost(6, 16)), 0.5, steps=ByCost(4, 2))
        for family in (setups.plain, setups.heavy_tailed)
    ],
    cuts=(3, 4, 5),
    tolerance=Tolerance(15),
)
def tails(trial: Trial, settings: list[Setting], cuts: tuple[int, ...], tolerance: float) -> None:
    """Rare values stay as rare as they are.

    Why: a clipped state, a capped energy or a floor on acceptance barely moves a variance.
    Targets: {settings}
    Tolerance: {tolerance} of the share beyond {cuts[0]} standard deviations. The shares beyond
    {cuts[1]} and {cuts[2]} can only fail.
    """

    def experiment(setting: Setting, chains: int) -> Iterator[Observation]:
        _, z = setting.scores(trial, chains)
        for beyond in cuts:
            yield tail(setting.where(trial), z, beyond, tolerance).optional(beyond > cuts[0])

    trial.settle(
        trial.repeat(partial(experiment, s), s.target.dim, refusable=hostile(s)) for s in settings
    )


@law("leapfrog_steps", "step_size", dim=128, least=0.01)
def trajectory(trial: Trial, dim: int, least: float) -> None:
    """A kernel that follows trajectories gains from them over a random walk.

    Why: with the force reversed HMC is still exact, and still mixes at a tiny step, but no faster
    than a random walk, whose best is half of what is asked here.
    Targets: a constant force, under which leapfrog keeps the energy. A kernel that rejects moves
    there gets a Gaussian of {dim} dimensions, at its best step size.
    Tolerance: each move that it tries must forget {least:.0%} of the position; a pass proves half.
    """
    if trial.dim(dim) < dim or trial.traits.warmup:
        raise NotApplicable(f"it takes {dim} dimensions and single steps to tell")
    expect_trajectories(trial, trial.dim(dim), least)


@law(target=On(setups.plain, ByCost(16, 128)), steps=ByCost(2500, 1200))
def long_run(trial: Trial, target: Target, steps: int) -> None:
    """Exact draws are still exact after one long call.

    Why: an adaptation or a schedule may set in late.
    Targets: {target}, for {steps} steps.
    Tolerance: {endurance.MARGIN} on the variance.
    """
    step_size = cheaper_step(trial, target, setups.walking_step(target.dim))

    def advance(x: Array, steps: int) -> Array:
        return Setting(target, step_size, steps).advance(trial, x)

    draw = partial(target.draw, trial.rng)
    endurance.expect_lasting(
        trial, [endurance.LongRun(draw, advance, target.scores, steps, target.dim)]
    )


@law(dim=128, tolerance=Tolerance(5), wide_tolerance=Tolerance(20))
def many_dimensions(trial: Trial, dim: int, tolerance: float, wide_tolerance: float) -> None:
    """In many dimensions, every coordinate moves, and the energy falls as much as it rises.

    Why: there a random walk forgets too slowly for any other law to see a fault. A kernel at the
    temperature 1 + δ gains δ/2 times the mean square of its energy changes, from the first step.
    Targets: Gaussians of {dim} dimensions, and of {setups.WIDE} if that is more.
    Tolerance: {tolerance} on δ, and {wide_tolerance} on the larger target.
    """
    if trial.dim(dim) <= dim // 2:
        raise NotApplicable(f"the adapter takes only {trial.dim(dim)} dimensions")
    dim = trial.dim(dim)
    setting = extremes.expect_level_energy(trial, dim, tolerance)
    if setting is None:
        extremes.expect_small_steps_taken(trial, dim)
        raise NotApplicable(f"the kernel hardly moves in {dim} dimensions")
    if not trial.failed:
        extremes.expect_all_move(trial, setting)
    if not trial.failed and setups.wide(trial) > dim:
        extremes.expect_level_energy(trial, setups.wide(trial), wide_tolerance)


# exp overflows past 710, or past 11,357 in extended precision.
@law(setting=At(On(setups.plain, 4), 0.5), offset=20_000.0, tolerance=Tolerance(5))
def energy_offset(trial: Trial, setting: Setting, offset: float, tolerance: float) -> None:
    """A constant added to the energy changes nothing.

    Why: the energy of a real model is in the thousands, where exp(−U) is 0 or infinite.
    Targets: {setting}, with {offset:,.0f} added and taken away.
    Tolerance: a seed gives the same moves as without. If not, the kernel must mix, and keep the
    variance and mean of normal scores to {tolerance}.
    """

    def expect_sound(setting: Setting) -> None:
        expect_kept(trial, [setting], tolerance)
        parting.expect_mixing(trial, setting.target)

    for floor in (offset, -offset):
        raised = replace(setting, target=setups.raised(setups.plain(setting.target.dim), floor))
        if not (trial.failed or extremes.moves_alike(trial, setting, raised)):
            expect_sound(raised)
    if trial.failed and trial.holds(lambda: expect_sound(setting)):
        trial.cause = "energy-exponentiated"


@law("targets", margin=Tolerance(ByCost(4, 3)), steps=ByCost(128, 32))
def own_target(trial: Trial, margin: float, steps: int) -> None:
    """Exact draws of each target that the user gave stay exact.

    Why: a kernel that is right on the suite's targets may still be wrong on a real one.
    Targets: those of `targets=` and `--target`, once their parts are shown to agree. The kernel
    runs for up to {steps} steps at the step size where it mixes best, and for a few at
    {own.BOLDER} and {own.MEEKER} times that.
    Tolerance: {margin} on the variance and mean of each coordinate's normal score, and of those of
    the energy and of sums and differences of neighbours. The scores come from a pool of draws,
    whose own error is [allowed for](targets.md#what-a-pass-says).
    """
    judge_on_own_targets(trial, lambda target: own.expect_own_law(trial, target, margin, steps))


LAWS = [
    *(scheme, temperature, detailed_balance, invariance, mixing, ties, support, tails, trajectory),
    *(long_run, many_dimensions, energy_offset, calls.no_memory, calls.independent_noise),
    *(bounds, own_target),
]

misfit = instead_of_kernel
