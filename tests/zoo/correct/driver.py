"""Top-level calls, which find their own starts and scales."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.metropolis import hmc, random_walk
from zoo.correct.mcmc import slice_sampler
from zoo.correct.underdamped import Transformed


def standardised(target):
    """The target in coordinates where its mode is at 0, with unit curvature."""
    from scipy.optimize import minimize

    mode = minimize(target.energy, np.zeros(target.dim), jac=target.grad).x
    nudge = 1e-5 * np.eye(target.dim)
    hessian = (target.grad(mode + nudge) - target.grad(mode - nudge)) / 2e-5
    return Transformed(target, mode, np.linalg.inv(np.linalg.cholesky(hessian)))


def drive(target, chains, draws, seed, warmup, move):
    rng, target = np.random.default_rng(seed), standardised(target)
    path = [rng.uniform(-2, 2, (chains, len(target.centre)))]
    for _ in range(warmup + draws):
        path.append(move(target, path[-1].copy(), rng))
    return target.place(np.stack(path[-draws:], axis=1))


@sampler("driver")
def hmc_driver(target, *, chains, draws, seed):
    """Successive draws are anticorrelated on a Gaussian."""

    def move(target, u, rng):
        h = rng.uniform(0.3, 0.7, (chains, 1))
        return hmc(target, u, steps=1, seed=rng, step_size=h, leapfrog_steps=4)

    return drive(target, chains, draws, seed, 100, move)


@sampler("driver", max_dim=8)
def random_walk_driver(target, *, chains, draws, seed):
    """Successive draws are strongly correlated, and often equal."""

    def move(whitened, u, rng):
        return random_walk(whitened, u, steps=1, seed=rng, step_size=2.4 / target.dim**0.5)

    return drive(target, chains, draws, seed, 300 * target.dim, move)


@sampler("driver", max_dim=8, dtype="float32")
def slice_driver(target, *, chains, draws, seed):
    def move(target, u, rng):
        return slice_sampler(target, u, steps=1, seed=rng, step_size=2.0)

    return np.float32(drive(target, chains, draws, seed, 100 * target.dim, move))
