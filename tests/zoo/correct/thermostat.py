"""Thermostats for systems of a few particles."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.langevin import underdamped_euler
from zoo.correct.overdamped import normal
from zoo.correct.underdamped import split


def at_rest(p, mass):
    """The momenta seen from the centre of mass."""
    return p - mass[:, None] / mass.sum() * p.sum(-2, keepdims=True)


def twice_kinetic(p, mass):
    return np.einsum("sij,sij,i->s", p, p, 1 / mass)


def verlet(target, q, p, h, mass):
    return leapfrog(target, q, p, steps=1, step_size=h, mass=mass[:, None])


def langevin(word, target, q, p, steps, draw, h, mass, kT=1.0, rate=1.0):
    return split(word, target, q, p, steps, draw, h, kT, rate * mass[:, None], mass[:, None])


@sampler("thermostat", order=2)
def langevin_thermostat(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    return langevin("BAOAB", target, q, p, steps, normal(seed), step_size, mass, kT, rate)


@sampler("thermostat", velocities="half-step")
def middle_thermostat(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    return langevin("BAOA", target, q, p, steps, normal(seed), step_size, mass, kT, rate)


@sampler("thermostat", batched=False)
def bare_one_system_thermostat(target, q, p, *, steps, seed, step_size, mass):
    np.random.seed(seed)
    return langevin("OBABO", target, q, p, steps, np.random.standard_normal, step_size, mass)


@sampler("thermostat")
def first_order_thermostat(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    bath = {"kT": kT, "friction": rate * mass[:, None], "mass": mass[:, None]}
    return underdamped_euler(target, q, p, steps=steps, seed=seed, step_size=step_size, **bath)


@sampler("thermostat")
def centred_thermostat(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    """Holds the centre of mass still, at the origin."""
    draw = normal(seed)
    for _ in range(steps):
        q, p = langevin("OBABO", target, q, p, 1, draw, step_size, mass, kT, rate)
        p = at_rest(p, mass)
    return q - (mass @ q)[:, None] / mass.sum(), p


@sampler("thermostat")
def andersen(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        q, p = verlet(target, q, p, step_size, mass)
        hit = rng.random((*p.shape[:2], 1)) < -np.expm1(-rate * step_size)
        p = np.where(hit, np.sqrt(kT * mass[:, None]) * rng.standard_normal(p.shape), p)
    return q, p


def rescale(target, q, p, steps, seed, h, mass, kT, rate, freedoms):
    """Bussi, Donadio and Parrinello: the kinetic energy takes an exact diffusion step."""
    rng, kept = np.random.default_rng(seed), np.exp(-rate * h)
    for _ in range(steps):
        q, p = verlet(target, q, p, h, mass)
        old, fresh = twice_kinetic(p, mass), (1 - kept) * kT
        new = fresh * rng.noncentral_chisquare(freedoms, kept * old / fresh)
        p = p * np.sqrt(new / old)[:, None, None]
    return q, p


@sampler("thermostat")
def bussi(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    p, freedoms = at_rest(p, mass), 3 * len(mass) - 3
    return rescale(target, q, p, steps, seed, step_size, mass, kT, rate, freedoms)


@sampler("thermostat")
def drifting_bussi(target, q, p, *, steps, seed, step_size, mass, kT, rate):
    """Counts the motion of the centre of mass among its degrees of freedom."""
    return rescale(target, q, p, steps, seed, step_size, mass, kT, rate, 3 * len(mass))


@sampler("thermostat", warmup=500)
def nose_hoover_chain(target, q, p, *, steps, seed, step_size, mass, kT):
    """Three links that start at rest, with a period tied to the step so that they settle."""
    h, freedoms = step_size, 3 * len(mass) - 3
    inertia = kT * (20 * h) ** 2 * np.array([freedoms, 1, 1])
    p, speed = at_rest(p, mass), np.zeros((4, len(p)))

    def push(links, kinetic):
        for j in links:
            excess = inertia[j - 1] * speed[j - 1] ** 2 - kT if j else kinetic - freedoms * kT
            drag = np.exp(-h / 4 * speed[j + 1])
            speed[j] = (speed[j] * drag + h / 2 * excess / inertia[j]) * drag

    for _ in range(steps):
        q, p = verlet(target, q, p, h, mass)
        # Rounding would otherwise seed a drift of the whole system, which the chain can amplify.
        p = at_rest(p, mass)
        kinetic = twice_kinetic(p, mass)
        push((2, 1, 0), kinetic)
        factor = np.exp(-h * speed[0])
        push((0, 1, 2), kinetic * factor**2)
        p = p * factor[:, None, None]
    return q, p
