"""Methods that see only a minibatch's gradient, ĝ = ∇U + error·z with a fresh normal z."""

import numpy as np

from samplerspec_reference.types import Array, Target


def minibatch_grad(rng: np.random.Generator, target: Target, x: Array, error: float) -> Array:
    return target.grad(x) + error * rng.standard_normal(x.shape)


def sgd(
    target: Target, x: Array, *, steps: int, seed: int, step_size: float, error: float
) -> Array:
    """x′ = x − η ĝ."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        x = x - step_size * minibatch_grad(rng, target, x, error)
    return x


def sgld(target: Target, x: Array, *, steps: int, seed: int, epsilon: float, error: float) -> Array:
    """x′ = x − (ε/2) ĝ + √ε z."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        x = x - epsilon / 2 * minibatch_grad(rng, target, x, error)
        x = x + np.sqrt(epsilon) * rng.standard_normal(x.shape)
    return x


def sghmc(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    friction: float,
    error: float,
) -> tuple[Array, Array]:
    """p′ = p − h (ĝ + ζ p) + s z, then q′ = q + h p′.

    s² tops the minibatch's own (h·error)² up to 2ζh. Without friction nothing can balance it.
    """
    rng = np.random.default_rng(seed)
    noise = np.sqrt(max(2 * friction * step_size - (step_size * error) ** 2, 0))
    for _ in range(steps):
        force = -minibatch_grad(rng, target, q, error) - friction * p
        p = p + step_size * force + noise * rng.standard_normal(p.shape)
        q = q + step_size * p
    return q, p
