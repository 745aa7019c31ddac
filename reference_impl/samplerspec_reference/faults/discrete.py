"""Faults in sweeps over integer states."""

from collections.abc import Callable

import numpy as np

from samplerspec_reference.faults.twin import Change, Twin, fixed, same
from samplerspec_reference.types import Array, Lattice

Propose = Callable[[np.random.Generator, Array, int], Array]


def neighbour(rng: np.random.Generator, level: Array, levels: int) -> Array:
    """One level up or down. Beyond the range the energy is infinite, which rejects the move."""
    return np.asarray(level + 2 * rng.integers(2, size=len(level)) - 1)


def reflected(rng: np.random.Generator, level: Array, levels: int) -> Array:
    """Turns back at the ends, which doubles the chance of leaving them."""
    top = levels - 1
    return np.asarray(top - abs(top - abs(neighbour(rng, level, levels))))


def sweep(
    target: Lattice,
    x: Array,
    *,
    steps: int,
    seed: int,
    propose: Propose = neighbour,
    accepts: Callable[[Array, Array, Array], Array] = lambda u, old, new: np.log(u) < old - new,
    sites: slice = slice(None),
    uniforms: Change = same,
    simultaneous: bool = False,
    refreshes: bool = True,
    returns: Change = same,
) -> Array:
    """Metropolis at each site in turn, which keeps the energy of the present state."""
    rng, energy = np.random.default_rng(seed), target.energy(x)
    for _ in range(steps):
        first, u = x.copy(), uniforms(rng.random(x.shape))
        for site in range(x.shape[1])[sites]:
            if simultaneous:
                energy = target.energy(first)
            y = (first if simultaneous else x).copy()
            y[:, site] = propose(rng, x[:, site], target.levels)
            proposed = target.energy(y)
            moves = accepts(u[:, site], energy, proposed)
            x[:, site] = np.where(moves, y[:, site], x[:, site])
            if refreshes:
                energy = np.where(moves, proposed, energy)
    return np.asarray(returns(x))


def in_pairs(target: Lattice, x: Array, *, steps: int, seed: int) -> Array:
    """Moves two sites at once, which on bits conserves the parity of their sum."""
    rng, rows = np.random.default_rng(seed), np.arange(len(x))
    for _ in range(steps):
        y = x.copy()
        for sites in rng.integers(x.shape[1], size=(2, len(x))):
            y[rows, sites] = neighbour(rng, y[rows, sites], target.levels) % target.levels
        moves = np.log(rng.random(len(x))) < target.energy(x) - target.energy(y)
        x = np.where(moves[:, None], y, x)
    return x


twin = Twin("discrete", "site_sweep", sweep)

FAULTS = [
    twin.fault("returns_spins", "out-of-range", returns=lambda x: 2 * x - 1),
    twin.fault("one_uniform_for_all_chains", "shared-noise", uniforms=lambda u: 0 * u + u[0]),
    twin.fault("seed_ignored", "seed-ignored", "shared-noise", seed=fixed(42)),
    twin.fault(
        "hot", "wrong-temperature", accepts=lambda u, old, new: np.log(u) < (old - new) / 1.1
    ),
    twin.fault("updates_all_at_once", "simultaneous-update", simultaneous=True),
    twin.fault("reflects_at_the_ends", "uneven-proposal", propose=reflected),
    twin.fault("stale_energy", "steps-interfere", "sites-interfere", refreshes=False),
    twin.fault("skips_last_site", "unreachable-states", sites=slice(-1)),
    twin.fault(
        "top_level_never_proposed",
        *("unreachable-states", "uneven-proposal"),
        propose=lambda rng, level, levels: rng.integers(max(levels - 1, 2), size=len(level)),
    ),
    twin.replaced("keeps_parity", in_pairs, "unreachable-states"),
    twin.fault(
        "density_underflows",
        "energy-exponentiated",
        accepts=lambda u, old, new: u * np.exp(-old) < np.exp(-new),
    ),
    twin.fault(
        "rejects_ties",
        "never-moves",
        accepts=lambda u, old, new: (np.log(u) < old - new) & (old != new),
    ),
    twin.fault("one_uniform_for_all_sites", "sites-interfere", uniforms=lambda u: 0 * u + u[:, :1]),
]
