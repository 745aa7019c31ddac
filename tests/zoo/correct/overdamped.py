"""Brownian dynamics, followed in the weak sense."""

from itertools import count

import numpy as np

from samplerspec import sampler
from samplerspec_reference.langevin import euler_maruyama
from samplerspec_reference.metropolis import accept, half_square

_CALLS = count()


def walk(force, x, steps, h, kT, noise):
    """Euler steps of length h, at unit friction, with `noise(shape)` of unit variance."""
    for _ in range(steps):
        x = x - h * force(x) + (2 * kT * h) ** 0.5 * noise(x.shape)
    return x


def normal(seed):
    return np.random.default_rng(seed).standard_normal


@sampler("overdamped")
def bare_langevin(target, x, *, steps, seed, step_size):
    return euler_maruyama(target, x, steps=steps, seed=seed, step_size=step_size)


@sampler("overdamped")
def leimkuhler_matthews(target, x, *, steps, seed, step_size, kT, friction):
    """Each draw serves two steps, so that one step alone shows half the temperature."""
    draw, h = normal(seed), step_size / friction
    new = draw(x.shape)
    for _ in range(steps):
        old, new = new, draw(x.shape)
        x = x - h * target.grad(x) + np.sqrt(kT * h / 2) * (old + new)
    return x


@sampler("overdamped", order=2)
def stochastic_heun(target, x, *, steps, seed, step_size, kT, friction):
    draw, h = normal(seed), step_size / friction
    for _ in range(steps):
        slope, kicked = target.grad(x), x + np.sqrt(2 * kT * h) * draw(x.shape)
        x = kicked - h / 2 * (slope + target.grad(kicked - h * slope))
    return x


@sampler("overdamped")
def tamed_by_norm(target, x, *, steps, seed, step_size, kT, friction):
    h = step_size / friction

    def tamed(x):
        slope = target.grad(x)
        return slope / (1 + h * np.linalg.norm(slope, axis=-1, keepdims=True))

    return walk(tamed, x, steps, h, kT, normal(seed))


@sampler("overdamped")
def tamed_by_coordinate(target, x, *, steps, seed, step_size, kT):
    def tamed(x):
        slope = target.grad(x)
        return slope / (1 + step_size * np.abs(slope))

    return walk(tamed, x, steps, step_size, kT, normal(seed))


@sampler("overdamped", order=1)
def coin_flip_langevin(target, x, *, steps, seed, step_size, kT, friction):
    rng = np.random.default_rng(seed)
    h = step_size / friction
    return walk(target.grad, x, steps, h, kT, lambda shape: rng.choice([-1.0, 1.0], shape))


@sampler("overdamped")
def uniform_noise_langevin(target, x, *, steps, seed, step_size, kT, friction):
    rng = np.random.default_rng(seed)
    h = step_size / friction
    return walk(target.grad, x, steps, h, kT, lambda shape: 3**0.5 * rng.uniform(-1, 1, shape))


@sampler("overdamped")
def metropolised_langevin(target, x, *, steps, seed, step_size, kT, friction):
    rng, h = np.random.default_rng(seed), step_size / friction
    noise = np.sqrt(2 * kT * h)
    for _ in range(steps):
        z = rng.standard_normal(x.shape)
        y = x - h * target.grad(x) + noise * z
        hastings = half_square(z) - half_square((x - y + h * target.grad(y)) / noise)
        x = accept(rng, x, y, (target.energy(x) - target.energy(y)) / kT + hastings)
    return x


@sampler("overdamped", scheme="euler-maruyama")
def unrepeatable_langevin(target, x, *, steps, seed, step_size, kT, friction):
    """The same seed gives other noise at each call, as on an engine with racing threads."""
    return walk(target.grad, x, steps, step_size / friction, kT, normal([seed, next(_CALLS)]))


@sampler("overdamped", scheme="euler-maruyama", order=1, dtype="float32")
def single_precision_langevin(target, x, *, steps, seed, step_size, kT, friction):
    draw, h = normal(seed), step_size / friction
    return walk(target.grad, np.float32(x), steps, h, kT, lambda shape: draw(shape, np.float32))


@sampler("overdamped", batched=False)
def global_seed_langevin(target, x, *, steps, seed, step_size, kT):
    np.random.seed(seed)
    return walk(target.grad, x, steps, step_size, kT, np.random.standard_normal)


@sampler("overdamped")
def exponential_about_a_unit_spring(target, x, *, steps, seed, step_size, kT):
    """It has a time scale of its own, even on a flat target."""
    noise, kept = normal(seed), np.exp(-step_size)
    for _ in range(steps):
        rest = target.grad(x) - x
        x = kept * x - (1 - kept) * rest + (kT * (1 - kept**2)) ** 0.5 * noise(x.shape)
    return x


@sampler("overdamped")
def unadjusted_barker(target, x, *, steps, seed, step_size, kT):
    """The force only ever flips the noise."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        z = (2 * kT * step_size) ** 0.5 * rng.standard_normal(x.shape)
        x = x + np.where(rng.logistic(size=x.shape) > z * target.grad(x) / kT, z, -z)
    return x


@sampler("overdamped", scheme="euler-maruyama")
def undeclared_single_precision(target, x, *, steps, seed, step_size, kT):
    end = euler_maruyama(target, x, steps=steps, seed=seed, step_size=step_size, kT=kT)
    return end.astype(np.float32)


@sampler("overdamped")
def minibatch_langevin(target, x, *, steps, seed, step_size, kT):
    """An unbiased gradient with 30% of noise."""
    draw = normal(seed)
    return walk(lambda x: target.grad(x) * (1 + 0.3 * draw(x.shape)), x, steps, step_size, kT, draw)


@sampler("overdamped", gradient_noise=True, scheme="euler-maruyama", order=1)
def sgld(target, x, *, steps, seed, step_size, kT):
    """The gradient's noise does not vanish at the mode, and heats at order h."""
    draw = normal(seed)
    return walk(lambda x: target.grad(x) + 3 * draw(x.shape), x, steps, step_size, kT, draw)


@sampler("overdamped")
def jittered_langevin(target, x, *, steps, seed, step_size, kT):
    """A chain's coordinates share each random step size."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        h = step_size * rng.uniform(0.7, 1.3, (len(x), 1))
        x = walk(target.grad, x, 1, h, kT, rng.standard_normal)
    return x
