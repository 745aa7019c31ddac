"""Faults that do no harm on an easy target: in warm-up, in adaptation and in tempering."""

from typing import Any

import numpy as np

from samplerspec_reference.faults.twin import Twin
from samplerspec_reference.types import Array

_BETAS = np.array([1.0, 0.25, 0.06])[:, None]
_WARMUP = 200
_ACCEPTED = 0.44  # the best share for a walk along one axis


def tempering(
    target: Any,
    *,
    chains: int,
    draws: int,
    seed: int,
    adapts: bool = True,
    swaps: bool = True,
    discards: bool = True,
) -> Array:
    """Walks along each axis in turn at three temperatures, of which neighbours may swap."""
    rng, shape = np.random.default_rng(seed), (len(_BETAS), chains)
    x, steps = rng.standard_normal((*shape, target.dim)), np.full((target.dim, *shape), 1.5)
    energy, path = target.energy(x), []
    for sweep in range(_WARMUP + draws):
        for axis, step in enumerate(steps):
            y = x.copy()
            y[..., axis] += step * rng.standard_normal(shape)
            proposed = target.energy(y)
            moves = _BETAS * (proposed - energy) < rng.exponential(size=shape)
            x, energy = np.where(moves[..., None], y, x), np.where(moves, proposed, energy)
            if adapts and sweep < _WARMUP:
                step *= np.exp((1 - sweep / _WARMUP) * (moves - _ACCEPTED))
        pair = slice(sweep % 2, sweep % 2 + 2)
        rise = np.diff(_BETAS[pair, 0]) * np.diff(energy[pair], axis=0)[0]
        swapped = swaps & (-rise < rng.exponential(size=chains))
        for part in (x, energy):
            part[pair, swapped] = part[pair, swapped][::-1]
        path.append(x[0].copy())
    return np.stack(path[-draws:] if discards else path[:draws], axis=1)


twin = Twin(
    "driver", "tempering", tempering, handles=("far", "ill-scaled", "multimodal"), max_dim=2
)

FAULTS = [
    twin.fault("returns_warm_up", "keeps-warm-up", discards=False),
    twin.fault("never_adapts", "chains-stuck", adapts=False),
    twin.fault("never_swaps", "chains-stuck", swaps=False),
]
