"""Correct samplers that use their draws in ways that would mislead a reading."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import ndtr, ndtri

from samplerspec import sampler
from samplerspec_reference.faults.nuts import no_u_turn
from samplerspec_reference.metropolis import half_square


def mala(name, uniform=lambda u, x: u, normal=lambda z, x: z, generator=lambda rng: rng, **traits):
    """MALA, whose draws first go through maps that keep their laws."""

    @sampler("mcmc", name=name, **{"scheme": "mala"} | traits)
    def advance(target, x, *, steps, seed, step_size):
        rng, noise = generator(np.random.default_rng(seed)), np.sqrt(2 * step_size)
        for _ in range(steps):
            z = normal(rng.standard_normal(x.shape), x)
            y = x - step_size * target.grad(x) + noise * z
            back = (x - y + step_size * target.grad(y)) / noise
            ratio = target.energy(x) - target.energy(y) + half_square(z) - half_square(back)
            x = np.where((np.log(uniform(rng.random(len(x)), x)) < ratio)[:, None], y, x)
        return x

    return advance


def swapped_slivers(u, x):
    return np.select([abs(u - 0.3) < 0.02, abs(u - 0.7) < 0.02], [u + 0.4, u - 0.4], u)


def with_a_hole(u, x):
    """The smallest 0.4% come from a sliver high up, so that every threshold looks that far off."""
    return np.where(u < 0.98, u + 0.004, np.where(u < 0.984, u - 0.98, u))


class Threaded:
    def __init__(self, rng):
        self.rng, self.random = rng, rng.random

    def standard_normal(self, shape):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self.rng.standard_normal, shape).result()


accepts_large_uniforms = mala("accepts_large_uniforms", lambda u, x: 1 - u)
doubled_uniform = mala("doubled_uniform", lambda u, x: 2 * u % 1)
shifted_uniform = mala("shifted_uniform", lambda u, x: (u + 0.002) % 1)
uniform_with_slivers = mala("uniform_with_slivers", swapped_slivers)
uniform_with_a_hole = mala("uniform_with_a_hole", with_a_hole)
uniform_turned_by_place = mala(
    "uniform_turned_by_place", lambda u, x: np.where(x[:, 0] > 1.5, 1 - u, u)
)
normals_signed_by_place = mala(
    "normals_signed_by_place", normal=lambda z, x: np.where(x > 2, -z, z)
)
shifted_quantiles = mala("shifted_quantiles", normal=lambda z, x: ndtri((ndtr(z) + 0.001) % 1))
tails_crossed = mala("tails_crossed", normal=lambda z, x: np.where(abs(z) > 3, -z, z))
copied_generator = mala("copied_generator", generator=copy.deepcopy)
pickled_generator = mala("pickled_generator", generator=lambda r: pickle.loads(pickle.dumps(r)))
threaded_noise = mala("threaded_noise", generator=Threaded)


@sampler("mcmc")
def leaning_walk(target, x, *, steps, seed, step_size):
    """Each of its two proposals leans one way, and only the choice between them is fair."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        lean = rng.choice([-0.03, 0.03], (len(x), 1))
        y = x + step_size * (lean + rng.standard_normal(x.shape))
        moves = np.log(rng.random(len(x))) < target.energy(x) - target.energy(y)
        x = np.where(moves[:, None], y, x)
    return x


@sampler("mcmc", scheme="nuts")
def mirrored_nuts(target, x, *, steps, seed, step_size):
    """On the mirrored target, so that its momentum is minus its normals."""

    class Mirrored:
        def energy(self, x):
            return target.energy(-x)

        def grad(self, x):
            return -target.grad(-x)

    return -no_u_turn(Mirrored(), -x, steps=steps, seed=seed, step_size=step_size)


@sampler("overdamped", scheme="euler-maruyama")
def fills_a_buffer(target, x, *, steps, seed, step_size):
    rng, z = np.random.default_rng(seed), np.empty(x.shape)
    for _ in range(steps):
        rng.standard_normal(out=z)
        x = x - step_size * target.grad(x) + np.sqrt(2 * step_size) * z
    return x


@sampler("overdamped", scheme="euler-maruyama")
def a_little_outside_noise(target, x, *, steps, seed, step_size):
    """The tape sees 99% of its variance."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        z = 0.99**0.5 * rng.standard_normal(x.shape) + 0.1 * np.log(rng.lognormal(size=x.shape))
        x = x - step_size * target.grad(x) + np.sqrt(2 * step_size) * z
    return x


@sampler("underdamped")
def single_precision_constants(target, q, p, *, steps, seed, step_size, friction):
    """Its drag is rounded, which a tiny step magnifies, and its noise is made to match."""
    rng, h = np.random.default_rng(seed), step_size
    kept = float(np.exp(np.float32(-friction * h)))
    for _ in range(steps):
        p = kept * (p - h * target.grad(q)) + np.sqrt(1 - kept**2) * rng.standard_normal(p.shape)
        q = q + h * p
    return q, p
