"""Correct samplers of Bayesian models that are heavy-tailed, discrete, sharp or irreversible."""

import numpy as np
from scipy.special import expit, ndtr, ndtri

from samplerspec import Model, sampler

# A location with a Cauchy prior, which the data pin down far more sharply than the prior does.
SHARP = 1e-3
cauchy = Model(
    lambda rng, n: {"x": 100 * rng.standard_cauchy(n)},
    lambda rng, theta: rng.normal(theta["x"], SHARP),
)


@sampler("posterior-kernel", model=cauchy)
def walk_under_heavy_tails(theta, y, *, steps, seed):
    """Its rejected moves come back changed by rounding."""
    rng, x = np.random.default_rng(seed), theta["x"] / 0.3 * 0.1 * 3

    def energy(x):
        return np.log1p((x / 100) ** 2) + ((x - y) / SHARP) ** 2 / 2

    for _ in range(steps):
        proposed = rng.normal(x, 2 * SHARP)
        x = np.where(energy(proposed) - energy(x) < rng.exponential(size=len(x)), proposed, x)
    return {"x": x}


normal = Model(
    lambda rng, n: {"x": rng.standard_normal(n)}, lambda rng, theta: rng.normal(theta["x"])
)


@sampler("posterior-kernel", model=normal)
def circulating(theta, y, *, steps, seed):
    """It climbs the posterior's CDF and falls off the top, so most of its moves are upwards."""
    rng, u = np.random.default_rng(seed), ndtr((theta["x"] - y / 2) * 2**0.5)
    u = (u + rng.uniform(0, 0.5, (steps, len(y))).sum(axis=0)) % 1
    return {"x": y / 2 + ndtri(u) / 2**0.5}


@sampler("posterior-fit", model=normal)
def one_draw_repeated(y, *, draws, seed):
    """The stickiest chain there is, in single precision."""
    x = np.random.default_rng(seed).normal(y / 2, 0.5**0.5).astype(np.float32)
    return {"x": np.repeat(x[:, None], draws, axis=1)}


def _switches(rng, n):
    return {"on": rng.random((n, 2)) < 0.2, "unit": np.ones(n)}


switches = Model(
    _switches,
    lambda rng, theta: {
        "signal": rng.normal(3.0 * theta["on"]),
        "gain": np.full(len(theta["on"]), 3),
    },
    quantities={"total": lambda theta, data: theta["on"].sum(axis=1)},
)


def _chance_on(data):
    return expit(np.log(0.2 / 0.8) + 3 * data["signal"] - 4.5)


@sampler("posterior-kernel", model=switches)
def lazy_switches(theta, data, *, steps, seed):
    """Nearly every state ties with the last, and one parameter is a constant."""
    rng, on = np.random.default_rng(seed), theta["on"]
    chosen = rng.random(on.shape) > 0.5**steps
    return theta | {"on": np.where(chosen, rng.random(on.shape) < _chance_on(data), on)}


@sampler("posterior-fit", model=switches, batched=False)
def switches_as_floats(data, *, draws, seed):
    on = np.random.default_rng(seed).random((draws, 2)) < _chance_on(data)
    return {"unit": np.ones(draws), "on": on.astype(float)}


ridge = Model(
    lambda rng, n: {"a": rng.standard_normal(n), "b": rng.standard_normal(n)},
    lambda rng, theta: rng.normal(theta["a"] + theta["b"]),
)


@sampler("posterior-kernel", model=ridge)
def shared_scan(theta, y, *, steps, seed):
    """All chains of a call update the same parameter, which is chosen at random, in place."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        chosen, other = rng.permutation(["a", "b"])
        theta[chosen][:] = rng.normal((y - theta[other]) / 2, 0.5**0.5)
    return theta
