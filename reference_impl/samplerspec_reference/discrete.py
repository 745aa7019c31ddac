"""A kernel on integer states."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.types import Array, Lattice


def energies_at(target: Lattice, x: Array, site: int) -> Array:
    """U with the site at each of its levels, of shape (levels, chains)."""
    options = np.repeat(x[None], target.levels, axis=0)
    options[:, :, site] = np.arange(target.levels)[:, None]
    return target.energy(options)


@sampler("discrete")
def heat_bath(target: Lattice, x: Array, *, steps: int, seed: int) -> Array:
    """Draw each site in turn from P(xᵢ = a) ∝ exp(−U), as the largest of Gumbel noise − U."""
    rng, x = np.random.default_rng(seed), x.copy()
    for _ in range(steps):
        for site in range(x.shape[1]):
            energies = energies_at(target, x, site)
            x[:, site] = np.argmax(rng.gumbel(size=energies.shape) - energies, axis=0)
    return x
