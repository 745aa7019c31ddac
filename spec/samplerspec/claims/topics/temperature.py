"""Reading a sampler's temperature off its update: x′ = x − a ∇U + σ z runs at kT = σ²/2a."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Sampled, claim, reference
from samplerspec.claims.landscapes import Landscape, survey
from samplerspec.claims.literal import follow_literally
from samplerspec.claims.short_runs import found, restate
from samplerspec.claims.springs import (
    VARIANCE,
    follow,
    sampled_variance,
    temperature,
)
from samplerspec.evidence.observations import Observation, variance
from samplerspec.targets.product import gaussian
from samplerspec.targets.shapes import DoubleWell, HeavyTailed, Shape, Skewed
from samplerspec.theory.landscape import Motion
from samplerspec.theory.spring import Spring

overdamped = partial(claim, kind="overdamped", on="langevin.euler_maruyama", needs=("kT",))


def virial(key: str, shape: Shape, motion: Motion) -> dict[str, float]:
    """⟨x U′⟩, which is kT under the Boltzmann law of any confining potential."""
    return {key: motion.equilibrium().mean(lambda x: x * shape.slope(np, x))}


@overdamped("temperature.formula")
def formula(trial: Trial) -> None:
    asked, seen = [], []
    sharply = partial(follow, headline=True)
    for a, sigma, stiffness, take in (
        (0.01, 0.3, 1.0, follow_literally),  # as long as the opening experiment
        (0.001, 0.01, 4.0, sharply),
        (0.2, 0.5, 0.1, sharply),
    ):
        key = f"kT at a = {a}, σ = {sigma} on a spring"
        run = Spring.descent(a, sigma, stiffness=stiffness)
        take(trial, run, {key: temperature(run)})
        asked.append(run.kT)
        seen.append(found(trial, key))
    for a, sigma, shape, reach in (
        (0.002, 0.08, DoubleWell(), 2.4),
        (0.05, 0.2, Skewed(), 7.0),
        (0.01, 0.07, HeavyTailed(), 6.0),
    ):
        key, kT = f"kT at a = {a}, σ = {sigma} on {type(shape).__name__}", sigma**2 / (2 * a)
        read = partial(virial, key, shape)
        survey(trial, Landscape(shape, reach, kT), read, step_size=a, precision=0.01, thermal=True)
        asked.append(kT)
        seen.append(found(trial, key))
    if not trial.failed:
        line = sorted(asked)
        curves: Any = {"σ²/2a": (line, line, "line"), "measured": (asked, seen, "points")}
        trial.plot(
            "Temperature over steps, noises and potentials", "σ²/2a", "kT", curves, "log-log"
        )


def measure_temperatures(trial: Trial, runs: dict[str, Spring]) -> None:
    for key, run in runs.items():
        follow(trial, run, {key: temperature(run)})


def temperatures(runs: dict[str, Spring]) -> dict[str, float]:
    return {key: run.kT for key, run in runs.items()}


ETA_NOISE = {"temperature": Spring.descent(a=0.01, sigma=0.01)}


@overdamped("temperature.eta-noise", partial(temperatures, ETA_NOISE))
def eta_noise(trial: Trial) -> None:
    measure_temperatures(trial, ETA_NOISE)


# Both rules hold for any ε, so each is tried at another.
PUBLISHED = {
    key: Spring.descent(a=epsilon / 2, sigma=epsilon**0.5)
    for key, epsilon in (("sgld", 0.01), ("ebm-as-written", 0.05))
}


@overdamped("temperature.published-rules", partial(temperatures, PUBLISHED), needs=())
def published_rules(trial: Trial) -> None:
    measure_temperatures(trial, PUBLISHED)


CIFAR = Spring.descent(a=10.0, sigma=0.005, steps=60, stiffness=0.002)


@overdamped(
    "temperature.ebm-cifar", lambda: {"temperature": CIFAR.kT, "times-colder": 1 / CIFAR.kT}
)
def ebm_cifar(trial: Trial) -> None:
    measure_temperatures(trial, {"temperature": CIFAR})
    restate(trial, "times-colder", 1 / found(trial, "temperature"), 1 / CIFAR.kT)


def routine_temperature(trial: Trial, key: str, name: str, kT: float, **given: float) -> None:
    """σ²/2a of a stochastic-gradient routine on U = x²/2, from one step of many chains."""

    def step(x: Array, seed: int) -> Array:
        routine = reference(f"stochastic_gradient.{name}")
        return np.asarray(routine(gaussian(), x, steps=1, seed=seed, **given))

    def experiment(chains: int) -> Iterator[Observation]:
        seed, origin = trial.seed(), np.zeros((chains, 1))
        noise = step(origin, seed)
        a = 1 - (step(origin + 1, seed) - noise)
        yield variance(key, noise / np.sqrt(2 * a), kT, 3 * trial.tolerance * kT)

    trial.measure(experiment)


def sgd_temperature(eta: float, error: float = 1.0) -> float:
    return Spring.descent(eta, sigma=eta * error).kT


@claim("temperature.minibatch-noise-cools")
def minibatch_noise_cools(trial: Trial) -> None:
    """The minibatch's share of the temperature falls with η, and SGLD's own stays at 1."""
    error = 3.0
    for eta in (0.3, 0.03, 0.003):
        kT = sgd_temperature(eta, error)
        routine_temperature(trial, f"SGD at η = {eta}", "sgd", kT, step_size=eta, error=error)
        routine_temperature(
            trial, f"SGLD at η = {eta}", "sgld", 1 + kT, epsilon=2 * eta, error=error
        )


@claim("temperature.sgd", lambda: {f"eta{eta}": sgd_temperature(eta) for eta in (0.01, 0.001)})
def sgd(trial: Trial) -> None:
    for eta in (0.01, 0.001):
        routine_temperature(trial, f"eta{eta}", "sgd", sgd_temperature(eta), step_size=eta, error=1)


TARGETS = {f"sigma-kt{kT:g}": Spring(step_size=0.01, time=30, kT=kT) for kT in (1.0, 0.1)}


@overdamped(
    "temperature.target-tenth.noise", lambda: {key: run.sigma for key, run in TARGETS.items()}
)
def target_tenth_noise(trial: Trial) -> None:
    for key, run in TARGETS.items():
        follow(trial, run, {f"{key}: kT": temperature(run)})
        restate(trial, key, np.sqrt(2 * run.step_size * found(trial, f"{key}: kT")), run.sigma)


SCALED = Spring.descent(a=0.01, sigma=TARGETS["sigma-kt1"].sigma / 10)
AS_TYPED = Spring.descent(a=0.01, sigma=0.0141)


def scaled_sigma_values() -> dict[str, float | Sampled]:
    spread = sampled_variance(AS_TYPED)
    return {"sigma": SCALED.sigma, "variance": spread, "temperature": SCALED.kT}


@overdamped("temperature.target-tenth.scaled-sigma", scaled_sigma_values)
def scaled_sigma(trial: Trial) -> None:
    follow(trial, AS_TYPED, {"variance": VARIANCE})
    follow(trial, SCALED, {"temperature": temperature(SCALED)})
    sigma = np.sqrt(2 * SCALED.step_size * found(trial, "temperature"))
    restate(trial, "sigma", sigma, SCALED.sigma)


CORRECTED = Spring.descent(a=0.01, sigma=0.0447)


@overdamped("temperature.target-tenth.run", lambda: {"variance": sampled_variance(CORRECTED)})
def target_tenth_run(trial: Trial) -> None:
    follow(trial, CORRECTED, {"variance": VARIANCE})
