"""Turns standard normal noise into draws of the model's data as the steps grow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Allowances:
    """What a correct sampler may get wrong on one model, in normal scores."""

    shift: float  # of the mean, from a start that still holds some signal
    stretch: float  # of the variance, from that start and from a last level that holds some noise
    constant: float  # of the error that falls as 1/steps

    @classmethod
    def of(cls, trial: Trial, model: Model) -> "_Allowances":
        most, snr = trial.traits.max_steps, trial.traits.start_snr
        few, chains = max(most // 4, 1), max((1024 if trial.slow else 4096) // model.dim, 1)
        fine, coarse = (
            np.log(model.scores(_generate(trial, model, chains, n)).var()) for n in (most, few)
        )
        # A poor schedule converges slowly, which is no fault. An error that stays is one.
        seen = np.nan_to_num((abs(coarse) - abs(fine)) / max(1 / few - 1 / most, 1e-9), posinf=0)
        return cls(
            shift=1.1 * snr * abs(float(np.dot(model.weights, model.means))),
            stretch=2 * (snr * max(1, *model.sds)) ** 2 + (0.05 / min(model.sds)) ** 2 + 0.007,
            constant=float(np.clip(2 * seen, 40, 250)),
        )


def _expect_recovered(trial: Trial, model: Model, counts: Iterable[int], margin: float) -> None:
    allowed = _Allowances.of(trial, model)

    def experiment(steps: int, chains: int) -> Iterator[Observation]:
        z = model.scores(_generate(trial, model, chains, steps))
        error, shift = min(allowed.constant / steps, 5), allowed.shift
        if steps != trial.traits.max_steps:
            # A whole-number stride then leaves the top of a training grid unused.
            shift = max(shift, 0.33 * abs(float(np.dot(model.weights, model.means))))
        where = f"on {model.name} of width {min(model.sds):g} at {steps} steps"
        for key, values, expected, allowance in [
            ("the mean normal score", z, 0.0, shift + error / 4),
            ("the relative variance", (z - z.mean()) ** 2, 1.0, allowed.stretch + np.expm1(error)),
        ]:
            yield mean(f"{key} {where}", values, expected, allowance + margin, allowance)

    trial.ledger.settle(trial.repeat(partial(experiment, n), model.dim) for n in counts)


@laws.law()
def recovery(trial: Trial) -> None:
    """The data's mean and variance come back at any step count, awkward ones and the largest.

    Why: schedules go wrong where the steps do not divide the training grid, or exhaust it.
    Targets: Gaussian data of mean 2 and width 0.4, at five step counts up to `max_steps`.
    Tolerance: 5 t on normal scores, beyond an allowance of exp(C/steps) − 1 on the variance and
    C/(4 steps) on the mean. C is 40, or up to 250 if a pilot run shows slower convergence. Also
    allowed for: `start_snr` (0.3 below `max_steps`), and a last noise level of 0.05.
    """
    most = trial.traits.max_steps
    counts = {most, most // 2 + 1, most * 2 // 3 + 1, most * 4 // 5 + 1, min(47, most)}
    model = Model((1.0,), (2.0,), (0.4,), trial.dim(64))
    _expect_recovered(trial, model, sorted(counts, reverse=True), 5 * trial.tolerance)


@laws.law(headline=True)
def limit(trial: Trial) -> None:
    """As the steps grow, the error goes to zero and not to something else.

    Why: the allowance for a finite step is wide enough to hide noise that is a tenth too strong.
    Targets: Gaussian data, extrapolated from `max_steps` and a quarter of it.
    Tolerance: 3 t beyond an allowance of (0.75 C/max_steps)², and the first and last levels'.
    """
    centre, width, most = 0.3, 0.9, trial.traits.max_steps
    model, few = Model((1.0,), (centre,), (width,), trial.dim(64)), most // 4
    if few < 5:
        raise NotApplicable("it takes max_steps of at least 20 to extrapolate")
    allowed = _Allowances.of(trial, model)
    rest = (0.75 * allowed.constant / most) ** 2

    def experiment(chains: int) -> Iterator[Observation]:
        fine, coarse = ((_generate(trial, model, chains, n) - centre) / width for n in (most, few))
        for key, power, expected, allowance in [
            ("the relative variance", 2, 1.0, rest + allowed.stretch),
            ("the mean normal score", 1, 0.0, rest + allowed.shift + 0.01),
        ]:
            values = (most * fine**power - few * coarse**power) / (most - few)
            yield mean(
                f"{key} in the limit", values, expected, allowance + 3 * trial.tolerance, allowance
            )

    trial.measure(experiment, model.dim)


@laws.law()
def other_data(trial: Trial) -> None:
    """Separate modes come back with their weights and widths, and so do data far from the origin.

    Why: on Gaussian data every prediction is linear, which forgives taking it at the wrong point,
    and near the origin nothing is clipped.
    Targets: an unequal mixture of two modes, and a Gaussian of mean −4 and width 2, at `max_steps`.
    Tolerance: 8 t on normal scores, beyond the allowances of the recovery law.
    """
    dim = trial.dim(64)
    for model in (
        Model((0.3, 0.7), (-1.5, 1.0), (0.5, 0.6), dim),
        Model((1.0,), (-4.0,), (2.0,), dim),
    ):
        _expect_recovered(trial, model, [trial.traits.max_steps], 8 * trial.tolerance)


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
