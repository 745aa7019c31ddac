"""Exact kernels."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.metropolis import accept, half_square, hmc, mala
from zoo.correct.integrator import dense_leapfrog


def metropolis(target, x, rng, jump):
    y = x + jump
    return accept(rng, x, y, target.energy(x) - target.energy(y))


@sampler("mcmc", reversible=True)
def barker(target, x, *, steps, seed, step_size):
    """Livingstone and Zanella's proposal: the gradient chooses the sign of each jump."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        z, slope = step_size * rng.standard_normal(x.shape), target.grad(x)
        z = np.where(rng.logistic(size=x.shape) > z * slope, z, -z)
        y = x + z
        hastings = np.logaddexp(0, z * slope) - np.logaddexp(0, -z * target.grad(y))
        x = accept(rng, x, y, target.energy(x) - target.energy(y) + hastings.sum(-1))
    return x


@sampler("mcmc")
def heat_bath_walk(target, x, *, steps, seed, step_size):
    """Accepts with r/(1 + r), and so only half of its moves on a flat target."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = x + step_size * rng.uniform(-1, 1, x.shape)
        x = accept(rng, x, y, -np.logaddexp(0, target.energy(y) - target.energy(x)))
    return x


@sampler("mcmc", reversible=True)
def slice_sampler(target, x, *, steps, seed, step_size):
    """Along a random line, from a bracket that shrinks towards the start."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        line = 4 * step_size * rng.standard_normal(x.shape)
        level = target.energy(x) + rng.exponential(size=len(x))
        left, high = np.arange(len(x)), rng.random(len(x))
        low = high - 1
        for _ in range(100):
            t = rng.uniform(low, high)
            y = x[left] + t[:, None] * line[left]
            inside = target.energy(y) <= level[left]
            x[left[inside]] = y[inside]
            low, high = np.where(t < 0, t, low)[~inside], np.where(t < 0, high, t)[~inside]
            left = left[~inside]
            if not left.size:
                break
    return x


@sampler("mcmc", max_dim=16)
def coordinate_sweep(target, x, *, steps, seed, step_size):
    """Always in the same order, which breaks detailed balance but not invariance."""
    rng = np.random.default_rng(seed)
    for axis in [*np.eye(target.dim)] * steps:
        x = metropolis(target, x, rng, step_size * rng.standard_normal((len(x), 1)) * axis)
    return x


@sampler("mcmc")
def guided_walk(target, x, *, steps, seed, step_size):
    """Mostly keeps its heading until a rejection reverses it, and so is not reversible."""
    rng = np.random.default_rng(seed)
    heading = rng.choice([-1.0, 1.0], x.shape)
    for _ in range(steps):
        y = metropolis(target, x, rng, step_size * heading * np.abs(rng.standard_normal(x.shape)))
        heading = np.where(y == x, -heading, heading)
        heading[rng.random(x.shape) < 0.2] *= -1
        x = y
    return x


@sampler("mcmc", reversible=True)
def lazy_mala(target, x, *, steps, seed, step_size):
    """Rests at three steps in four, and reads its step as the proposal's standard deviation."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        awake = rng.random(len(x)) < 0.25
        x[awake] = mala(target, x[awake], steps=1, seed=rng, step_size=step_size**2 / 2)
    return x


@sampler("mcmc")
def scale_free_walk(target, x, *, steps, seed):
    """Has no step size: each jump draws its own, over three decades."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        size = 10 ** rng.uniform(-1.5, 1.5, (len(x), 1)) / target.dim**0.5
        x = metropolis(target, x, rng, size * rng.standard_normal(x.shape))
    return x


@sampler("mcmc", scheme="rwm")
def strict_walk(target, x, *, steps, seed, step_size):
    """Refuses a target that gives NaN."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = x + step_size * rng.standard_normal(x.shape)
        if np.isnan(energy := target.energy(y)).any():
            raise ValueError("the energy is NaN")
        x = accept(rng, x, y, target.energy(x) - energy)
    return x


@sampler("mcmc", scheme="rwm", reversible=True, batched=False)
def global_seed_walk(target, x, *, steps, seed, step_size):
    np.random.seed(seed)
    energy = target.energy(x)
    for _ in range(steps):
        y = x + step_size * np.random.randn(len(x))
        if np.log(np.random.rand()) < energy - (proposed := target.energy(y)):
            x, energy = y, proposed
    return x


@sampler("mcmc", scheme="rwm", reversible=True, dtype="float32")
def single_precision_walk(target, x, *, steps, seed, step_size):
    rng, x = np.random.default_rng(seed), np.float32(x)
    for _ in range(steps):
        x = metropolis(target, x, rng, step_size * rng.standard_normal(x.shape, np.float32))
    return x


@sampler("mcmc")
def fixed_length_hmc(target, x, *, steps, seed, step_size):
    """Ten leapfrog steps, which resonate with a Gaussian at some step sizes."""
    return hmc(target, x, steps=steps, seed=seed, step_size=step_size, leapfrog_steps=10)


@sampler("mcmc", scheme="hmc", reversible=True, mass="dense")
def dense_hmc(target, x, *, steps, seed, step_size, leapfrog_steps, mass):
    rng = np.random.default_rng(seed)
    root = np.linalg.cholesky(mass) if mass.ndim == 2 else np.sqrt(mass)
    for _ in range(steps):
        z = rng.standard_normal(x.shape)
        p = z @ root.T if mass.ndim == 2 else z * root
        y, p = dense_leapfrog(target, x, p, steps=leapfrog_steps, step_size=step_size, mass=mass)
        end = p @ np.linalg.inv(root).T if mass.ndim == 2 else p / root
        fall = target.energy(x) - target.energy(y) + half_square(z) - half_square(end)
        x = accept(rng, x, y, fall)
    return x


@sampler("mcmc", warmup=50)
def generalised_hmc(target, x, *, steps, seed, step_size):
    """Horowitz's partial refreshment, from rest; a rejection reverses the momentum."""
    rng, p = np.random.default_rng(seed), np.zeros_like(x)
    for _ in range(steps):
        p = 0.5 * p + 0.75**0.5 * rng.standard_normal(x.shape)
        y, r = leapfrog(target, x, p, steps=1, step_size=step_size)
        fall = target.energy(x) - target.energy(y) + half_square(p) - half_square(r)
        x, p = np.hsplit(accept(rng, np.hstack([x, -p]), np.hstack([y, r]), fall), 2)
    return x


@sampler("mcmc")
def hmc_of_one_random_length(target, x, *, steps, seed, step_size):
    """All chains share each trajectory's length, as vectorised code has them do."""
    rng = np.random.default_rng(seed)
    for length in rng.integers(1, 6, steps):
        x = hmc(target, x, steps=1, seed=rng, step_size=step_size, leapfrog_steps=length)
    return x


@sampler("mcmc")
def lazy_hmc(target, x, *, steps, seed, step_size, leapfrog_steps):
    """Tries a move one time in twenty."""
    rng, given = np.random.default_rng(seed), {"step_size": step_size}
    for _ in range(steps):
        awake = rng.random(len(x)) < 0.05
        x[awake] = hmc(target, x[awake], steps=1, seed=rng, leapfrog_steps=leapfrog_steps, **given)
    return x
