"""Langevin dynamics with inertia."""

from functools import partial

import numpy as np

from samplerspec import sampler
from samplerspec_reference.faults.coordinates import Transformed
from zoo.correct.overdamped import normal


def split(word, target, q, p, steps, draw, h, kT=1.0, friction=1.0, mass=1.0):
    """Drifts (A), kicks (B) and exact thermal steps (O); a letter's uses share the step."""
    kept = np.exp(-friction / mass * h / word.count("O"))
    noise = np.sqrt((1 - kept**2) * mass * kT).astype(p.dtype)
    kept = kept.astype(p.dtype)
    for letter in word * steps:
        if letter == "A":
            q = q + h / word.count("A") / mass * p
        elif letter == "B":
            p = p - h / word.count("B") * target.grad(q)
        else:
            p = kept * p + noise * draw(p.shape)
    return q, p


def splitting(word, **traits):
    def advance(target, q, p, *, steps, seed, step_size, kT, friction, mass):
        return split(word, target, q, p, steps, normal(seed), step_size, kT, friction, mass)

    return sampler("underdamped", name=f"split_{word.lower()}", **traits)(advance)


aboba = splitting("ABOBA", scheme="ABOBA", order=2)
obabo = splitting("OBABO", scheme="OBABO", order=2, mass="diagonal")
baoa = splitting("BAOA", scheme="BAOA")
oabao = splitting("OABAO", order=2)
boaob = splitting("BOAOB")
aoboa = splitting("AOBOA")
bao = splitting("BAO")
abo = splitting("ABO", scheme="ABO", order=1)


@sampler("underdamped")
def bare_baoab(target, q, p, *, steps, seed, step_size):
    return split("BAOAB", target, q, p, steps, normal(seed), step_size)


@sampler("underdamped", scheme="BAOAB", order=2, velocities="half-step")
def langevin_middle(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    """BAOA on momenta that lag by half a step is BAOAB."""
    return split("BAOA", target, q, p, steps, normal(seed), step_size, kT, friction, mass)


@sampler("underdamped", scheme="BAOAB", dtype="float32")
def single_precision_baoab(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    q, p, draw = np.float32(q), np.float32(p), partial(normal(seed), dtype=np.float32)
    return split("BAOAB", target, q, p, steps, draw, step_size, kT, friction, mass)


@sampler("underdamped", batched=False, dims=(3,))
def one_atom_baoab(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    np.random.seed(seed)
    q, p, draw = q.reshape(3), p.reshape(3), np.random.standard_normal
    return split("BAOAB", target, q, p, steps, draw, step_size, kT, friction, mass)


@sampler("underdamped", scheme="BAOAB", order=2, mass="dense")
def dense_baoab(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    """Along the axes of the mass, which is diagonal there."""
    if mass.ndim == 1:
        return split("BAOAB", target, q, p, steps, normal(seed), step_size, kT, friction, mass)
    mass, axes = np.linalg.eigh(mass)
    q, p, turned = q @ axes, p @ axes, Transformed(target, 0.0, axes.T)
    q, p = split("BAOAB", turned, q, p, steps, normal(seed), step_size, kT, friction, mass)
    return q @ axes.T, p @ axes.T


@sampler("underdamped")
def bbk(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    """Brünger, Brooks and Karplus: a random force serves the half kicks on both its sides."""
    draw, h = normal(seed), step_size
    drag, noise = friction / mass * h / 2, np.sqrt(2 * friction * kT / h)
    force = noise * draw(p.shape) - target.grad(q)
    for _ in range(steps):
        p = (1 - drag) * p + h / 2 * force
        q = q + h / mass * p
        force = noise * draw(p.shape) - target.grad(q)
        p = (p + h / 2 * force) / (1 + drag)
    return q, p


@sampler("underdamped", order=2)
def gjf(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    """Grønbech-Jensen and Farago."""
    draw, h = normal(seed), step_size
    b = 1 / (1 + friction / mass * h / 2)
    for _ in range(steps):
        kick = np.sqrt(2 * friction * kT * h) * draw(p.shape)
        p = p - h / 2 * target.grad(q)
        q = q + b * h / mass * (p + kick / 2)
        p = (2 * b - 1) * p + b * kick - h / 2 * target.grad(q)
    return q, p


@sampler("underdamped")
def coin_flip_euler(target, q, p, *, steps, seed, step_size, kT, friction, mass):
    """Explicit in q and p together, with noise of two values."""
    rng, h = np.random.default_rng(seed), step_size
    for _ in range(steps):
        kick = np.sqrt(2 * friction * kT * h) * rng.choice([-1.0, 1.0], p.shape)
        q, p = q + h / mass * p, p - h * (target.grad(q) + friction / mass * p) + kick
    return q, p


@sampler("underdamped", gradient_noise=True)
def sghmc(target, q, p, *, steps, seed, step_size, kT, friction):
    """With a gradient that has noise of its own, for which nothing is taken off."""
    draw, h = normal(seed), step_size
    for _ in range(steps):
        slope = target.grad(q) + 2 * draw(q.shape)
        p = p - h * (slope + friction * p) + np.sqrt(2 * friction * kT * h) * draw(p.shape)
        q = q + h * p
    return q, p
