"""Heavy ball is Hamiltonian motion with friction 1 − μ. With matched noise it is a sampler."""

from collections.abc import Callable
from functools import partial
from math import sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import agree, slack
from samplerspec.claims.claim import Sampled, Seen, claim, reference
from samplerspec.claims.mechanics import anharmonic
from samplerspec.claims.phase_space import path, scattered, volume_factor
from samplerspec.claims.rerun import sampled_variance
from samplerspec.evidence.observations import equal, variance
from samplerspec.targets.product import Product, flat, gaussian
from samplerspec.theory import heavy_ball
from samplerspec.theory.oscillator import after, visited

optimiser = partial(claim, kind="momentum", on="momentum.heavy_ball")

UNDAMPED = "a momentum of 1"


@claim("momentum.area-factor")
def area_factor(trial: Trial) -> None:
    """It needs a start at any velocity, whereas an adapter starts from rest."""
    update = reference("momentum.update")

    @for_all(trial, loss=anharmonic(trial), eta=between(0.01, 1), mu=between(0.1, 1))
    def is_mu_a_parameter(loss: Product, eta: float, mu: float) -> Seen:
        def move(states: Array) -> Array:
            x, v = np.hsplit(states, 2)
            return np.hstack(update(loss, x, v, eta, mu))

        factor = volume_factor(move, scattered(2 * loss.dim, 1.5))
        yield equal("det J over μ to the dimension", factor / mu**loss.dim, 1, 1e-6)


def descend(trial: Trial, momentum: float, steps: int) -> float:
    """θ after `steps` updates on θ²/2 with η = 0.1, from rest at θ = 1."""
    loss = gaussian(trial.dim(3))
    end = trial.run(loss, np.ones((1, loss.dim)), steps=steps, step_size=0.1, momentum=momentum)
    return float(end[0, 0])


def own_jacobian(trial: Trial, momentum: float) -> Array:
    """The map that takes the first two states (θ, p) to the next two. p is the last move."""
    theta = np.array([1.0, descend(trial, momentum, 1), descend(trial, momentum, 2)])
    states = np.array([theta, np.diff(theta, prepend=1.0)])
    return np.asarray(states[:, 1:] @ np.linalg.pinv(np.nan_to_num(states[:, :2])))


def contraction(jacobian: Callable[[float], Array]) -> dict[str, float]:
    (a, b), (c, d) = matrix = jacobian(0.9)
    return {
        "determinant": np.linalg.det(matrix),
        "jacobian-diagonal": (a + d) / 2,
        "jacobian-lower": c,
        "diagonal-product": a * d,
        "cross-product": -b * c,
        "area-50-steps": np.linalg.det(matrix) ** 50,
        "friction-mu0.99": 1 - np.linalg.det(jacobian(0.99)),
    }


def exact_contraction() -> dict[str, float]:
    return contraction(lambda momentum: heavy_ball.step(0.1, momentum).matrix)


@optimiser("momentum.quadratic.contraction", exact_contraction)
def quadratic_contraction(trial: Trial) -> None:
    measured = contraction(lambda momentum: own_jacobian(trial, momentum))
    # Three neighbouring positions give the states after 50 and 51 steps, and the area they span.
    a, b, c = (descend(trial, 0.9, steps) for steps in (49, 50, 51))
    measured["area-50-steps"] = np.divide(b * b - a * c, 1 - descend(trial, 0.9, 1))
    trial.expect(*agree(measured, exact_contraction(), slack(trial)))


def oscillation(matrix: Array) -> dict[str, float]:
    return {
        "determinant": np.linalg.det(matrix),
        "theta-200": after(matrix, 200)[0],
        "amplitude": np.abs(visited(matrix, 200)[0, -50:]).max(),
    }


def exact_oscillation() -> dict[str, float]:
    return oscillation(heavy_ball.step(0.1, 1.0).matrix)


@optimiser("momentum.quadratic.undamped", exact_oscillation, refusable=UNDAMPED)
def undamped(trial: Trial) -> None:
    measured = oscillation(own_jacobian(trial, 1.0)) | {"theta-200": descend(trial, 1.0, 200)}
    trial.expect(*agree(measured, exact_oscillation(), 20 * slack(trial)))


