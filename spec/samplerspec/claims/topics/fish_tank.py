"""A thermostat that pulls a tank's temperature back by a share a of its error, against noise σ."""

from functools import partial

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Sampled, overdamped
from samplerspec.claims.rerun import found, restate, sampled_variance
from samplerspec.claims.springs import extrapolate
from samplerspec.evidence.observations import equal
from samplerspec.targets.product import gaussian
from samplerspec.theory.spring import VARIANCE, Spring, exact_variance

at_any_kT = partial(overdamped, needs=("kT",))


def watch_tank(trial: Trial, key: str, tank: Spring) -> float:
    """Measure its spread, and return the variance of one step's noise that this stands for."""
    extrapolate(trial, tank, {f"{key}, squared": VARIANCE})
    measured, exact = found(trial, f"{key}, squared"), exact_variance(tank)
    restate(trial, key, np.sqrt(measured), exact**0.5)
    return float(measured * tank.sigma**2 / exact)


MINUTE = Spring.descent(a=0.1, sigma=0.2)


def one_minute_values() -> dict[str, float]:
    step = Spring.descent(a=0.1, sigma=0.2, steps=1, start=1.0).moments("euler-maruyama")
    return {
        "retained-variance": float(step.mean() ** 2),
        "noise-variance": float(step.variance()),
        "variance": exact_variance(MINUTE),
        "std": exact_variance(MINUTE) ** 0.5,
    }


@at_any_kT("temperature.fish-tank.one-minute", one_minute_values)
def one_minute(trial: Trial) -> None:
    exact = one_minute_values()
    noise = watch_tank(trial, "std", MINUTE)
    restate(trial, "variance", found(trial, "std, squared"), exact["variance"])
    restate(trial, "noise-variance", noise, exact["noise-variance"])
    if trial.traits.scheme and not trial.traits.warmup:
        target = gaussian(trial.dim(1))
        kept = trial.run(target, np.ones((1, target.dim)), steps=1, step_size=0.1, kT=1e-24) ** 2
        trial.expect(equal("retained-variance", kept, exact["retained-variance"], trial.rounding))


HALVED_STD = {"std-30s": Spring.descent(0.05, 0.1), "std-15s": Spring.descent(0.025, 0.05)}


def halved_std_values() -> dict[str, float | Sampled]:
    values: dict[str, float | Sampled] = {}
    for key, tank in HALVED_STD.items():
        known = sampled_variance(exact_variance(tank))
        values[key] = Sampled(known.exact**0.5, known.error / (2 * known.exact**0.5))
    return values | {"variance-per-minute": 2 * HALVED_STD["std-30s"].sigma ** 2}


@at_any_kT("temperature.fish-tank.halved-std", halved_std_values)
def halved_std(trial: Trial) -> None:
    noise = {key: watch_tank(trial, key, tank) for key, tank in HALVED_STD.items()}
    exact = 2 * HALVED_STD["std-30s"].sigma ** 2
    restate(trial, "variance-per-minute", 2 * noise["std-30s"], exact)


HALVED_VARIANCE = {
    "std-30s": Spring.descent(0.05, 0.2 / 2**0.5),
    "std-15s": Spring.descent(0.025, 0.2 / 4**0.5),
}


def halved_variance_values() -> dict[str, float]:
    spreads = {key: exact_variance(tank) ** 0.5 for key, tank in HALVED_VARIANCE.items()}
    return spreads | {"noise-30s": HALVED_VARIANCE["std-30s"].sigma}


@at_any_kT("temperature.fish-tank.halved-variance", halved_variance_values)
def halved_variance(trial: Trial) -> None:
    noise = {key: watch_tank(trial, key, tank) for key, tank in HALVED_VARIANCE.items()}
    restate(trial, "noise-30s", np.sqrt(noise["std-30s"]), HALVED_VARIANCE["std-30s"].sigma)
