"""Faults in samplers of a Bayesian model."""

import numpy as np

from samplerspec_reference.faults.twin import Twin, fixed
from samplerspec_reference.posterior import (
    DESIGN,
    EIGHT_SCHOOLS,
    ERRORS,
    LINE,
    MU_VARIANCE,
    SCALE,
    SHAPE,
    Named,
)
from samplerspec_reference.types import Array


def sweep(
    theta: Named,
    y: Array,
    *,
    steps: int,
    seed: int,
    errors: Array = ERRORS,
    uncounted: int = 0,
    updated: slice = slice(None),
    mu_width: float = 1.0,
    last_unread: bool = False,
) -> Named:
    rng = np.random.default_rng(seed)
    mu, tau, effect = theta["mu"], theta["tau"], theta["effect"].copy()
    weights = errors**-2
    if last_unread:
        weights[-1] = 0
    for _ in range(steps):
        p = weights + tau[:, None] ** -2
        fresh = rng.normal((y * weights + (mu / tau**2)[:, None]) / p, p**-0.5)
        effect[:, updated] = fresh[:, updated]
        q = 1 / MU_VARIANCE + len(errors) / tau**2
        mu = rng.normal(effect.sum(axis=1) / tau**2 / q, mu_width * q**-0.5)
        scale = SCALE + np.sum((effect - mu[:, None]) ** 2, axis=1) / 2
        tau = np.sqrt(scale / rng.gamma(SHAPE + (len(errors) - uncounted) / 2, size=len(y)))
    return {"mu": mu, "tau": tau, "effect": effect}


def regress(
    y: Array,
    *,
    draws: int,
    seed: int,
    prior_mean: float = 0.0,
    width: float = 1.0,
    read: slice = slice(None),
    factorised: bool = False,
    shared: bool = False,
) -> Named:
    design, y = DESIGN[read], y[:, read]
    covariance = np.linalg.inv(np.eye(2) + design.T @ design)
    spread = width**2 * (np.diag(np.diag(covariance)) if factorised else covariance)
    size = (1 if shared else len(y), draws)
    noise = np.random.default_rng(seed).multivariate_normal([0, 0], spread, size)
    return {"beta": ((y @ design + prior_mean) @ covariance)[:, None] + noise}


kernel = Twin("posterior-kernel", "schools", sweep, model=EIGHT_SCHOOLS)
fit = Twin("posterior-fit", "regress", regress, model=LINE)

FAULTS = [
    kernel.fault("shape_one_short", "posterior-shifted", uncounted=1),
    kernel.fault("last_school_skipped", "parameter-frozen", updated=slice(-1)),
    kernel.fault("mean_too_sure", "posterior-too-narrow", mu_width=0.8),
    kernel.fault("last_result_unread", "data-ignored", last_unread=True),
    kernel.fault("seed_ignored", "seed-ignored", seed=fixed(42)),
    fit.fault("another_prior", "posterior-shifted", prior_mean=0.5),
    fit.fault("too_narrow", "posterior-too-narrow", width=0.85),
    fit.fault("too_wide", "posterior-too-wide", width=1.2),
    fit.fault("factorised", "posterior-dependence", factorised=True),
    fit.fault("returns_prior", "data-ignored", read=slice(0)),
    fit.fault("first_point_unread", "data-ignored", read=slice(1, None)),
    fit.fault("shared_noise", "shared-noise", shared=True),
    fit.fault("seed_ignored", "seed-ignored", seed=fixed(42)),
]
