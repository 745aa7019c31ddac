"""Turns standard normal noise into draws of the model's data as the steps grow."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, mean
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.diffusion import diagnose
from samplerspec.laws.parts import calls
from samplerspec.laws.parts.convergence import expect_converges
from samplerspec.targets.models import Model

laws = Book("diffusion", diagnose)


def _generate(trial: Trial, model: Model, chains: int, steps: int) -> Array:
    return np.asarray(trial.run(model, trial.rng.standard_normal((chains, model.dim)), steps=steps))


def _start_errors(trial: Trial, model: Model) -> tuple[float, float]:
    """The errors in the mean, in standard deviations, and in the variance that are owed to
    starting from pure noise at a level that still holds some signal."""
    snr = trial.traits.start_snr
    shift = snr * abs(float(np.dot(model.weights, model.means)))
    return 1.1 * shift, 2 * snr**2


@laws.law()
def recovery(trial: Trial) -> None:
    """The data's mean and variance come back at any step count, awkward ones and the largest.

    Why: schedules go wrong where the steps do not divide the training grid, or exhaust it.
    Targets: Gaussian data of mean 2, at five step counts up to `max_steps`.
    Tolerance: 5 t beyond an allowance of 10/steps on the mean and 40/steps on the variance, plus
    what `start_snr` makes unavoidable.
    """
    centre, width, most = 2.0, 0.9, trial.traits.max_steps
    model = Model((1.0,), (centre,), (width,), trial.dim(64))
    shift, stretch = _start_errors(trial, model)

    def experiment(steps: int, chains: int) -> Iterator[Observation]:
        z = (_generate(trial, model, chains, steps) - centre) / width
        for key, values, expected, allowance in [
            ("the mean's error, in standard deviations,", z, 0.0, shift + 10 / steps),
            ("the relative variance", (z - z.mean()) ** 2, 1.0, stretch + 0.01 + 40 / steps),
        ]:
            yield mean(
                f"{key} at {steps} steps",
                values,
                expected,
                allowance + 5 * trial.tolerance,
                allowance,
            )

    counts = {most, most // 2 + 1, most * 2 // 3 + 1, most * 4 // 5 + 1, min(47, most)}
    trial.ledger.settle(
        trial.repeat(partial(experiment, n), model.dim) for n in sorted(counts, reverse=True)
    )


@laws.law()
def limit(trial: Trial) -> None:
    """As the steps grow, the error goes to zero and not to something else.

    Why: the allowance for a finite step is wide enough to hide noise that is a tenth too strong.
    Targets: Gaussian data, extrapolated from `max_steps` and a quarter of it.
    Tolerance: 3 t beyond an allowance of 1% + (30/max_steps)², plus what `start_snr` makes
    unavoidable.
    """
    centre, width, most = 0.3, 0.9, trial.traits.max_steps
    model, few = Model((1.0,), (centre,), (width,), trial.dim(64)), most // 4
    if few < 5:
        raise NotApplicable("it takes max_steps of at least 20 to extrapolate")
    shift, stretch = _start_errors(trial, model)
    rest = 0.01 + (30 / most) ** 2

    def experiment(chains: int) -> Iterator[Observation]:
        fine, coarse = ((_generate(trial, model, chains, n) - centre) / width for n in (most, few))
        for key, power, expected, allowance in [
            ("the relative variance", 2, 1.0, rest + stretch),
            ("the mean's error, in standard deviations,", 1, 0.0, rest + shift),
        ]:
            values = (most * fine**power - few * coarse**power) / (most - few)
            yield mean(
                f"{key} in the limit", values, expected, allowance + 3 * trial.tolerance, allowance
            )

    trial.measure(experiment, model.dim)


@laws.law()
def modes(trial: Trial) -> None:
    """Separate modes come back with their weights and their widths.

    Why: on Gaussian data every prediction is linear, which forgives taking it at the wrong point.
    Targets: an unequal mixture of two modes, at `max_steps`.
    Tolerance: 8 t on normal scores, beyond the allowances of the recovery law.
    """
    model, steps = Model((0.3, 0.7), (-1.5, 1.0), (0.5, 0.6), trial.dim(64)), trial.traits.max_steps
    shift, stretch = _start_errors(trial, model)

    def experiment(chains: int) -> Iterator[Observation]:
        z = model.scores(_generate(trial, model, chains, steps))
        for key, values, expected, allowance in [
            ("the mean normal score", z, 0.0, shift + 10 / steps),
            ("the variance of normal scores", z * z, 1.0, stretch + 0.01 + 40 / steps),
        ]:
            yield mean(key, values, expected, allowance + 8 * trial.tolerance, allowance)

    trial.measure(experiment, model.dim)


@laws.law("order", cause="declared-order")
def order(trial: Trial) -> None:
    """Doubling the steps shrinks a deterministic sampler's error at the declared order.

    Why: a higher-order solver that has lost its correction still converges.
    Targets: Gaussian data, at `max_steps` and four halvings of it.
    Tolerance: 0.3 on the order.
    """
    coarsest = trial.traits.max_steps // 16
    if trial.takes("seed") or coarsest < 2:
        raise NotApplicable("it takes an adapter without a seed, and max_steps of at least 32")
    model = Model((1.0,), (0.3,), (0.9,), trial.dim(8))
    z = trial.rng.standard_normal((4, model.dim))
    expect_converges(trial, [trial.run(model, z, steps=coarsest * 2**n) for n in range(5)])


laws.law(cause="state-leaks")(calls.no_memory)
laws.law("seed", cause="shared-noise")(calls.independent_noise)
