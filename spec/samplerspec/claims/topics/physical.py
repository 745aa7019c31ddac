"""Beads in water, a resistor and a sediment. Adapters see them in units of a handy size."""

from functools import partial
from itertools import pairwise
from math import exp, pi, sqrt

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import UNDERDAMPED_EULER, Seen, claim, overdamped, reference
from samplerspec.claims.fairness import heating, narrowed
from samplerspec.claims.rerun import ratio_terms
from samplerspec.claims.spreading import free_spread, pool, pooled, rms
from samplerspec.evidence.observations import Observation, equal, mean, share, variance
from samplerspec.targets.product import flat
from samplerspec.theory import linear, physical
from samplerspec.theory.physical import Bead, johnson_voltage, rms_displacement

MICRO = 1e-6
EINSTEINS = Bead(diameter=MICRO, kelvin=290.15, viscosity=1.35e-3)
IN_WATER = Bead(diameter=MICRO, kelvin=293.15, viscosity=1.002e-3)
TIMES = {"rms-1s": 1, "rms-60s": 60}


@overdamped("physical.stokes-einstein", needs=("kT", "friction"))
def stokes_einstein(trial: Trial) -> None:
    """In µm, seconds and zeptojoules, where half the variance after a second is D."""
    for bead in IN_WATER, Bead(0.2 * MICRO, 350, 0.4e-3), Bead(3 * MICRO, 275, 1.7e-3):
        kT = physical.BOLTZMANN * bead.kelvin * 1e21
        friction = 6 * pi * bead.viscosity * bead.diameter / 2 * 1e9
        key, expected = f"D of a {bead.diameter / MICRO:g} µm bead", bead.diffusion / MICRO**2
        free_spread(
            trial, key, expected, time=1, unit=sqrt(0.5), squared=True, kT=kT, friction=friction
        )


def displacements(bead: Bead) -> dict[str, float]:
    return {key: rms_displacement(bead.diffusion, time) / MICRO for key, time in TIMES.items()}


def watch(trial: Trial, bead: Bead) -> None:
    """In µm, on a clock that makes D = 1."""
    for key, expected in displacements(bead).items():
        free_spread(trial, key, expected, time=TIMES[key] * bead.diffusion / MICRO**2)


@overdamped("physical.einstein-1905", partial(displacements, EINSTEINS))
def einstein_1905(trial: Trial) -> None:
    watch(trial, EINSTEINS)


def bead_diffusion() -> dict[str, float]:
    moved = displacements(IN_WATER)
    return {"diffusion": IN_WATER.diffusion, "ratio": moved["rms-60s"] / moved["rms-1s"], **moved}


@overdamped("physical.micron-bead.diffusion", bead_diffusion)
def micron_bead(trial: Trial) -> None:
    watch(trial, IN_WATER)
    known, second = bead_diffusion(), IN_WATER.diffusion / MICRO**2
    unit = MICRO / sqrt(2)
    free_spread(trial, "diffusion", known["diffusion"], time=second, unit=unit, squared=True)
    free_spread(trial, "ratio", known["ratio"], time=60 * second, unit=1 / known["rms-1s"])


FRAMES = {f"dt-{interval:g}": interval for interval in (1, 0.01, 0.0001)}
QUOTED_DIFFUSION = 0.43  # µm²/s


def apparent_speeds() -> dict[str, float]:
    return {key: rms_displacement(QUOTED_DIFFUSION, dt) / dt for key, dt in FRAMES.items()}


@overdamped("physical.micron-bead.apparent-speed", apparent_speeds)
def apparent_speed(trial: Trial) -> None:
    for key, dt in FRAMES.items():
        free_spread(trial, key, apparent_speeds()[key], time=QUOTED_DIFFUSION * dt, unit=1 / dt)


def coasting(memory: float, flight: float) -> dict[str, float]:
    return {
        "friction": IN_WATER.mass / memory,
        "relaxation-time": memory,
        "flight": flight * 1e9,
        "flight-in-atoms": flight / (2 * physical.BOHR_RADIUS),
    }


SPEED_UNITS = {"thermal-speed": 1e-3, "diameters-per-second": IN_WATER.diameter}


def inertia_values() -> dict[str, float]:
    speed, memory = IN_WATER.thermal_speed, IN_WATER.relaxation_time
    speeds = {key: speed / unit for key, unit in SPEED_UNITS.items()}
    return {"mass": IN_WATER.mass, **speeds, **coasting(memory, speed * memory)}


@claim("physical.micron-bead.inertia", inertia_values)
def inertia(trial: Trial) -> None:
    bead, known, h = IN_WATER, inertia_values(), IN_WATER.relaxation_time / 20
    run = partial(reference("langevin.baoab"), flat(), friction=bead.friction, mass=bead.mass)

    # In a cold liquid, a bead pushed to the thermal speed slows down and coasts to a halt.
    q, p = np.zeros((1, 1)), np.full((1, 1), sqrt(bead.mass * bead.kT))
    (_, slower), (halt, _) = (run(q, p, steps=n, seed=1, step_size=h, kT=0.0) for n in (1, 300))
    for key, value in coasting(h / np.log(p.item() / slower.item()), halt.item()).items():
        trial.expect(equal(key, value, known[key], 1e-3 * known[key]))

    def warm_up(beads: int) -> Seen:
        rest, tolerance = np.zeros((beads, 1)), 2 * trial.tolerance
        _, p = run(rest, rest, steps=2, seed=trial.seed(), step_size=100 * h, kT=bead.kT)
        yield variance("mass", p / sqrt(bead.kT), bead.mass, tolerance * bead.mass)
        for key, unit in SPEED_UNITS.items():
            yield rms(key, p / bead.mass / unit, known[key], tolerance)

    trial.measure(warm_up, budget=Budget(first=2**18))


