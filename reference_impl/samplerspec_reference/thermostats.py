"""Thermostats for small systems, whose states are (systems, particles, 3)."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.types import Array, Target


@sampler("thermostat")
def andersen(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    mass: Array,
    kT: float,
    rate: float,
) -> tuple[Array, Array]:
    """Leapfrog, with each particle's momentum drawn afresh from N(0, m kT) at the given rate."""
    rng, mass = np.random.default_rng(seed), mass[:, None]
    for _ in range(steps):
        q, p = leapfrog(target, q, p, steps=1, step_size=step_size, mass=mass)
        collides = rng.exponential(1 / rate, (*p.shape[:-1], 1)) < step_size
        p = np.where(collides, np.sqrt(mass * kT) * rng.standard_normal(p.shape), p)
    return q, p
