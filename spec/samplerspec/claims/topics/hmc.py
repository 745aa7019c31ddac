"""Why HMC's accept rule needs only the energy error, and how small that error is."""

from math import exp, log2

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import agree, judge_area, require_scheme, slack
from samplerspec.claims.claim import Seen, claim, integrator, reference
from samplerspec.claims.mechanics import advance, anharmonic, own_matrix
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import equal, mean, share
from samplerspec.measure.invariance import expect_kept
from samplerspec.measure.step_search import Setting
from samplerspec.targets.product import gaussian
from samplerspec.targets.shapes import DoubleWell, Harmonic, Shape
from samplerspec.theory.oscillator import step_matrix

START, STEP = np.array([1.0, 0.5]), 0.5


@claim("hmc.exact-target", kind="mcmc", on="metropolis.hmc", needs=("step_size",))
def exact_target(trial: Trial) -> None:
    require_scheme(trial, "hmc")
    target, tolerance = anharmonic(trial)[0], min(4 * trial.tolerance, 0.3)
    light = Setting(target, step_size=0.6, steps=2, mass=trial.given(mass=0.4)["mass"])
    expect_kept(trial, [light, Setting(target, step_size=1.8, steps=2, mass=1.0)], tolerance)


@integrator("hmc.energy-error-fourth-order", on="integrators.leapfrog")
def energy_error_fourth_order(trial: Trial) -> None:
    require_scheme(trial, "leapfrog", "BAB", "ABA")
    if trial.traits.dtype == "float32":
        raise NotApplicable("the mean energy error is below the rounding of float32")
    # The mean over exp(−H) is a sum over a grid, so no sampling error hides it.
    grid = np.array(np.meshgrid(np.linspace(-6.5, 6.5, 53), np.linspace(-7, 7, 24)))

    @for_all(trial, 6, shape=[Harmonic(), DoubleWell(0.02, 0.0)], time=between(0.6, 1.2))
    def halving_the_step(shape: Shape, time: float) -> Seen:
        def energy(states: Array) -> Array:
            return np.asarray(shape.energy(np, states[0]) + states[1] ** 2 / 2)

        def mean_error(steps: int) -> float:
            errors = energy(advance(trial, grid, time / steps, steps, shape)) - energy(grid)
            return float(np.average(errors, weights=np.exp(-energy(grid))))

        yield equal("power of the step", np.log2(mean_error(5) / mean_error(10)), 4, allowance=0.1)


@claim("hmc.dimension-scaling")
def dimension_scaling(trial: Trial) -> None:
    """A draw is independent once a coordinate's squared jumps add up to its variance."""
    walk, hmc = reference("metropolis.random_walk"), reference("metropolis.hmc")

    def costs(dim: int, replicates: int) -> Array:
        target, leaps = gaussian(dim), round(1.5 * dim**0.25)
        x, h = target.draw(trial.rng, 50 * replicates), 1.5 / leaps
        walked = walk(target, x, steps=1, seed=trial.seed(), step_size=1.5 / dim**0.5)
        leapt = hmc(target, x, steps=1, seed=trial.seed(), step_size=h, leapfrog_steps=leaps)
        jumps = (np.array([walked, leapt]) - x).reshape(2, replicates, -1) ** 2
        return np.asarray([[dim], [dim * leaps]] / jumps.mean(axis=-1))

    def experiment(replicates: int) -> Seen:
        walking, leaping = np.log2(costs(256, replicates) / costs(16, replicates)) / log2(256 / 16)
        yield mean("random walk's power of d", walking, 2, 0.15, allowance=0.03)
        yield mean("HMC's power of d", leaping, 1.25, 0.1, allowance=0.03)

    trial.measure(experiment, 50 * 256, Budget(first=24, most=400))


def by_hand(end: Array) -> dict[str, float]:
    """The chapter's working for a step from START to `end`."""
    potential, kinetic = np.array([START, end]).T ** 2 / 2
    working = {"half-kick": (end[0] - START[0]) / STEP, "q-new": end[0], "p-new": end[1]}
    for index, when in enumerate(("old", "new")):
        working[f"potential-{when}"], working[f"kinetic-{when}"] = potential[index], kinetic[index]
        working[f"energy-{when}"] = potential[index] + kinetic[index]
    error = working["energy-new"] - working["energy-old"]
    return working | {"energy-error": error, "acceptance": np.exp(-max(error, 0))}


def one_step(scheme: str | None = "leapfrog") -> dict[str, float]:
    return by_hand(step_matrix(scheme, STEP) @ START)


@integrator("hmc.one-step.acceptance", one_step, on="integrators.leapfrog", needs=("scheme",))
def one_step_acceptance(trial: Trial) -> None:
    measured = by_hand(advance(trial, START, STEP, steps=1))
    trial.expect(*agree(measured, one_step(trial.traits.scheme), slack(trial)))


def position_only() -> dict[str, float]:
    log_ratio = one_step()["potential-old"] - one_step()["potential-new"]
    return {"log-ratio": log_ratio, "acceptance": exp(log_ratio)}


@claim("hmc.one-step.position-only", position_only)
def one_step_position_only(trial: Trial) -> None:
    (q, p), exact, accept = START[:, None], position_only(), reference("metropolis.accept")
    proposal, _ = reference("integrators.leapfrog")(gaussian(), q, p, steps=1, step_size=STEP)
    log_ratio = reference("mistakes.mechanics.position_only_ratio")(gaussian(), q, proposal)
    trial.expect(equal("log-ratio", log_ratio, exact["log-ratio"]))

    def experiment(chains: int) -> Seen:
        ends = accept(trial.rng, np.tile(q, (chains, 1)), proposal, log_ratio)
        yield share("acceptance", ends == proposal, exact["acceptance"], 0.004)

    trial.measure(experiment, budget=Budget(most=4e6))


def euler_area() -> dict[str, float]:
    return {"determinant": float(np.linalg.det(step_matrix("euler", STEP)))}


@integrator("hmc.euler-proposal.determinant", euler_area, on="integrators.euler")
def euler_determinant(trial: Trial) -> None:
    with trial.may_refuse(f"a step of {STEP}"):
        judge_area(trial, own_matrix(trial, STEP), STEP)


@claim("hmc.euler-proposal.biased")
def euler_biased(trial: Trial) -> None:
    """Euler gives ΔH = h²H, so one update adds h²/(1 + h²)² to a variance that should stay 1."""
    update = reference("mistakes.mechanics.euler_hmc")

    def experiment(chains: int) -> Seen:
        for step in (STEP, 1.0):
            x, gain = gaussian().draw(trial.rng, chains), (step / (1 + step**2)) ** 2
            ends = update(gaussian(), x, trial.seed(), step)
            yield mean(f"gain in variance at step {step}", ends**2 - x**2, gain, gain / 10)

    trial.measure(experiment, budget=Budget(most=4e6))
