"""Diffusion models: the forward process is Langevin dynamics, and so is part of the way back."""

from collections.abc import Callable
from functools import partial
from math import exp, sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import EULER, Seen, claim, for_adapters, overdamped, reference
from samplerspec.claims.fairness import heating
from samplerspec.claims.spreading import pooled
from samplerspec.evidence.observations import equal, mean
from samplerspec.measure.normality import standard_normal
from samplerspec.targets.models import Model
from samplerspec.targets.product import Product, gaussian
from samplerspec.theory import linear
from samplerspec.theory.diffusion import DATA, marginal, predicted_and_corrected

SCHEDULE = np.linspace(1e-4, 0.02, 1000)
TIME = 5.0
FAR = 1e6  # a start from which the noise is small beside what is left of it


def ddpm_signal() -> dict[str, float]:
    return {"factor": exp(np.log1p(-SCHEDULE).sum() / 2)}


@claim("diffusion.ddpm.signal-left", ddpm_signal)
def ddpm_signal_left(trial: Trial) -> None:
    x = reference("diffusion.ddpm_forward")(trial.rng, np.full(16, FAR), SCHEDULE)
    trial.expect(mean("factor", x / FAR, ddpm_signal()["factor"], 10 / FAR, sd=1 / FAR))


@claim("diffusion.ddpm.is-langevin")
def ddpm_is_langevin(trial: Trial) -> None:
    ddpm_forward, langevin = reference("diffusion.ddpm_forward"), reference(EULER)

    @for_all(trial, eps=between(1e-4, 0.02), start=between(0.5, 5))
    def steps_agree_to_first_order(eps: float, start: float) -> Seen:
        x, seed = np.full((4, 1), start), trial.seed()
        ddpm = ddpm_forward(np.random.default_rng(seed), x, [eps])
        gap = langevin(gaussian(), x, steps=1, seed=seed, step_size=eps / 2) - ddpm
        yield equal("gap over ε² x", gap / (eps**2 * x), 1 / 8, 1e-5, allowance=0.02 / 8)

    def keeps_its_law(chains: int) -> Seen:
        x = ddpm_forward(trial.rng, trial.rng.standard_normal((chains, 1)), [0.5] * 3)
        return standard_normal("after long steps", x, 3 * trial.tolerance)

    trial.measure(keeps_its_law)


@claim("diffusion.forward.equilibrium")
def forward_equilibrium(trial: Trial) -> None:
    schedule = np.linspace(0.01, 0.9, 30)  # it leaves a millionth of the data's variance

    def run(chains: int) -> Seen:
        data = {"a point": np.full(chains, 3.0), "two modes": DATA.draw(trial.rng, (chains,), 1)}
        for name, start in data.items():
            x = reference("diffusion.ddpm_forward")(trial.rng, start, schedule)
            yield from standard_normal(f"from {name}", x[:, None], 6 * trial.tolerance, 1e-3)

    trial.measure(run)


def settles(trial: Trial, target: Product, start: Product, time: float, steps: int) -> None:
    """Langevin dynamics takes draws of `start` to the target's law, but for a first-order error.

    Taming divides by the gradient's norm, so without a scheme the error may grow with dimension.
    """
    steps = trial.steps(steps)
    multiple = 1 if trial.traits.scheme else 2 + 2 * sqrt(target.dim)
    allowance = multiple * target.curvature * time / steps + heating(trial, time / steps)

    def run(chains: int) -> Seen:
        x = trial.run(target, start.draw(trial.rng, chains), steps=steps, step_size=time / steps)
        return standard_normal("of normal scores", target.scores(x), 8 * trial.tolerance, allowance)

    trial.measure(run, target.dim)


@for_adapters("diffusion.forward.equilibrium", "overdamped")
def forward_equilibrium_of_sampler(trial: Trial) -> None:
    dim = pooled(trial, 8)
    settles(trial, gaussian(dim), Product("mixture", DATA, dim), TIME, 200)


def forward_signal() -> dict[str, float]:
    return {"factor": float(linear.overdamped(None, 1.0, TIME).matrix.item())}


def signal_left(trial: Trial, run: Callable[..., Array], steps: int) -> None:
    dim, law = trial.dim(8), linear.overdamped("euler", 1.0, TIME / steps).repeated(steps)
    x = run(gaussian(dim), np.full((2, dim), FAR), steps=steps, step_size=TIME / steps)
    left = law.matrix.item()
    trial.expect(mean("factor", x / FAR, left, left / 100, left * trial.rounding, sd=1.1 / FAR))


@claim("diffusion.forward.signal-left", forward_signal)
def forward_signal_left(trial: Trial) -> None:
    signal_left(trial, partial(reference(EULER), seed=trial.seed()), 5000)


@for_adapters("diffusion.forward.signal-left", "overdamped", needs=("scheme",))
def forward_signal_left_of_sampler(trial: Trial) -> None:
    signal_left(trial, trial.run, trial.steps(200))


@overdamped("diffusion.corrector-invariant")
def corrector(trial: Trial) -> None:
    target = Product("noised mixture", marginal(0.2), pooled(trial, 8))
    settles(trial, target, target, 0.25, 40)


@claim("diffusion.predictor-corrector")
def predictor_corrector(trial: Trial) -> None:
    sample, centre, width = reference("diffusion.predictor_corrector"), 2.0, 0.5
    model = Model((1.0,), (centre,), (width,))

    def run(chains: int) -> Seen:
        def draws(steps: int) -> Array:
            z = trial.rng.standard_normal((chains, 1))
            return np.asarray(sample(model, z, steps=steps, seed=trial.seed()))

        for steps in 3, 12:
            expected, spread = predicted_and_corrected(centre, width, TIME, steps)
            scores = (draws(steps) - expected) / sqrt(spread)
            yield from standard_normal(f"by the law of {steps} steps", scores, 8 * trial.tolerance)
        # Its two moves each leave an error of the step times the curvature, at most.
        scores, allowance = model.scores(draws(200)), 2 * TIME / 200 / width**2
        yield from standard_normal("by the law of the data", scores, 8 * trial.tolerance, allowance)

    trial.measure(run)
