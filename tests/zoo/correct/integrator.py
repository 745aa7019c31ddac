"""Integrators of Hamilton's equations."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import euler, leapfrog

VERLET = {"order": 2, "symplectic": True, "reversible": True}


def runge_kutta(rate, y, t, h):
    """One classical fourth-order step of dy/dt = rate(y, t)."""
    a = rate(y, t)
    b = rate(y + h / 2 * a, t + h / 2)
    c = rate(y + h / 2 * b, t + h / 2)
    return y + h / 6 * (a + 2 * b + 2 * c + rate(y + h * c, t + h))


def hamilton(target, mass):
    return lambda y, t=0.0: np.stack([y[1] / mass, -target.grad(y[0])])


@sampler("integrator")
def bare_euler(target, q, p, *, steps, step_size):
    return euler(target, q, p, steps=steps, step_size=step_size)


@sampler("integrator", symplectic=True)
def drift_then_kick(target, q, p, *, steps, step_size, mass):
    """Works in place, as an adapter may."""
    for _ in range(steps):
        q += step_size / mass * p
        p -= step_size * target.grad(q)
    return q, p


@sampler("integrator", scheme="ABA", mass="diagonal", **VERLET)
def position_verlet(target, q, p, *, steps, step_size, mass):
    for _ in range(steps):
        q = q + step_size / 2 * p / mass
        p = p - step_size * target.grad(q)
        q = q + step_size / 2 * p / mass
    return q, p


@sampler("integrator", scheme="leapfrog", mass="dense", **VERLET)
def dense_leapfrog(target, q, p, *, steps, step_size, mass):
    inverse = np.linalg.inv(mass) if mass.ndim == 2 else None
    for _ in range(steps):
        p = p - step_size / 2 * target.grad(q)
        q = q + step_size * (p / mass if inverse is None else p @ inverse)
        p = p - step_size / 2 * target.grad(q)
    return q, p


@sampler("integrator", scheme="leapfrog", velocities="half-step", **VERLET)
def staggered_leapfrog(target, q, p, *, steps, step_size, mass):
    for _ in range(steps):
        p = p - step_size * target.grad(q)
        q = q + step_size * p / mass
    return q, p


@sampler("integrator", scheme="leapfrog", dtype="float32", **VERLET)
def single_precision_leapfrog(target, q, p, *, steps, step_size, mass):
    return leapfrog(
        target, np.float32(q), np.float32(p), steps=steps, step_size=step_size, mass=mass
    )


@sampler("integrator", batched=False, dims=(3,), **VERLET)
def one_atom_verlet(target, q, p, *, steps, step_size, mass):
    q, p = q.reshape(3), p.reshape(3)
    return leapfrog(target, q, p, steps=steps, step_size=step_size, mass=mass)


@sampler("integrator", order=4)
def rk4(target, q, p, *, steps, step_size, mass):
    y = np.stack([q, p])
    for _ in range(steps):
        y = runge_kutta(hamilton(target, mass), y, 0.0, step_size)
    return y[0], y[1]


@sampler("integrator", **VERLET)
def implicit_midpoint(target, q, p, *, steps, step_size, mass):
    """Solved by fixed-point iteration, which refuses a step that is too long."""
    y, rate = np.stack([q, p]), hamilton(target, mass)
    for _ in range(steps):
        middle = y
        for _ in range(200):
            middle, last = y + step_size / 2 * rate(middle), middle
            if np.abs(middle - last).max() <= 1e-14 * (1 + np.abs(y).max()):
                break
        else:
            raise RuntimeError("the fixed-point iteration did not converge")
        y = 2 * middle - y
    return y[0], y[1]


@sampler("integrator", order=4, symplectic=True, reversible=True)
def yoshida(target, q, p, *, steps, step_size, mass):
    outer = 1 / (2 - 2 ** (1 / 3))
    for share in (outer, 1 - 2 * outer, outer) * steps:
        q, p = leapfrog(target, q, p, steps=1, step_size=share * step_size, mass=mass)
    return q, p
