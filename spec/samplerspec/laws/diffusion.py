"""Turns standard normal noise into draws of the model's data as the steps grow."""

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.diffusion import diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure.convergence import expect_converges
from samplerspec.measure.generation import expect_limit, screen
from samplerspec.targets.models import Model

laws = Book("diffusion", diagnose)

_USUAL_STEPS = 50  # the most that people run
_OTHER_CAP = 0.3  # the widest bound that passes on data other than the limit law's


@laws.law()
def finite(trial: Trial) -> None:
    """The draws are finite, and differ, at every step count from 2 to 50.

    Why: these are the counts that people use, and rounding can spoil one of them alone.
    Targets: Gaussian data. A solver of high order may refuse the fewest steps.
    Tolerance: none.
    """
    model, most = Model((1.0,), (0.3,), (0.9,), trial.dim(8)), trial.traits.max_steps
    z, started = trial.rng.standard_normal((max(32 // model.dim, 2), model.dim)), False
    for steps in range(min(2, most), min(_USUAL_STEPS, most) + 1):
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


@laws.law()
def recovery(trial: Trial) -> None:
    """Narrow data far from the origin come back, and no step count is far off, awkward or not.

    Why: schedules go wrong where the steps do not divide the training grid, or exhaust it.
    Targets: Gaussian data of mean 2 and width 0.4, at five step counts up to `max_steps`.
    Tolerance: 8 t beyond the limit law's allowances, and at most 30%. A single step count can only
    fail, beyond exp(C/steps) − 1 on the variance and C/(4 steps) on the mean. C is 40, or up to 250
    if a pilot run shows slower convergence.
    """
    most = trial.traits.max_steps
    counts = {most, most // 2 + 1, most * 2 // 3 + 1, most * 4 // 5 + 1, min(47, most)}
    model = Model((1.0,), (2.0,), (0.4,), trial.dim(64))
    screen(trial, model, sorted(counts, reverse=True))
    expect_limit(trial, model, 8 * trial.tolerance, max(_OTHER_CAP, trial.cap))


@laws.law(headline=True)
def limit(trial: Trial) -> None:
    """As the steps grow, the error goes to zero and not to something else.

    Why: the error of a finite step is large enough to hide noise that is a tenth too strong.
    Targets: Gaussian data, extrapolated from `max_steps`, at least 50, and a quarter of it.
    Tolerance: 3 t beyond the allowance, and at most 10%. Allowed are 1.2%, a twentieth of the
    change between the step counts, and the errors of `start_snr` and of a last noise level of 0.05.
    """
    model = Model((1.0,), (0.3,), (0.9,), trial.dim(64))
    expect_limit(trial, model, 3 * trial.tolerance, trial.cap)


@laws.law()
def other_data(trial: Trial) -> None:
    """Separate modes come back with their weights and widths, and so do wide data.

    Why: on Gaussian data every prediction is linear, which forgives taking it at the wrong point,
    and a bound on the state or the prediction shows only far out.
    Targets: an unequal mixture of two modes, and a Gaussian of mean −4 and width 2.
    Tolerance: as for recovery.
    """
    dim = trial.dim(64)
    models = Model((0.3, 0.7), (-1.5, 1.0), (0.5, 0.6), dim), Model((1.0,), (-4.0,), (2.0,), dim)
    for model in models:
        screen(trial, model, [trial.traits.max_steps])
    for model in models:
        expect_limit(trial, model, 8 * trial.tolerance, max(_OTHER_CAP, trial.cap))


@laws.law("order", cause="declared-order")
def order(trial: Trial) -> None:
    """Doubling the steps shrinks a deterministic sampler's error at the declared order.

    Why: a higher-order solver that has lost its correction still converges.
    Targets: Gaussian data, at `max_steps` and four halvings of it.
    Tolerance: 0.3 on the order at the finest steps, once it has settled.
    """
    coarsest = trial.traits.max_steps // 16
    if trial.takes("seed") or coarsest < 2:
        raise NotApplicable("it takes an adapter without a seed, and max_steps of at least 32")
    model = Model((1.0,), (0.3,), (0.9,), trial.dim(8))
    z = trial.rng.standard_normal((4, model.dim))
    expect_converges(trial, [trial.run(model, z, steps=coarsest * 2**n) for n in range(5)])


laws.law(cause="state-leaks")(calls.no_memory)
laws.law("seed", cause="shared-noise")(calls.independent_noise)