@optimiser("momentum.equals-symplectic-euler", refusable=UNDAMPED)
def equals_symplectic_euler(trial: Trial) -> None:
    integrate = reference("integrators.symplectic_euler")

    @for_all(trial, 10, loss=anharmonic(trial), eta=between(0.01, 0.5), reach=between(0.3, 3))
    def with_step_root_eta(loss: Product, eta: float, reach: float) -> Seen:
        x = scattered(loss.dim, reach)[None]
        q, _ = integrate(loss, x, 0 * x, steps=8, step_size=sqrt(eta))
        theta = trial.run(loss, x, steps=8, step_size=eta, momentum=1.0)
        yield equal("heavy ball − symplectic Euler", theta - q, 0, slack(trial))


def settled(trial: Trial, chains: int, eta: float, mu: float, noise: float, steps: int) -> Array:
    """Where noisy heavy balls on θ²/2 are, `steps` after leaving the bottom."""
    run, start = reference("momentum.noisy_heavy_ball"), np.zeros((chains, 1))
    given = {"steps": steps, "step_size": eta, "momentum": mu, "noise": noise}
    return np.asarray(run(gaussian(), start, seed=trial.seed(), **given))


@claim("momentum.noisy.temperature")
def noisy_temperature(trial: Trial) -> None:
    def experiment(chains: int) -> Seen:
        # The first setting is SGLD's. A finite step heats by less than η.
        for eta, mu, noise in [(0.05, 0.0, sqrt(2 * 0.05)), (0.03, 0.5, 0.3), (0.02, 0.8, 0.05)]:
            kT = heavy_ball.temperature(eta, mu, noise)
            theta = settled(trial, chains, eta, mu, noise, steps=50)
            yield variance(f"kT at μ = {mu}", theta, kT, (eta + 0.05) * kT, eta * kT)

    trial.measure(experiment, budget=Budget(most=400 / 0.05**2))


ETA, MU = 0.01, 0.9
SGLD_NOISE = sqrt(2 * ETA)
SGLD_KT = heavy_ball.temperature(ETA, MU, SGLD_NOISE)
MATCHED_NOISE = 1 / sqrt(heavy_ball.temperature(ETA, MU, noise=1.0))


def stationary_variance(noise: float) -> Sampled:
    return sampled_variance(float(heavy_ball.step(ETA, MU, noise).stationary()[0, 0]))


def measure_variance(trial: Trial, noise: float, temperature: float | None = None) -> None:
    """After 100 steps the start is forgotten to μ¹⁰⁰, which is 3 parts in 100,000."""
    exact, resolution = stationary_variance(noise).exact, min(3 * trial.tolerance, 0.03)

    def experiment(chains: int) -> Seen:
        theta = settled(trial, chains, ETA, MU, noise, steps=100)
        yield variance("variance", theta, exact, resolution * exact, 1e-4 * exact)
        if temperature:
            bias = ETA * temperature
            yield variance("temperature", theta, temperature, bias + resolution * exact, bias)

    trial.measure(experiment, budget=Budget(most=400 / resolution**2))


def sgld_noise_values() -> dict[str, float | Sampled]:
    return {"variance": stationary_variance(SGLD_NOISE), "temperature": SGLD_KT}


@claim("momentum.noisy.sgld-noise", sgld_noise_values)
def sgld_noise(trial: Trial) -> None:
    measure_variance(trial, SGLD_NOISE, SGLD_KT)


def matched_pair() -> dict[str, float]:
    return {"friction": 1 - np.linalg.det(heavy_ball.step(ETA, MU).matrix), "sigma": MATCHED_NOISE}


@claim("momentum.noisy.matched-noise", matched_pair)
def matched_noise(trial: Trial) -> None:
    """Independent pushes add their squared effects, so one push's effect fixes the noise needed."""
    update, rest, exact = reference("momentum.update"), np.zeros(1), matched_pair()
    _, coasting = update(flat(), rest, rest + 1, ETA, MU)
    pushed = update(gaussian(), rest, rest, ETA, MU, 1.0)
    theta, _ = path(lambda state: np.array(update(gaussian(), *state, ETA, MU)), pushed, 200)
    trial.expect(
        equal("friction", 1 - coasting, exact["friction"]),
        equal("sigma", np.sum(theta**2) ** -0.5, exact["sigma"], allowance=ETA * exact["sigma"]),
    )


@claim("momentum.noisy.matched-run", lambda: {"variance": stationary_variance(MATCHED_NOISE)})
def matched_run(trial: Trial) -> None:
    measure_variance(trial, MATCHED_NOISE)
