"""Liouville's theorem: a flow changes volume at the rate of its divergence, here zero."""

from collections.abc import Callable
from functools import cache
from math import exp, sqrt

import numpy as np
from numpy.polynomial.legendre import Legendre, leggauss

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.accuracy import agree, slack, stray
from samplerspec.claims.claim import Seen, claim, integrator, reference
from samplerspec.claims.mechanics import PENDULUM, STRIDE, anharmonic, phase_map, swing
from samplerspec.claims.phase_space import path, scattered, volume_factor
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import at_least, equal
from samplerspec.measure.normality import standard_normal
from samplerspec.targets.fields import linear_field
from samplerspec.targets.product import Product
from samplerspec.theory import pendulum
from samplerspec.theory.phase_volume import polar_velocity_volume

CORNERS = np.array([[2.4, 2.6, 2.6, 2.4], [0.0, 0.0, 0.2, 0.2]])


def boundary(points: int) -> Array:
    """The square's four edges at Gauss's nodes, of shape (2, 4, points)."""
    along = (leggauss(points)[0] + 1) / 2
    return np.asarray(CORNERS[..., None] + (np.roll(CORNERS, -1, 1) - CORNERS)[..., None] * along)


def perimeter_and_area(edges: Array) -> tuple[float, float]:
    """Each edge stays a smooth curve, so a polynomial through a few points traces all of it."""
    points = edges.shape[-1]
    nodes, finer, weights = leggauss(points)[0], *leggauss(60)
    perimeter = area = 0.0
    for edge in edges.swapaxes(0, 1):
        q, p = (Legendre.fit(nodes, row, points - 1, domain=[-1, 1]) for row in edge)
        dq, dp = q.deriv()(finer), p.deriv()(finer)
        perimeter += float(weights @ np.hypot(dq, dp))
        area -= float(weights @ (p(finer) * dq))
    return perimeter, area


def outline(patches: list[Array]) -> dict[str, float]:
    figures = {}
    for time, edges in zip((0, 10, 20), patches, strict=True):
        figures[f"perimeter-t{time}"], figures[f"area-t{time}"] = perimeter_and_area(edges)
    return {**figures, "stretch": figures["perimeter-t20"] / figures["perimeter-t0"]}


@cache
def exact_outline() -> dict[str, float]:
    angle, p = boundary(40)
    return outline([pendulum.swing(angle, p, time) for time in (0, 10, 20)])


@integrator("liouville.pendulum-patch.shape", exact_outline, refusable=PENDULUM)
def patch_shape(trial: Trial) -> None:
    if (trial.traits.order or 1) < 2:
        raise NotApplicable("below a declared order of 2, the patch may drift over the separatrix")
    step = 10 / (8 * STRIDE)
    states = path(lambda edges: swing(trial, edges, step), boundary(24), 16)
    patches = [states[..., stride] for stride in (0, 8, 16)]
    # Near the separatrix the period, and so the shape, is ten times as sensitive to the energy.
    # And a filament's area magnifies the rounding of its two long sides.
    drift, rounding = 10 * stray(trial, step, 20), max(1000 * trial.rounding, 1e-4)
    for key, value in outline(patches).items():
        exact, kept = exact_outline()[key], trial.traits.symplectic and key.startswith("area")
        trial.expect(equal(key, value, exact, rounding * exact, 0 if kept else drift * exact))
    curves: Curves = {f"t = {10 * n}": (q, p, "line") for n, (q, p) in enumerate(patches)}
    trial.plot("A patch of pendulums", "θ", "p", curves)


def damped_areas() -> dict[str, float]:
    return {f"area-t{time}": exact_outline()["area-t0"] * exp(-0.2 * time) for time in (2, 5)}


def damped_pendulum(friction: float, time: float, steps: int) -> Callable[[Array], Array]:
    follow, hamiltonian = reference("hamilton.follow"), reference("hamilton.pendulum")()
    return lambda states: follow(hamiltonian, states, time, steps, friction)


@claim("liouville.pendulum-patch.damped-area", damped_areas)
def damped_area(trial: Trial) -> None:
    states = path(damped_pendulum(0.2, time=1, steps=20), boundary(12).T, 5)
    measured = {f"area-t{time}": perimeter_and_area(states[..., time].T)[1] for time in (2, 5)}
    trial.expect(*agree(measured, damped_areas(), 1e-7))


