"""Two Bayesian models, with a Gibbs kernel for one and an exact fit for the other."""

import numpy as np

from samplerspec import Model, sampler
from samplerspec_reference.types import Array

Named = dict[str, Array]

ERRORS = np.array([15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0])
MU_VARIANCE, SHAPE, SCALE = 25.0, 2.0, 50.0


def schools(errors: Array) -> Model:
    """μ ~ N(0, 25), τ² ~ InvGamma(2, 50), each effect ~ N(μ, τ²), and y ~ N(effect, error²)."""

    def prior(rng: np.random.Generator, n: int) -> Named:
        mu, tau = rng.normal(0, MU_VARIANCE**0.5, n), np.sqrt(SCALE / rng.gamma(SHAPE, size=n))
        effect = rng.normal(mu[:, None], tau[:, None], (n, len(errors)))
        return {"mu": mu, "tau": tau, "effect": effect}

    return Model(prior, lambda rng, theta: rng.normal(theta["effect"], errors), name="schools")


EIGHT_SCHOOLS = schools(ERRORS)


@sampler("posterior-kernel", model=EIGHT_SCHOOLS)
def gibbs(theta: Named, y: Array, *, steps: int, seed: int) -> Named:
    """Draw each in turn from its conditional:

    effect ~ N((y/error² + μ/τ²)/P, 1/P), with P = 1/error² + 1/τ²
    μ      ~ N((Σ effect/τ²)/Q, 1/Q),     with Q = 1/25 + 8/τ²
    τ²     ~ InvGamma(2 + 8/2, 50 + Σ(effect − μ)²/2)
    """
    rng = np.random.default_rng(seed)
    mu, tau, effect = theta["mu"], theta["tau"], theta["effect"]
    for _ in range(steps):
        p = ERRORS**-2 + tau[:, None] ** -2
        effect = rng.normal((y / ERRORS**2 + (mu / tau**2)[:, None]) / p, p**-0.5)
        q = 1 / MU_VARIANCE + len(ERRORS) / tau**2
        mu = rng.normal(effect.sum(axis=1) / tau**2 / q, q**-0.5)
        scale = SCALE + np.sum((effect - mu[:, None]) ** 2, axis=1) / 2
        tau = np.sqrt(scale / rng.gamma(SHAPE + len(ERRORS) / 2, size=len(y)))
    return {"mu": mu, "tau": tau, "effect": effect}


DESIGN = np.column_stack([np.ones(6), np.linspace(0.0, 2.0, 6)])

LINE = Model(
    lambda rng, n: {"beta": rng.standard_normal((n, 2))},
    lambda rng, theta: rng.normal(theta["beta"] @ DESIGN.T),
    name="line",
)
"""β ~ N(0, I), and y ~ N(Xβ, I)."""


@sampler("posterior-fit", model=LINE)
def conjugate_fit(y: Array, *, draws: int, seed: int) -> Named:
    """β ~ N(C Xᵀy, C), with C = (I + XᵀX)⁻¹."""
    covariance = np.linalg.inv(np.eye(2) + DESIGN.T @ DESIGN)
    noise = np.random.default_rng(seed).multivariate_normal([0, 0], covariance, (len(y), draws))
    return {"beta": (y @ DESIGN @ covariance)[:, None] + noise}
