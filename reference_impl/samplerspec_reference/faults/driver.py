"""Faults in a library's top-level call, which finds its own starts and warms up."""

from collections.abc import Callable

import numpy as np

from samplerspec_reference.faults.coordinates import standardised
from samplerspec_reference.faults.twin import Change, Twin, fixed, same
from samplerspec_reference.metropolis import hmc
from samplerspec_reference.types import Array, Target

Move = Callable[[Target, Array, np.random.Generator], Array]


def jittered_hmc(target: Target, u: Array, rng: np.random.Generator) -> Array:
    h = rng.uniform(0.3, 0.7, (len(u), 1))
    return np.asarray(hmc(target, u, steps=1, seed=rng, step_size=h, leapfrog_steps=4))


def unadjusted(target: Target, u: Array, rng: np.random.Generator) -> Array:
    return u - 0.5 * target.grad(u) + rng.standard_normal(u.shape)


def drive(
    target: Target,
    *,
    chains: int,
    draws: int,
    seed: int,
    move: Move = jittered_hmc,
    warmup: int = 100,
    start: float = 2.0,
    report: Change = same,
) -> Array:
    """Runs `move` in standardised coordinates, from within `start` of the mode."""
    rng, standard = np.random.default_rng(seed), standardised(target)
    path = [rng.uniform(-start, start, (chains, len(standard.axes)))]
    for _ in range(warmup + draws):
        path.append(move(standard, path[-1].copy(), rng))
    return standard.place(report(np.stack(path[-draws:], axis=1)))


twin = Twin("driver", "drive", drive)

FAULTS = [
    twin.fault("unadjusted", "wrong-temperature", "accept-rule", move=unadjusted),
    twin.fault("hot", "wrong-temperature", report=lambda u: 1.15**0.5 * u),
    twin.fault("off_centre", "noise-has-mean", report=lambda u: u + 0.25),
    twin.fault("clips", "clips-output", "wrong-temperature", report=lambda u: u.clip(-2, 2)),
    twin.fault("stays_at_start", "never-moves", move=lambda target, u, rng: u, start=3**0.5),
    # PyMC3
    twin.fault("identical_chains", "shared-noise", report=lambda u: u[:1].repeat(len(u), axis=0)),
    twin.fault("seed_ignored", "seed-ignored", "shared-noise", seed=fixed(42)),
]