@integrator("liouville.pendulum.period-grows", refusable=PENDULUM)
def period_grows(trial: Trial) -> None:
    @for_all(trial, 6, energy=between(-0.9, 0.6))
    def with_energy(energy: float) -> Seen:
        energies = np.array([energy, energy + 0.2])
        quarter = float(pendulum.period(energy)) / 4
        angle, p = swing(trial, (np.arccos(-energies), 0 * energies), quarter / STRIDE)
        lower, higher = 4 * (quarter - angle / p)  # when each passes the bottom
        allowance = stray(trial, 2.3 / STRIDE, 2.3)  # 2.3 is the longest quarter tried
        yield equal("period over 4K(k)", lower / (4 * quarter), 1, slack(trial), allowance)
        yield at_least("gain in period with 0.2 more energy", higher - lower, 0.05)


@claim("liouville.divergence-sets-area-rate")
def divergence_sets_area_rate(trial: Trial) -> None:
    solve, moment = reference("ode.solve"), 1e-3

    @for_all(trial, 8, friction=between(0, 1), ripple=between(-1, 1), reach=between(0.3, 3))
    def in_the_plane(friction: float, ripple: float, reach: float) -> Seen:
        start = scattered(2, reach)
        rate = np.log(volume_factor(damped_pendulum(friction, 0.5, 8), start)) / 0.5
        yield equal("damped pendulum: area rate + γ", rate + friction, 0, 1e-5)

        field = linear_field([[0.3, 1], [-2, -friction]], ripple)
        later = volume_factor(lambda x: solve(field, x, moment, 1), start)
        earlier = volume_factor(lambda x: solve(field, x, -moment, 1), start)
        rate = np.log(later / earlier) / (2 * moment)
        yield equal("uneven flow: area rate − div f", rate - field.divergence(start, 0), 0, 1e-4)


@integrator("liouville.volume-preserved")
def volume_preserved(trial: Trial) -> None:
    step, nudge = 0.02, trial.rounding**0.5

    @for_all(trial, 4, target=anharmonic(trial), reach=between(0.3, 3))
    def in_any_dimension(target: Product, reach: float) -> Seen:
        start = scattered(2 * target.dim, reach)
        factor = volume_factor(phase_map(trial, target, step, STRIDE), start, nudge)
        each, allowance = factor ** (1 / target.dim), stray(trial, step, STRIDE * step)
        yield equal("det J a degree of freedom", each, 1, 3 * nudge, allowance)


@integrator("liouville.density-invariant")
def density_invariant(trial: Trial) -> None:
    target, step, steps = anharmonic(trial)[0], 0.1, 5
    allowance, resolution = stray(trial, step, steps * step), min(5 * trial.tolerance, 0.3)

    def experiment(chains: int) -> Seen:
        q = target.draw(trial.rng, chains)
        q, p = trial.run(target, q, trial.rng.standard_normal(q.shape), steps=steps, step_size=step)
        yield from standard_normal("of positions", target.scores(q), resolution, allowance)
        yield from standard_normal("of momenta", p, resolution, allowance)

    trial.measure(experiment, target.dim, Budget(most=800 / resolution**2 / target.dim))


def polar_volumes(mass: float, start: Array, time: float) -> tuple[float, float]:
    """The factors on a free particle's volume, measured in momenta and in velocities."""
    follow, hamiltonian = reference("hamilton.follow"), reference("hamilton.free_polar")(mass)

    def inertia(states: Array) -> Array:
        one, r = np.ones(states.shape[:-1]), states[..., 0]
        return np.stack([one, one, mass * one, mass * r * r], axis=-1)

    def flow(states: Array) -> Array:
        return np.asarray(follow(hamiltonian, states, time, round(16 * time)))

    def flow_of_velocities(states: Array) -> Array:
        ends = flow(states * inertia(states))
        return np.asarray(ends / inertia(ends))

    return volume_factor(flow, start * inertia(start)), volume_factor(flow_of_velocities, start)


@claim("liouville.polar-velocity-volume")
def polar_volume(trial: Trial) -> None:
    @for_all(trial, 5, mass=between(0.3, 3), r=between(1, 3), outward=between(0, 1))
    def only_momenta_keep_it(mass: float, r: float, outward: float) -> Seen:
        in_momenta, in_velocities = polar_volumes(mass, np.array([r, 0, outward, 0.6]), time=1)
        expected = polar_velocity_volume(r, np.hypot(r + outward, 0.6 * r))
        yield equal("volume in momenta", in_momenta, 1, 1e-5)
        yield equal("volume in velocities, times (r′/r)²", in_velocities / expected, 1, 1e-5)


def quartered() -> dict[str, float]:
    return {"factor": polar_velocity_volume(1, 2)}


@claim("liouville.polar-velocity-volume.doubled-radius", quartered)
def doubled_radius(trial: Trial) -> None:
    """Thrown sideways at unit speed from r = 1, a particle reaches r = 2 at t = √3."""
    _, factor = polar_volumes(1.0, np.array([1.0, 0, 0, 1]), time=sqrt(3))
    trial.expect(*agree({"factor": factor}, quartered(), 1e-5))
