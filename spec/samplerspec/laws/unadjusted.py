"""Any dynamics whose long-run law tends to exp(−U) as the step shrinks, and which mixes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samplerspec.checks.data import Budget, ByCost, On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.profiles import INSIDE_CAP
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import Kind
from samplerspec.errors import NotApplicable, Undecided
from samplerspec.evidence.observations import Observation, at_most, equal, mean, variance
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.unadjusted import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import relaxation, setups, vanishing_bias
from samplerspec.measure.gentle import small_steps
from samplerspec.measure.relaxation import first_run, forgetting, pilot_chains, probe
from samplerspec.measure.vanishing_bias import expect_vanishing_bias, visibly_biased
from samplerspec.measure.vetting import judge_on_own_targets
from samplerspec.targets.target import Target

KIND = Kind(
    "unadjusted",
    states=("x",),
    required=("steps", "seed", "step_size"),
    gentle=small_steps,
    traits=("order", "warmup", "min_dim", "targets"),
    headline="distribution",
    always_random=True,
)

CAUSES |= {
    "missing-divergence": (
        "chains gather where their steps are small; add the divergence of the preconditioner "
        "to the drift, or freeze the preconditioner after a warm-up"
    ),
    "dimension-count": (
        "the temperature's error shrinks as the dimension grows; "
        "check the count of degrees of freedom, such as d − 1 for a velocity of fixed length"
    ),
}

_SMALL = 16  # times smaller than the probe's step: one at which no scheme overshoots
_NONLINEAR = 0.5  # an error in the variance, beyond which no power of the step describes it


@law(target=On(setups.plain, 8))
def mixing(trial: Trial, target: Target) -> None:
    """Every coordinate moves, is drawn back to the mode, and forgets where it began.

    Why: a frozen coordinate keeps any law.
    Targets: {target}, for up to {relaxation.MOST_STEPS:,} steps that resolve its width.
    Tolerance: a correlation of {relaxation.MEMORY} with the start, through the second half of a
    run. A dynamics that moves, but too slowly for that, is inconclusive.
    """
    short = probe(trial, target)
    if run := first_run(trial, short):
        key = f"the count of steps of {run.step_size:.2g} in which it forgets its start"
        trial.expect(at_most(key, run.steps, relaxation.most_steps(trial)))
        return
    start = target.draw(trial.rng, pilot_chains(trial, target.dim))
    ends = replace(short, steps=relaxation.MOST_STEPS).advance(trial, start)
    moving = np.mean(~np.isclose(ends, start).all(axis=0))
    trial.expect(equal("the share of coordinates that ever move", moving, 1.0))
    if trial.failed:
        trial.fallback_cause = "frozen-direction" if moving else "never-moves"
        return
    gentle = replace(short, step_size=short.step_size / _SMALL).longer(_SMALL)

    def experiment(chains: int) -> Iterator[Observation]:
        """No stationary process has a covariance with its start above its variance."""
        before, after = gentle.scores(trial, chains)
        outward = np.mean(before * (after - before), axis=1)
        yield (
            mean("the drift away from the mode", outward, 0.0, 0.0).one_sided("at most").optional()
        )

    trial.measure(experiment, target.dim)
    if trial.failed:
        trial.fallback_cause = "force-sign"
    raise Undecided(vanishing_bias.SLOW)


@law(target=On(setups.plain, ByCost(8, 32)), tolerance=Tolerance(5))
def distribution(trial: Trial, target: Target, tolerance: float) -> None:
    """The bias of the long-run law vanishes with the step.

    Why: at one step alone, its bias may cancel a fault or pass for one. So a pass bounds the error
    at a small step, and extrapolated to zero. A failure needs an error that stays at a step four
    times finer, in a run {vanishing_bias.LONGER} times as long.
    Targets: {target}, from exact draws until they are forgotten, at up to
    {vanishing_bias.STEP_SIZES} step sizes that pilot runs find.
    Tolerance: {tolerance}, within the cap, on the variance and mean of normal scores, of which
    {vanishing_bias.ALLOWED:.0%} is allowance. Single coordinates, their correlations and the shape
    can only fail.
    """
    expect_vanishing_bias(trial, target, min(tolerance, INSIDE_CAP * trial.cap), pooled=True)


@law(target=On(setups.lopsided, 3), tolerance=Tolerance(10, most=0.3))
def other_target(trial: Trial, target: Target, tolerance: float) -> None:
    """The same holds in few dimensions, where the force is not linear and couples them.

    Why: a miscounted degree of freedom hides in many dimensions, and a wrong shape on a Gaussian.
    Targets: {target}.
    Tolerance: {tolerance}, as for the distribution.
    """
    expect_vanishing_bias(trial, target, tolerance, pooled=True)


@law(
    "order",
    cause="declared-order",
    target=On(setups.plain, ByCost(8, 32)),
    finer=4,
    slack=0.5,
    margin=Tolerance(2),
)
def order(trial: Trial, target: Target, finer: int, slack: float, margin: float) -> None:
    """The bias of the variance shrinks at the declared order in `step_size`.

    Why: an order is a promise about large steps, which is where a sampler gets used.
    Targets: {target}, at a step whose bias exceeds {vanishing_bias.VISIBLE:.0%}, and at one {finer}
    times smaller. It is skipped if there is no such step.
    Tolerance: {margin} on the variance, beyond what an order {slack} lower would leave.
    """
    first = first_run(trial, probe(trial, target))
    if first is None:
        raise Undecided(vanishing_bias.SLOW)
    found = visibly_biased(trial, first)
    if found is None or abs(found[1]) > _NONLINEAR:
        raise NotApplicable("no stable step has a bias large enough to show an order")
    large, error = found
    start = replace(large, step_size=large.step_size / finer)
    small, _ = forgetting(trial, start, finer**2 * relaxation.MOST_STEPS)
    if small is None:
        raise Undecided(vanishing_bias.SLOW)
    declared = trial.traits.order or 1
    allowance = abs(error) / finer ** max(declared - slack, declared / 2)
    wording = (
        f"the variance is {1 + error:.3g} at a step of {large.step_size:.2g} and {{measured}} at "
        f"{small.step_size:.2g}, which is too little gain for order {declared:g}"
    )

    def experiment(chains: int) -> Iterator[Observation]:
        _, z = small.longer(2).scores(trial, chains)
        key = f"the relative variance at a step of {small.step_size:.2g}"
        yield variance(key, z, 1.0, allowance + margin, allowance).saying(wording)

    trial.measure(experiment, target.dim, Budget.deciding(margin / 2, target.dim))


@law("targets", tolerance=Tolerance(10, most=0.3))
def own_target(trial: Trial, tolerance: float) -> None:
    """The bias vanishes with the step on each target that the user gave.

    Why: a dynamics that is right on the suite's targets may still be wrong on a real one.
    Targets: those of `targets=` and `--target`, once their parts are shown to agree.
    Tolerance: {tolerance} on the variance and mean of each coordinate's normal score.
    """
    judge_on_own_targets(trial, lambda target: expect_vanishing_bias(trial, target, tolerance))


LAWS = [
    *(mixing, distribution, other_target, order),
    *(calls.no_memory, calls.independent_noise, own_target),
]
