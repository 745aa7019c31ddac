"""Continuous flows that carry the change in log density along."""

import numpy as np

from samplerspec import sampler
from zoo.correct.integrator import runge_kutta


def follow(field, divergence, x, time, steps, step=runge_kutta):
    def rate(y, t):
        x = y[..., :-1]
        return np.concatenate([field(x, t), -divergence(x, t)[..., None]], axis=-1)

    y = np.concatenate([x, np.zeros_like(x[..., :1])], axis=-1)
    for n in range(steps):
        y = step(rate, y, n * time / steps, time / steps)
    return y[..., :-1], y[..., -1]


def forward(rate, y, t, h):
    return y + h * rate(y, t)


def probed(field, probe):
    """Hutchinson's estimate of the divergence, from the vectors that `probe()` gives."""

    def divergence(x, t):
        v = np.broadcast_to(probe(), x.shape)
        return np.einsum("ci,cij,cj->c", v, field.jacobian(x, t), v)

    return divergence


@sampler("flow")
def euler_flow(field, x, *, time, steps):
    return follow(field, field.divergence, x, time, steps, forward)


@sampler("flow", order=4)
def rk4_flow(field, x, *, time, steps):
    return follow(field, field.divergence, x, time, steps)


@sampler("flow", dtype="float32")
def fixed_grid_flow(field, x, *, time):
    return [np.float32(part) for part in follow(field, field.divergence, x, time, 40)]


@sampler("flow", order=1)
def residual_flow(field, x, *, time, steps):
    """Euler steps, with the exact log determinant of each."""
    h, delta = time / steps, 0.0
    for t in h * np.arange(steps):
        delta = delta - np.linalg.slogdet(np.eye(x.shape[1]) + h * field.jacobian(x, t))[1]
        x = x + h * field(x, t)
    return x, delta


@sampler("flow")
def rademacher_flow(field, x, *, time, steps, seed):
    """One probe for each chain, kept for the whole path."""
    probe = np.random.default_rng(seed).choice([-1.0, 1.0], x.shape)
    return follow(field, probed(field, lambda: probe), x, time, steps)


@sampler("flow")
def gaussian_probe_flow(field, x, *, time, steps, seed):
    """A new probe for each chain at each step."""
    rng = np.random.default_rng(seed)
    divergence = probed(field, lambda: rng.standard_normal(x.shape))
    return follow(field, divergence, x, time, steps, forward)


@sampler("flow")
def shared_probe_flow(field, x, *, time, seed):
    """One probe for the whole call: right on average over seeds, but not over chains."""
    probe = np.random.default_rng(seed).standard_normal(x.shape[1])
    return follow(field, probed(field, lambda: probe), x, time, 20)
