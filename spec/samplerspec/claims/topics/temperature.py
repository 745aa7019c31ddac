"""Reading a sampler's temperature off its update: x′ = x − a ∇U + σ z runs at kT = σ²/2a."""

from functools import partial

import numpy as np

from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.claim import Sampled, Seen, claim, overdamped, reference
from samplerspec.claims.landscapes import judge_motion
from samplerspec.claims.rerun import found, restate, sampled_variance
from samplerspec.claims.springs import extrapolate, measure_temperatures, run_in_full
from samplerspec.evidence.observations import variance
from samplerspec.measure.landscape import Landscape
from samplerspec.targets.product import gaussian
from samplerspec.targets.shapes import DoubleWell, HeavyTailed, Shape, Skewed
from samplerspec.theory.landscape import Motion
from samplerspec.theory.spring import VARIANCE, Q, Spring, exact_variance, temperatures, variance_of

at_any_kT = partial(overdamped, needs=("kT",))


def virial(key: str, shape: Shape, motion: Motion) -> dict[str, float]:
    """⟨x U′⟩, which is kT under the Boltzmann law of any confining potential."""
    return {key: motion.equilibrium().mean(lambda x: x * shape.slope(np, x))}


@at_any_kT("temperature.formula")
def formula(trial: Trial) -> None:
    asked = {}
    sharply = partial(extrapolate, headline=True)
    for a, sigma, stiffness, take in (
        (0.01, 0.3, 1.0, run_in_full),  # as long as the opening experiment
        (0.001, 0.01, 4.0, sharply),
        (0.2, 0.5, 0.1, sharply),
    ):
        key = f"kT at a = {a}, σ = {sigma} on a spring"
        run = Spring.descent(a, sigma, stiffness=stiffness)
        take(trial, run, {key: variance_of(Q, ideal=run.kT)})
        asked[key] = run.kT
    for a, sigma, shape, reach in (
        (0.002, 0.08, DoubleWell(), 2.4),
        (0.05, 0.2, Skewed(), 7.0),
        (0.01, 0.07, HeavyTailed(), 6.0),
    ):
        key, kT = f"kT at a = {a}, σ = {sigma} on {type(shape).__name__}", sigma**2 / (2 * a)
        well, read = Landscape(shape, reach, kT), partial(virial, key, shape)
        judge_motion(trial, well, read, step_size=a, precision=0.01, thermal=True)
        asked[key] = kT
    if not trial.failed:
        kTs, seen = np.array(sorted((kT, found(trial, key)) for key, kT in asked.items())).T
        curves: Curves = {"σ²/2a": (kTs, kTs, "line"), "measured": (kTs, seen, "points")}
        title = "Temperature over steps, noises and potentials"
        trial.plot(title, "σ²/2a", "kT", curves, "log-log")


ETA_NOISE = {"temperature": Spring.descent(a=0.01, sigma=0.01)}


@at_any_kT("temperature.eta-noise", partial(temperatures, ETA_NOISE))
def eta_noise(trial: Trial) -> None:
    measure_temperatures(trial, ETA_NOISE)


# Both rules hold for any ε, so each is tried at another.
PUBLISHED = {
    key: Spring.descent(a=epsilon / 2, sigma=epsilon**0.5)
    for key, epsilon in (("sgld", 0.01), ("ebm-as-written", 0.05))
}


@overdamped("temperature.published-rules", partial(temperatures, PUBLISHED))
def published_rules(trial: Trial) -> None:
    measure_temperatures(trial, PUBLISHED)


CIFAR = Spring.descent(a=10.0, sigma=0.005, steps=60, stiffness=0.002)


def cifar_values() -> dict[str, float]:
    return {"temperature": CIFAR.kT, "times-colder": 1 / CIFAR.kT}


@at_any_kT("temperature.ebm-cifar", cifar_values)
def ebm_cifar(trial: Trial) -> None:
    measure_temperatures(trial, {"temperature": CIFAR})
    restate(trial, "times-colder", 1 / found(trial, "temperature"), 1 / CIFAR.kT)


SGD, SGLD = "stochastic_gradient.sgd", "stochastic_gradient.sgld"


def routine_temperature(trial: Trial, key: str, routine: str, kT: float, **given: float) -> None:
    """σ²/2a of a stochastic-gradient routine on U = x²/2, from one step of many chains."""
    step = partial(reference(routine), gaussian(), steps=1, **given)

    def experiment(chains: int) -> Seen:
        seed, origin = trial.seed(), np.zeros((chains, 1))
        noise = step(origin, seed=seed)
        a = 1 - (step(origin + 1, seed=seed) - noise)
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
        routine_temperature(trial, f"SGD at η = {eta}", SGD, kT, step_size=eta, error=error)
        routine_temperature(trial, f"SGLD at η = {eta}", SGLD, 1 + kT, epsilon=2 * eta, error=error)


@claim("temperature.sgd", lambda: {f"eta{eta}": sgd_temperature(eta) for eta in (0.01, 0.001)})
def sgd(trial: Trial) -> None:
    for eta in (0.01, 0.001):
        routine_temperature(trial, f"eta{eta}", SGD, sgd_temperature(eta), step_size=eta, error=1)


TARGETS = {f"sigma-kt{kT:g}": Spring(step_size=0.01, time=30, kT=kT) for kT in (1.0, 0.1)}
SIGMAS = {key: run.sigma for key, run in TARGETS.items()}


@at_any_kT("temperature.target-tenth.noise", lambda: SIGMAS)
def target_tenth_noise(trial: Trial) -> None:
    for key, run in TARGETS.items():
        measure_temperatures(trial, {f"{key}: kT": run})
        restate(trial, key, np.sqrt(2 * run.step_size * found(trial, f"{key}: kT")), run.sigma)


SCALED = Spring.descent(a=0.01, sigma=TARGETS["sigma-kt1"].sigma / 10)
AS_TYPED = Spring.descent(a=0.01, sigma=0.0141)


def scaled_sigma_values() -> dict[str, float | Sampled]:
    spread = sampled_variance(exact_variance(AS_TYPED))
    return {"sigma": SCALED.sigma, "variance": spread, "temperature": SCALED.kT}


@at_any_kT("temperature.target-tenth.scaled-sigma", scaled_sigma_values)
def scaled_sigma(trial: Trial) -> None:
    extrapolate(trial, AS_TYPED, {"variance": VARIANCE})
    measure_temperatures(trial, {"temperature": SCALED})
    sigma = np.sqrt(2 * SCALED.step_size * found(trial, "temperature"))
    restate(trial, "sigma", sigma, SCALED.sigma)


CORRECTED = Spring.descent(a=0.01, sigma=0.0447)


def corrected_values() -> dict[str, Sampled]:
    return {"variance": sampled_variance(exact_variance(CORRECTED))}


@at_any_kT("temperature.target-tenth.run", corrected_values)
def target_tenth_run(trial: Trial) -> None:
    extrapolate(trial, CORRECTED, {"variance": VARIANCE})
