"""Hamilton's equations: states flow along the level sets of the energy."""

from math import pi

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts2

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import agree, slack, stray
from samplerspec.claims.claim import Seen, claim, integrator, reference
from samplerspec.claims.mechanics import PENDULUM, STRIDE, advance, anharmonic, phase_map, swing
from samplerspec.claims.phase_space import path, scattered, volume_factor
from samplerspec.evidence.observations import at_least, at_most, equal
from samplerspec.targets.product import Product
from samplerspec.theory import pendulum
from samplerspec.theory.oscillator import RELEASED, energy, period, step_matrix

EIGHTH = pi / 4


@integrator("hamiltonian.oscillator.circle")
def circle(trial: Trial) -> None:
    step, times = EIGHTH / STRIDE, EIGHTH * np.arange(9)
    q, p = path(lambda state: advance(trial, state, step), RELEASED, 8)
    allowance = stray(trial, step, 2 * pi)
    trial.expect(equal("q − cos t", q - np.cos(times), 0, slack(trial), allowance))
    trial.expect(equal("p + sin t", p + np.sin(times), 0, slack(trial), allowance))
    trial.plot("One period, in eighths", "q", "p", {"measured": (q, p, "points")}, "equal")


def motion(state: Array, velocity: Array) -> dict[str, float]:
    """On the unit oscillator the energy's gradient is the state itself."""
    return {
        **dict(zip(("q", "p", "q-dot", "p-dot"), (*state, *velocity), strict=True)),
        "dot-product-term": state[1] * velocity[1],
        "dot-product": state @ velocity,
    }


def after_an_eighth() -> dict[str, float]:
    q, p = state = step_matrix(None, EIGHTH) @ RELEASED
    return {"period": period(), **motion(state, np.array([p, -q]))}


@integrator("hamiltonian.oscillator.eighth-period", after_an_eighth)
def eighth_period(trial: Trial) -> None:
    step = EIGHTH / STRIDE
    q, p = state = advance(trial, RELEASED, step)
    # The motion from (q, −p) is the past, mirrored. A central difference errs by step²/6.
    ahead, mirrored = advance(trial, [[q, q], [p, -p]], step, 1).T
    velocity = (ahead - mirrored * [1, -1]) / (2 * step)
    measured = {"period": 2 * pi * EIGHTH / np.arctan2(-p, q), **motion(state, velocity)}
    allowance = stray(trial, step, EIGHTH) + step**2
    trial.expect(*agree(measured, after_an_eighth(), slack(trial), allowance))


@claim("hamiltonian.equations")
def equations(trial: Trial) -> None:
    legendre, phase_velocity = reference("hamilton.legendre"), reference("hamilton.phase_velocity")

    @for_all(trial, 8, inertia=between(0, 1), quartic=between(0, 0.3), reach=between(0.3, 1.5))
    def match_euler_lagrange(inertia: float, quartic: float, reach: float) -> Seen:
        def lagrangian(state: Array) -> Array:
            q, v = np.split(state, 2, axis=-1)
            kinetic = (1 + inertia * q**2) * v**2 / 2 + quartic * v**4 / 4
            return np.asarray(kinetic.sum(axis=-1) - q.prod(axis=-1))

        q, v = np.split(scattered(4, reach), 2)
        momentum, force = (1 + inertia * q**2) * v + quartic * v**3, inertia * q * v**2 - q[::-1]
        [velocity] = phase_velocity(legendre(lagrangian), np.append(q, momentum)[None])
        yield equal("∂H/∂p − dq/dt", velocity[:2] - v, 0, 1e-7)
        yield equal("−∂H/∂q − ∂L/∂q", velocity[2:] - force, 0, 1e-7)


@integrator("hamiltonian.energy-conservation")
def energy_conservation(trial: Trial) -> None:
    step = 0.02

    @for_all(trial, 6, target=anharmonic(trial), reach=between(0.3, 2))
    def stays_on_its_level_set(target: Product, reach: float) -> Seen:
        start = scattered(2 * target.dim, reach)[None]
        q, p = np.hsplit(np.vstack([start, phase_map(trial, target, step, STRIDE)(start)]), 2)
        before, later = target.energy(q) + np.sum(p * p, axis=1) / 2
        change, allowance = (later - before) / (1 + before), stray(trial, step, STRIDE * step)
        yield equal("relative change of H", change, 0, slack(trial), allowance)


@claim("hamiltonian.pendulum.equations")
def pendulum_equations(trial: Trial) -> None:
    follow, hamiltonian = reference("hamilton.follow"), reference("hamilton.pendulum")

    @for_all(trial, 8, m=between(0.2, 5), length=between(0.5, 3), g=between(0.5, 10))
    def swings_as_usual(m: float, length: float, g: float) -> Seen:
        rate = np.sqrt(g / length)
        units = np.array([1, m * length**2 * rate])
        end = follow(hamiltonian(m, length, g), units * (1.0, 0.5), 1 / rate, 15) / units
        yield equal("error against θ″ = −(g/l) sin θ", end - pendulum.swing(1.0, 0.5, 1.0), 0, 1e-6)


