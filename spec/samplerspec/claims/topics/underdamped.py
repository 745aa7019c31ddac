"""Langevin dynamics with inertia, where friction and noise must come as a pair."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import UNDERDAMPED_EULER, Sampled, Seen, claim
from samplerspec.claims.fairness import heating
from samplerspec.claims.long_runs import boltzmann_shares, long_run_dim, shares_below
from samplerspec.claims.rerun import found, rerun, restate
from samplerspec.claims.springs import extrapolate, measure_temperatures, run_in_full
from samplerspec.evidence.observations import equal, mean
from samplerspec.measure.packing import at_rest, run_packed
from samplerspec.targets.product import Product
from samplerspec.targets.shapes import DoubleWell
from samplerspec.theory.spring import Moments, P, Q, Quantity, Spring, temperatures, variance_of

underdamped = partial(claim, kind="underdamped", on=UNDERDAMPED_EULER, needs=("kT", "friction"))

RULE, CHAINS = "symplectic-euler", 20_000
SQUARES = {"p2": Quantity(lambda m: m.square(P), of=P), "q2": Quantity(lambda m: m.square(Q))}


def oscillator(friction: float, noise: float) -> Spring:
    """U = q²/2 from (3, 0) to time 40."""
    run = Spring(step_size=0.01, time=40, start=(3.0, 0.0), friction=friction)
    return replace(run, kT=noise**2 / (2 * friction)) if friction else replace(run, noise=noise)


FRICTION_ONLY = oscillator(friction=0.5, noise=0.0)
NOISE_ONLY = oscillator(friction=0.0, noise=1.0)
MATCHED = oscillator(friction=0.5, noise=1.0)
MISMATCHED = oscillator(friction=0.5, noise=2**0.5)


def mean_square(moments: Moments, of: int, unit: float = 1.0) -> Sampled:
    """A normal's mean square, with the error of the text's run."""
    spread = moments.variance(of)
    error = (2 * spread * (spread + 2 * moments.mean(of) ** 2) / CHAINS) ** 0.5
    return Sampled(float(moments.square(of)) / unit, float(error) / unit)


def squares(run: Spring) -> dict[str, Sampled]:
    return {"p2": mean_square(run.moments(RULE), P), "q2": mean_square(run.moments(RULE), Q)}


def friction_only_values() -> dict[str, float | Sampled]:
    return {**squares(FRICTION_ONLY), "temperature": FRICTION_ONLY.kT}


@underdamped("underdamped.oscillator.friction-only", friction_only_values)
def friction_only(trial: Trial) -> None:
    run_in_full(trial, FRICTION_ONLY, SQUARES)
    extrapolate(trial, FRICTION_ONLY, {"temperature": variance_of(P)})


@underdamped("underdamped.oscillator.noise-only", partial(squares, NOISE_ONLY))
def noise_only(trial: Trial) -> None:
    run_in_full(trial, NOISE_ONLY, SQUARES)


@underdamped("underdamped.oscillator.matched", partial(squares, MATCHED), needs=("friction",))
def matched(trial: Trial) -> None:
    run_in_full(trial, MATCHED, SQUARES)


@underdamped("underdamped.oscillator.mismatched", partial(squares, MISMATCHED))
def mismatched(trial: Trial) -> None:
    run_in_full(trial, MISMATCHED, SQUARES)


NOMINAL = {"matched": MATCHED, "mismatched": MISMATCHED}


@underdamped("underdamped.oscillator.nominal-temperature", partial(temperatures, NOMINAL))
def nominal_temperature(trial: Trial) -> None:
    measure_temperatures(trial, NOMINAL, of=P)


@underdamped("underdamped.stationary-boltzmann", needs=())
def stationary_boltzmann(trial: Trial) -> None:
    bath: dict[str, Any] = trial.given(kT=0.8, friction=2.0, mass=1.5)
    extrapolate(trial, Spring(0.01, time=40, start=(3.0, 1.0), **bath), SQUARES)
    if (dim := long_run_dim(trial)) is None:
        return
    shape, step = DoubleWell(height=0.25, tilt=0.3), 0.04
    exact, target = boltzmann_shares(shape, bath["kT"]), Product("shallow double well", shape, dim)
    error = step * shape.curvature / bath["friction"]
    heat = heating(trial, step, bath["kT"], bath["friction"])

    def experiment(chains: int) -> Seen:
        q, p = run_packed(trial, target, at_rest(trial, chains), steps=300, step_size=step, **bath)
        yield from shares_below("share of q", q, exact, error / 3, heat)
        kinetic = p**2 / (bath["mass"] * bath["kT"])
        key, allowance = "⟨p²⟩/m kT in a double well", 2 * error + heat
        yield mean(key, kinetic, 1.0, allowance + 0.1, allowance).bounding()

    rerun(trial, experiment, 8192)


@underdamped("underdamped.fluctuation-dissipation")
def fluctuation_dissipation(trial: Trial) -> None:
    @for_all(trial, examples=8, friction=between(0.1, 10), noise=between(0.1, 3))
    def kinetic_energy_balances(friction: float, noise: float) -> Seen:
        run = Spring(0.1, time=400, start=(3.0, 0.0), friction=friction, noise=noise)
        balance = run.moments(None).square(P) * 2 * friction / noise**2
        yield equal("⟨p²⟩ in units of noise²/2ζ", balance, 1.0, rounding=1e-6)

    kinetic = Quantity(lambda m: m.square(P) / 2)
    for friction, noise in ((0.4, 0.5), (4.0, 4.0)):
        run = replace(oscillator(friction, noise), step_size=0.005)
        extrapolate(trial, run, {f"kinetic energy at ζ = {friction}, noise {noise}": kinetic})


@underdamped("underdamped.unpaired-noise-heats")
def unpaired_noise_heats(trial: Trial) -> None:
    def energy(moments: Moments, per: float = 1.0) -> Array:
        return np.asarray((moments.square(Q) + moments.square(P)) / (2 * per))

    @for_all(trial, examples=8, noise=between(0.1, 3), steps=range(1, 400))
    def the_rate_is_constant(noise: float, steps: int) -> Seen:
        run = Spring(0.1, time=0.1 * steps, start=(0.0, 0.0), friction=0.0, noise=noise)
        yield equal("heating rate/noise²", energy(run.moments(None), run.time) / noise**2, 0.5)

    for time in (2, 8):
        run, rate = replace(NOISE_ONLY, time=time, start=(0.0, 0.0)), partial(energy, per=time)
        extrapolate(trial, run, {f"heating rate to time {time}": Quantity(rate)})
    cooling = replace(FRICTION_ONLY, time=4)
    extrapolate(trial, cooling, {"energy left by friction": Quantity(energy)})


def free_particle(friction: float, time: float = 20) -> Spring:
    step = min(0.01, 0.1 / friction)
    return Spring(step, time, start=(0.0, 0.0), friction=friction, stiffness=0.0, thermal=True)


FREE = {f"zeta{friction:g}": free_particle(friction) for friction in (0.5, 5.0, 50.0)}


def spreading_values() -> dict[str, Sampled]:
    return {key: mean_square(run.moments(RULE), Q, 2 * run.time) for key, run in FREE.items()}


@underdamped("underdamped.free-diffusion.measured", spreading_values, needs=("friction",))
def free_diffusion(trial: Trial) -> None:
    for key, run in FREE.items():
        extrapolate(trial, run, {key: Quantity(lambda m: m.square(Q) / (2 * 20))})


def limit_values() -> dict[str, float]:
    slowest = FREE["zeta0.5"]
    limits = {key: run.kT / run.friction for key, run in FREE.items()}
    return limits | {"memory-time": slowest.mass / slowest.friction}


@underdamped("underdamped.free-diffusion.limit", limit_values, needs=("friction",))
def free_diffusion_limit(trial: Trial) -> None:
    exact = limit_values()
    for key, run in FREE.items():
        long = replace(run, time=40 / run.friction)
        extrapolate(trial, long, {key: variance_of(Q, ideal=exact[key])})
    thrown = replace(FREE["zeta0.5"], time=exact["memory-time"], start=(0.0, 1.0))
    momentum = Quantity(lambda m: m.path[..., P], signed=True)
    extrapolate(trial, thrown, {"momentum left after m/ζ": momentum})
    memory = -thrown.time / np.log(found(trial, "momentum left after m/ζ"))
    restate(trial, "memory-time", memory, exact["memory-time"])


@underdamped("underdamped.friction-limits")
def friction_limits(trial: Trial) -> None:
    @for_all(trial, examples=6, friction=between(30, 300))
    def the_limits_are_reached(friction: float) -> Seen:
        faint = Spring(1, time=1, start=(1.0, 0.0), friction=friction**-2).moments(None)
        yield equal("faint friction: q − cos t", faint.mean() - np.cos(1), 0, allowance=1e-3)
        heavy = Spring(friction, time=friction, start=(1.0, 0.0), friction=friction)
        ratio = heavy.moments(None).square() / replace(heavy, start=(1.0,)).moments(None).square()
        yield equal("heavy friction: ⟨q²⟩/overdamped", ratio, 1, allowance=3e-3)
        instant = Spring(1, time=1, start=(0.0, 3.0), friction=friction, stiffness=0).moments(None)
        yield equal("an instant of it: ⟨p²⟩", instant.square(P), 1)

    position = Quantity(lambda m: m.path[..., Q], signed=True)
    free = Spring(0.01, time=0.8, start=(1.0, 0.0), kT=0, friction=0)
    extrapolate(trial, free, {"q without friction": position})
    heavy = Spring(0.001, time=20, start=(1.0, 0.0), friction=20)
    extrapolate(trial, heavy, {"q in heavy friction": position, "its variance": variance_of(Q)})
    instant = Spring(1e-5, time=0.005, start=(0.0, 3.0), friction=2000)
    extrapolate(trial, instant, {"⟨p²⟩ after an instant of friction": SQUARES["p2"]})
