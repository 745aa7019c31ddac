"""HMC whose momenta are drawn at another temperature than its acceptance test assumes."""

import numpy as np

from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.metropolis import accept, half_square
from samplerspec_reference.types import Array, Target


def hmc(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    leapfrog_steps: int,
    momentum_variance: float,
) -> Array:
    """Draw p from N(0, momentum_variance), but move and accept with H = U + p²/2."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        p = np.sqrt(momentum_variance) * rng.standard_normal(x.shape)
        y, r = leapfrog(target, x, p, steps=leapfrog_steps, step_size=step_size)
        x = accept(rng, x, y, target.energy(x) + half_square(p) - target.energy(y) - half_square(r))
    return x
