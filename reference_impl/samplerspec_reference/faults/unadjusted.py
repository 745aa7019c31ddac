"""Faults in preconditioned Langevin dynamics."""

from itertools import islice

import numpy as np

from samplerspec.examples import stiff
from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.twin import Change, Twin, fixed, same
from samplerspec_reference.types import Array, Target


def riemannian(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    correction: float = 1.0,
    kT: float = 1.0,
    force: Change = same,
    noise: streams.Noise = streams.fresh,
    moving: slice = slice(None),
) -> Array:
    """x′ = x + h (M′ − M ∇U) + √(2hM) z, with the mobility M = 1 + x/(2√(1 + x²))."""
    for z in islice(noise(seed, x.shape), steps):
        root = np.sqrt(1 + x * x)
        mobility, slope = 1 + x / (2 * root), 0.5 / (root * root * root)
        drift = correction * kT * slope - mobility * force(target.grad(x))
        x[:, moving] += (step_size * drift + np.sqrt(2 * kT * step_size * mobility) * z)[:, moving]
    return x


def miscounted(slope: Array) -> Array:
    """As when MCLMC divides the force by d, and not by d − 1."""
    return np.asarray(slope * (1 - 1 / slope.shape[1]))


def plain(
    target: Target, x: Array, *, steps: int, seed: int, step_size: float, force: Change = same
) -> Array:
    """Langevin dynamics whose step is a length: x′ = x − ε² ∇U/2 + ε z."""
    for z in islice(streams.fresh(seed, x.shape), steps):
        x = x - step_size**2 / 2 * force(target.grad(x)) + step_size * z
    return x


twin = Twin("unadjusted", "riemannian", riemannian, order=1)
by_length = Twin("unadjusted", "by_length", plain)
on_stiff = Twin("unadjusted", "stiff_by_length", plain, targets=[stiff], max_dim=4)

FAULTS = [
    twin.fault("same_noise_each_chain", "shared-noise", noise=streams.same_each_chain),
    twin.fault("divergence_dropped", "missing-divergence", correction=0.0),
    twin.fault("hot", "wrong-temperature", kT=1.25),
    twin.fault("no_noise", "no-noise", kT=0.0),
    twin.fault("step_ignored", "step-ignored", step_size=fixed(0.15)),
    twin.fault("last_coordinate_frozen", "frozen-direction", moving=slice(-1)),
    twin.boast("as_third_order", "declared-order", order=3),
    by_length.fault("climbs", "force-sign", force=np.negative),
    by_length.fault("miscounts_dimensions", "dimension-count", force=miscounted),
    on_stiff.fault("force_clipped", "gradient-clipped", force=lambda slope: slope.clip(-800, 800)),
]
