"""Turns standard normal noise into draws of the model's data as the steps grow."""

import numpy as np

from samplerspec.checks.data import On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Curves, Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.contract.traits import Traits
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal, reported
from samplerspec.laws.causes import CAUSES
from samplerspec.laws.diagnosis.diffusion import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import convergence, generation
from samplerspec.measure.denoising import noise, paths, rules, schedule  # noqa: F401 (manual)
from samplerspec.measure.denoising import single_point as point
from samplerspec.measure.denoising.recognition import recognise
from samplerspec.measure.denoising.step_error import step_error as error_at
from samplerspec.targets.models import Model, narrow, two_modes, usual, wide
from samplerspec.theory.denoising import RULE_OF


def _gentle(traits: Traits, dim: int) -> GentleCall:
    model = Model((1.0,), (0.3,), (0.5,), dim).inside(traits.data_range, generation.WIDTHS)
    return GentleCall(model, {"steps": min(10, traits.max_steps)}, from_noise=True)


KIND = Kind(
    "diffusion",
    subject="model",
    states=("z",),
    required=("steps",),
    optional=("seed",),
    gentle=_gentle,
    traits=("scheme", "order", "max_steps", "start_snr", "data_range"),
    schemes=tuple(RULE_OF),
    headline="limit",
)

CAUSES |= {
    "start-scale": "the start does not fit the first level; multiply z by that level's sigma",
    "start-snr": "the first level has too much signal; start from more noise, or declare start_snr",
    "levels-stall": "more steps do not refine the whole schedule; let its levels run down to 0",
    "noise-left": "noise is left in the output; take the last step to level 0, and add none in it",
    "level-mismatch": (
        "the steps use other levels than the model is told; "
        "check the stride, and the offset of the timesteps"
    ),
    "clips-state": "the noisy state is clipped; clip only the predicted data",
    "multistep-weight": (
        "the earlier prediction has the wrong weight; it is 1/(2r), "
        "where r is the last step over this one in log SNR"
    ),
    "forward-variance": (
        "the noise has the forward step's variance beta; use the posterior's, or declare no scheme"
    ),
}

_OTHER_CAP = 0.3  # the widest bound that passes on data other than the limit law's
_MOST_LISTED = 4  # step counts in a message