def pendulum_energies() -> dict[str, float]:
    states = {"energy-p1.9": (0, 1.9), "energy-p2.1": (0, 2.1), "separatrix-energy": (pi, 0)}
    return {key: float(pendulum.energy(*state)) for key, state in states.items()}


@integrator("hamiltonian.pendulum.separatrix", pendulum_energies, refusable=PENDULUM)
def separatrix(trial: Trial) -> None:
    step, pushes = 0.02, 2 + 0.1 * chebpts2(8)
    angle, p = path(lambda state: swing(trial, state, step), (0 * pushes, pushes), 4)[..., -1]
    # Near the top, θ − π + p grows like eᵗ, and so its sign tells which way the pendulum falls.
    fate, finer = angle - pi + p, np.linspace(1.9, 2.1, 400)
    critical = np.interp(0, Chebyshev.fit(pushes, fate, 7)(finer), finer)
    measured = {
        "energy-p1.9": pendulum.energy(angle[0], p[0]),
        "energy-p2.1": pendulum.energy(angle[-1], p[-1]),
        "separatrix-energy": pendulum.energy(0, critical),
    }
    allowance = stray(trial, step, 4 * STRIDE * step) + 1e-4
    trial.expect(
        *agree(measured, pendulum_energies(), slack(trial), allowance),
        at_most("momentum at t = 4 after a push of 1.9", p[0], 0),
        at_least("angle at t = 4 after a push of 2.1", angle[-1], pi),
    )


def ellipse() -> dict[str, float]:
    level = float(energy(RELEASED, stiffness=4))
    axes = {"semi-axis-q": (2 * level / 4) ** 0.5, "semi-axis-p": (2 * level) ** 0.5}
    return {**axes, "period": period(stiffness=4), "energy": level}


@integrator("hamiltonian.stiff-spring.orbit", ellipse)
def stiff_spring(trial: Trial) -> None:
    step, time = 0.008, 8 * STRIDE * 0.008
    q, p = states = path(lambda state: advance(trial, state, step, scale=0.5), RELEASED, 8)
    a, b = (np.linalg.pinv(np.nan_to_num(states.T**2)) @ np.ones(9)) ** -0.5
    turned = np.unwrap(np.arctan2(-p / b, q / a))[-1]
    measured = {
        "semi-axis-q": a,
        "semi-axis-p": b,
        "period": 2 * pi * time / turned,
        "energy": energy(states, stiffness=4),
    }
    trial.expect(*agree(measured, ellipse(), slack(trial), stray(trial, step, time, rate=2)))


def runaway(at_one: Array, at_two: Array) -> dict[str, float]:
    q, p = at_one
    total = float(energy(at_one, stiffness=4))
    return {
        "q-t1": q,
        "q-t2": at_two[0],
        "p-t1": p,
        "kinetic": p * p / 2,
        "potential": 2 * q * q,
        "energy": total,
        "energy-ratio": total / float(energy(RELEASED, stiffness=4)),
    }


def exact_runaway() -> dict[str, float]:
    return runaway(*(step_matrix(None, time, stiffness=-4) @ RELEASED for time in (1, 2)))


@claim("hamiltonian.stiff-spring.dropped-sign", exact_runaway)
def dropped_sign(trial: Trial) -> None:
    def spring(state: Array) -> Array:
        return energy(state.T, stiffness=4).T

    follow = reference("mistakes.mechanics.dropped_sign")
    _, at_one, at_two = path(lambda state: follow(spring, state, 1.0, STRIDE), RELEASED, 2).T
    trial.expect(*agree(runaway(at_one, at_two), exact_runaway(), 1e-6))


@claim("hamiltonian.learned.conserves")
def learned_conserves(trial: Trial) -> None:
    follow, random_network = reference("hamilton.follow"), reference("learned.random_network")

    @for_all(trial, 6, weights=range(100), degrees=[1, 2, 3], width=[3, 8])
    def whatever_its_weights(weights: int, degrees: int, width: int) -> Seen:
        network = random_network(np.random.default_rng(weights), degrees, width)
        start = scattered(2 * degrees, 1.0)

        def flow(states: Array) -> Array:
            return np.asarray(follow(network, states, 1.0, 12))

        yield equal("change of the learned H", network(flow(start)) - network(start), 0, 1e-5)
        yield equal("det J", volume_factor(flow, start), 1, 1e-5)


@claim("hamiltonian.learned.fit")
def learned_fit(trial: Trial) -> None:
    states, unseen = np.random.default_rng(0).uniform(-1, 1, (2, 80, 2))
    angle, p = states.T
    untrained = reference("learned.random_network")(np.random.default_rng(1), 1, 24)
    clean, damped = (
        untrained.fitted(states, np.column_stack([p, -np.sin(angle) - friction * p]))
        for friction in (0.0, 0.2)
    )
    offset = clean(unseen) - pendulum.energy(*unseen.T)
    later = reference("hamilton.follow")(damped, unseen / 2, 1.0, 25)
    change = damped(later) - damped(unseen / 2)
    trial.expect(at_most("spread of learned H − true H", np.ptp(offset), 0.01))
    trial.expect(equal("change of an H learned from damped data", change, 0, 1e-6))