@claim("physical.ballistic-crossover", kind="underdamped", on=UNDERDAMPED_EULER)
def ballistic_crossover(trial: Trial) -> None:
    bath = trial.given(kT=1.5, friction=0.8, mass=2.0)
    scheme, dim = trial.traits.scheme, pooled(trial)
    memory, thermal = bath["mass"] / bath["friction"], bath["mass"] * bath["kT"]
    steps = trial.steps(12 if scheme else 40)

    def observe(memories: float, chains: int) -> Observation:
        time = memories * memory
        law = linear.underdamped(scheme, 0.0, time / steps, **bath).repeated(steps)
        speed = sqrt(law.spread(np.diag([0.0, thermal]))[0, 0]) / time
        allowance = 0.0 if scheme else 2 * max(memories, 1) / steps
        allowance += heating(trial, time / steps, bath["kT"], bath["friction"])
        p = trial.rng.normal(0, sqrt(thermal), (chains, dim))
        q, _ = trial.run(flat(dim), 0 * p, p, steps=steps, step_size=time / steps, **bath)
        key = f"rms speed over {memories} m/ζ"
        return rms(key, q / time, speed, narrowed(5 * trial.tolerance, allowance), allowance)

    for memories in 0.02, 1, 4:
        pool(trial, dim, partial(observe, memories))


def listen(
    trial: Trial, key: str, kT: float, resistance: float, bandwidth: float, expected: float
) -> None:
    """Charge diffuses through a resistor as a particle does, with R for the friction.

    The voltage is R times the current, and a mean over the time t passes the bandwidth 1/2t.
    """
    time = 1 / (2 * bandwidth)
    free_spread(trial, key, expected, time=time, unit=resistance / time, kT=kT, friction=resistance)


@overdamped("physical.johnson-nyquist.law", needs=("kT", "friction"))
def johnson_nyquist(trial: Trial) -> None:
    for circuit in (0.5, 0.7, 1.0), (2.0, 0.7, 1.0), (0.5, 6.0, 3.0):
        key = "rms voltage at kT = {}, R = {}, bandwidth {}".format(*circuit)
        listen(trial, key, *circuit, johnson_voltage(*circuit))


def megohm() -> dict[str, float]:
    return {"rms": johnson_voltage(physical.BOLTZMANN * 300, 1e6, 1e4) / MICRO}


@overdamped("physical.johnson-nyquist.voltage", megohm, needs=("kT",))
def johnson_voltage_of_a_megohm(trial: Trial) -> None:
    """In µV, megohms and units of 10 kHz, which make the unit of energy 10⁻²² J."""
    listen(trial, "rms", physical.BOLTZMANN * 300 / 1e-22, 1.0, 1.0, megohm()["rms"])


def settled(trial: Trial, grains: int, speed: float, diffusion: float) -> Array:
    """The heights of grains that started on the floor, sixty settling times later."""
    sediment, step = reference("walks.sediment"), 4 * diffusion / speed**2
    drift = {"speed": speed, "diffusion": diffusion}
    return np.asarray(sediment(trial.rng, np.zeros(grains), 15, step_size=step, **drift))


@claim("physical.sedimentation.profile")
def sedimentation(trial: Trial) -> None:
    def run(grains: int) -> Seen:
        for kT, weight, friction in (1.0, 0.5, 3.0), (0.3, 2.0, 0.4):
            heights = settled(trial, grains, weight / friction, kT / friction)
            for layers in 0.25, 1, 3:
                key = f"share above {layers} kT/w at kT = {kT}"
                yield share(key, heights > layers * kT / weight, exp(-layers), 2 * trial.tolerance)

    trial.measure(run)


HEIGHTS, COUNTS = (5, 35, 65, 95), (100, 47, 22.6, 12)  # Perrin's, in µm
AIR_KELVIN, AIR_MOLAR_MASS = 288.15, 28.97e-3


def perrin_values() -> dict[str, float]:
    layer = physical.fitted_scale_height(HEIGHTS, COUNTS)
    air = physical.gas_scale_height(AIR_KELVIN, AIR_MOLAR_MASS)
    ratios = {f"ratio-{k}": upper / lower for k, (lower, upper) in enumerate(pairwise(COUNTS), 1)}
    scales = {"scale-height": layer, "air-scale-height": air / 1e3}
    return ratios | scales | {"weight-ratio": air / (layer * MICRO)}


@claim("physical.sedimentation.perrin", perrin_values)
def perrin(trial: Trial) -> None:
    """Let grains of the fitted weight settle, and molecules of air. Friction plays no part."""
    known, kT = perrin_values(), physical.BOLTZMANN * AIR_KELVIN
    grain = -np.polyfit(HEIGHTS, np.log(COUNTS), 1)[0] * kT / MICRO
    molecule = AIR_MOLAR_MASS / physical.AVOGADRO * physical.GRAVITY

    def run(grains: int) -> Seen:
        layer, air = (settled(trial, grains, weight, kT) for weight in (grain, molecule))
        seen = {"scale-height": layer / MICRO, "air-scale-height": air / 1e3}
        for key, values in (seen | {"weight-ratio": ratio_terms(air, layer)}).items():
            yield mean(key, values, known[key], 5 * trial.tolerance * known[key])

    trial.measure(run, budget=Budget(first=40_000))
