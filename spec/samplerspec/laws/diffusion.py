"""Turns standard normal noise into draws of the model's data as the steps grow."""

from functools import partial

import numpy as np

from samplerspec.checks.data import On, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.contract.traits import Traits
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal
from samplerspec.laws.diagnosis.diffusion import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import convergence, generation
from samplerspec.targets.models import Model


def _gentle(traits: Traits, dim: int) -> GentleCall:
    model = Model((1.0,), (0.3,), (0.5,), dim)
    return GentleCall(model, {"steps": min(10, traits.max_steps)}, from_noise=True)


KIND = Kind(
    "diffusion",
    subject="model",
    states=("z",),
    required=("steps",),
    optional=("seed",),
    gentle=_gentle,
    traits=("order", "max_steps", "start_snr"),
    headline="limit",
)

_USUAL = partial(Model, (1.0,), (0.3,), (0.9,))
_OTHER_CAP = 0.3  # the widest bound that passes on data other than the limit law's


@law(model=On(_USUAL, 8), fewest=2, usual=50)
def finite(trial: Trial, model: Model, fewest: int, usual: int) -> None:
    """The draws are finite, and differ, at every step count from {fewest} to {usual}.

    Why: these are the counts that people use, and rounding can spoil one of them alone.
    Targets: {model}. A solver of high order may refuse the fewest steps.
    Tolerance: none.
    """
    most = trial.traits.max_steps
    z, started = trial.rng.standard_normal((max(32 // model.dim, 2), model.dim)), False
    for steps in range(min(fewest, most), min(usual, most) + 1):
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


@law(model=On(partial(Model, (1.0,), (2.0,), (0.4,)), 64), margin=Tolerance(8))
def recovery(trial: Trial, model: Model, margin: float) -> None:
    """Narrow data far from the origin come back, and no step count is far off, awkward or not.

    Why: schedules go wrong where the steps do not divide the training grid, or exhaust it.
    Targets: {model}, at five step counts up to `max_steps`.
    Tolerance: {margin} beyond the limit law's allowance, and at most {_OTHER_CAP:.0%}. A single
    step count can only fail, when the log variance is off by over C/steps. C is
    {generation.CONSTANTS[0]}, or up to {generation.CONSTANTS[1]} if a pilot run converges slowly.
    """
    most = trial.traits.max_steps
    generation.screen(trial, model, [*generation.awkward_counts(most), min(47, most)])
    generation.expect_limit(trial, model, margin, max(_OTHER_CAP, trial.cap))


@law(model=On(_USUAL, 64), margin=Tolerance(3))
def limit(trial: Trial, model: Model, margin: float) -> None:
    """As the steps grow, the error goes to zero and not to something else.

    Why: the error of a finite step is large enough to hide noise that is a tenth too strong.
    Targets: {model}, extrapolated from `max_steps` and a quarter of it. Below
    {generation.FEWEST_STEPS} steps it is inconclusive.
    Tolerance: {margin} on the variance beyond the allowance, within the profile's cap. Allowed are
    {generation.RESIDUE:.1%}, {generation.RESIDUAL_SHARE:.0%} of the change between the step counts,
    and the errors of `start_snr` and of a last noise level of {generation.LAST_LEVEL}.
    """
    generation.expect_limit(trial, model, margin, trial.cap)


@law(
    models=[
        On(partial(Model, (0.3, 0.7), (-1.5, 1.0), (0.5, 0.6)), 64),
        On(partial(Model, (1.0,), (-4.0,), (2.0,)), 64),
    ],
    margin=Tolerance(8),
)
def other_data(trial: Trial, models: list[Model], margin: float) -> None:
    """Separate modes come back with their weights and widths, and so do wide data.

    Why: on Gaussian data every prediction is linear, which forgives taking it at the wrong point,
    and a bound on the state or the prediction shows only far out.
    Targets: {models}
    Tolerance: as for recovery.
    """
    for model in models:
        generation.screen(trial, model, [trial.traits.max_steps])
    for model in models:
        generation.expect_limit(trial, model, margin, max(_OTHER_CAP, trial.cap))


@law("order", cause="declared-order", model=On(_USUAL, 8))
def order(trial: Trial, model: Model) -> None:
    """Doubling the steps shrinks a deterministic sampler's error at the declared order.

    Why: a higher-order solver that has lost its correction still converges.
    Targets: {model}, at `max_steps` and four halvings of it.
    Tolerance: {convergence.SLACK} on the order at the finest steps, once it has settled.
    """
    coarsest = trial.traits.max_steps // 16
    if trial.takes("seed") or coarsest < 2:
        raise NotApplicable("it takes an adapter without a seed, and max_steps of at least 32")
    z = trial.rng.standard_normal((4, model.dim))
    ends = [trial.run(model, z, steps=coarsest * 2**n) for n in range(5)]
    convergence.expect_converges(trial, ends)


LAWS = [finite, recovery, limit, other_data, order, calls.no_memory, calls.independent_noise]