@law(model=On(usual, 8), fewest=rules.FEWEST, most=rules.USUAL)
def finite(trial: Trial, model: Model, fewest: int, most: int) -> None:
    """The draws are finite, and differ, at every step count from {fewest} to {most}.

    Why: these are the counts that people use, and rounding can spoil one of them alone.
    Targets: {model}. A solver of high order may refuse the fewest steps.
    Tolerance: none.
    """
    model, most = rules.inside(trial, model), min(most, trial.traits.max_steps)
    z, started = trial.rng.standard_normal((max(32 // model.dim, 2), model.dim)), False
    for steps in range(min(fewest, most), most + 1):
        with trial.may_refuse(None if started else f"{steps} steps"):
            x, started = trial.run(model, z, steps=steps), True
            spoilt = np.sum(~np.isfinite(x))
            when = f"at {steps} steps" if spoilt else "at each step count"
            trial.expect(equal(f"the count of non-finite numbers returned {when}", spoilt, 0))
            if spoilt:
                trial.cause = "diverges"
                return
    if started and most > 2:  # a step or two from pure noise may rightly give the data's mean
        same = equal("the share of draws that repeat the first", np.all(x == x[0]), 0)
        trial.expect(same.saying("returns the same draw whatever the noise"))


@law("scheme")
def scheme(trial: Trial) -> None:
    """Every step is the declared rule's, on the levels that the model is asked about.

    Why: at the steps that people use, the rule's own error is larger than that of most faults.
    Targets: data with two modes, at every step count from {rules.FEWEST} to {rules.USUAL} and five
    up to `max_steps`, and there also the Gaussian data of the laws below. It is skipped if the
    model cannot see the states.
    Tolerance: {paths.PRECISION:g} of the state's size, or {paths.SINGLE_PRECISION:g} in single
    precision. A random rule's mean is held to the same if the seed fixes the noise. That noise is
    held to the profile's tolerance over all steps, and a step that looks wrong to
    {noise.STEP_MARGIN} times it. The last level may be up to {generation.LAST_LEVEL}, and the
    start's variance off by {schedule.START_ERROR:.1%}. Its alpha/sigma may be {schedule.SNR_MARGIN}
    above `start_snr`, or above {schedule.CUT_TOP} with fewer steps than the most. Steps that do not
    shrink as their number grows may cost {schedule.MOST_LOST:.0%} of the variance.
    """
    assert trial.traits.scheme
    replay = rules.Replay(trial, trial.traits.scheme)
    replay.judge()
    counts = sorted({steps for _, steps in replay.followed})
    if trial.failed and not trial.cause and 0 < len(counts) <= _MOST_LISTED:
        trial.notes.append(f"no departure showed at {' or '.join(map(str, counts))} steps")


@law("scheme")
def single_point(trial: Trial) -> None:
    """If the data are one point, the state has the right law at every level, and ends there.

    Why: every scheme is exact on such data, so no fault can hide behind the error of a step.
    Targets: the point {point.POINT}, at the step counts {point.COUNTS} or at `max_steps` if fewer.
    Tolerance: {schedule.START_ERROR:.1%} on the variance and mean of (x − alpha·x₀)/sigma, beyond
    the signal that the start lacks. Where these are random, {point.MARGIN} times the profile's
    tolerance more. The end may keep noise of {generation.LAST_LEVEL}.
    """
    point.expect_single_point(trial)


@law(model=On(usual, 64), counts=point.COUNTS)
def step_error(trial: Trial, model: Model, counts: tuple[int, ...]) -> None:
    """The error of the output at the steps that people use is reported, with the rule behind it.

    Why: a correct sampler can lose a third of the variance there, and its user should know.
    Targets: {model}, at the step counts {counts} and at `max_steps`.
    Tolerance: any finite error passes. It is exact for a sampler that is deterministic or follows
    a scheme's rule, and is otherwise sampled.
    """
    most, model = trial.traits.max_steps, rules.inside(trial, model)
    errors = {}
    for steps in sorted({min(count, most) for count in (*counts, most)}):
        with trial.may_refuse(None if steps == most else f"{steps} steps"):
            errors[steps] = error_at(trial, model, steps)
    for steps, error in errors.items():
        where = f"of {model.name} at {steps} steps ({error.how})"
        trial.expect(reported(f"the relative variance {where}", error.variance, 1.0))
        trial.expect(reported(f"the mean normal score {where}", error.mean, 0.0))
    if trial.failed:
        trial.cause = "diverges"
        return
    if len(errors) > 1:
        listed = ", ".join(f"{error.variance:.3g} at {steps}" for steps, error in errors.items())
        trial.notes.append(f"the relative variance is {listed} steps")
    trial.notes.append(str(recognise(trial)))
    curves: Curves = {
        "relative variance − 1": (
            list(errors),
            [e.variance - 1 for e in errors.values()],
            "points",
        ),
        "mean normal score": (list(errors), [e.mean for e in errors.values()], "points"),
        "exact": ([min(errors), most], [0, 0], "line"),
    }
    trial.plot(f"The error on {model.name}", "steps", "error", curves, "log-x")


@law(model=On(narrow, 64), margin=Tolerance(8))
def recovery(trial: Trial, model: Model, margin: float) -> None:
    """Narrow data far from the origin come back, and no step count is far off, awkward or not.

    Why: schedules go wrong where the steps do not divide the training grid, or exhaust it.
    Targets: {model}, at five step counts up to `max_steps`.
    Tolerance: {margin} beyond the limit law's allowance, and at most {_OTHER_CAP:.0%}. A single
    step count can only fail, when the log variance is off by over C/steps. C is
    {generation.CONSTANTS[0]}, or up to {generation.CONSTANTS[1]} if a pilot run converges slowly.
    """
    most = trial.traits.max_steps
    counts = [*rules.awkward_counts(most), min(47, most)]
    generation.expect_data(trial, [model], counts, margin, max(_OTHER_CAP, trial.cap))


@law(model=On(usual, 64), margin=Tolerance(3))
def limit(trial: Trial, model: Model, margin: float) -> None:
    """As the steps grow, the error goes to zero and not to something else.

    Why: the error of a finite step is large enough to hide noise that is a tenth too strong.
    Targets: {model}, extrapolated from `max_steps` and a quarter of it. Below
    {generation.FEWEST_STEPS} steps, or where it converges too slowly, a sampler passes only if it
    follows a scheme's rule, declared or recognised, on levels that grow finer with the steps. In
    every law the data are shrunk to lie at least {generation.WIDTHS} widths inside a `data_range`.
    Tolerance: {margin} on the variance beyond the allowance, within the profile's cap. Allowed are
    {generation.RESIDUE:.1%}, {generation.RESIDUAL_SHARE:.0%} of the change between the step counts,
    and the errors of `start_snr` and of a last noise level of {generation.LAST_LEVEL}.
    """
    generation.expect_data(trial, [model], [], margin, trial.cap)


@law(
    models=[On(two_modes, 64), On(wide, 64)],
    margin=Tolerance(8),
)
def other_data(trial: Trial, models: list[Model], margin: float) -> None:
    """Separate modes come back with their weights and widths, and so do wide data.

    Why: on Gaussian data every prediction is linear, which forgives taking it at the wrong point,
    and a bound on the state or the prediction shows only far out.
    Targets: {models}
    Tolerance: as for recovery.
    """
    counts = [trial.traits.max_steps]
    generation.expect_data(trial, models, counts, margin, max(_OTHER_CAP, trial.cap))


@law("order", cause="declared-order", model=On(usual, 8))
def order(trial: Trial, model: Model) -> None:
    """Doubling the steps shrinks a deterministic sampler's error at the declared order.

    Why: a higher-order solver that has lost its correction still converges.
    Targets: {model}, at `max_steps` and four halvings of it.
    Tolerance: {convergence.SLACK} on the order at the finest steps, once it has settled.
    """
    coarsest = trial.traits.max_steps // 16
    if trial.takes("seed") or coarsest < 2:
        raise NotApplicable("it takes an adapter without a seed, and max_steps of at least 32")
    model, z = rules.inside(trial, model), trial.rng.standard_normal((4, model.dim))
    ends = [trial.run(model, z, steps=coarsest * 2**n) for n in range(5)]
    convergence.expect_converges(trial, ends)


LAWS = [
    finite,
    scheme,
    single_point,
    step_error,
    recovery,
    limit,
    other_data,
    order,
    calls.no_memory,
    calls.independent_noise,
]
