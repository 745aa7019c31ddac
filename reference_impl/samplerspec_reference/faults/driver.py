"""Faults in a library's top-level call, which finds its own starts and warms up."""

from collections.abc import Callable

import numpy as np

from samplerspec.examples import stiff
from samplerspec_reference.faults.coordinates import standardised
from samplerspec_reference.faults.twin import Change, Twin, eight_bits, fixed, same, times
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


def in_one_coordinate(change: Change) -> Change:
    def report(u: Array) -> Array:
        return np.concatenate([u[..., :-1], change(u[..., -1:])], axis=-1)

    return report


def last_draw_throughout(u: Array) -> Array:
    """What is kept when the state is appended to a list, and then updated in place."""
    return u[:, -1:].repeat(u.shape[1], axis=1)


def without_tails(u: Array) -> Array:
    return np.asarray(u.clip(*np.quantile(u, [0.005, 0.995], axis=(0, 1))))


def each_coordinate_shuffled(target: Target, *, chains: int, draws: int, seed: int) -> Array:
    """Every marginal is right, and the dependence between them is lost."""
    x = drive(target, chains=chains, draws=draws, seed=seed)
    return np.random.default_rng(seed).permuted(x, axis=1)


def through_a_text_file(target: Target, *, chains: int, draws: int, seed: int) -> Array:
    """Draws are written with two decimals, which only a narrow target notices."""
    return drive(target, chains=chains, draws=draws, seed=seed).round(2)


twin = Twin("driver", "drive", drive)
on_stiff = Twin("driver", "drive_on_stiff", drive, targets=[stiff], max_dim=4)

FAULTS = [
    twin.fault("unadjusted", "wrong-temperature", "accept-rule", move=unadjusted),
    twin.fault("hot", "wrong-temperature", report=lambda u: 1.15**0.5 * u),
    twin.fault("off_centre", "noise-has-mean", report=lambda u: u + 0.25),
    twin.fault("clips", "clips-output", "wrong-temperature", report=lambda u: u.clip(-2, 2)),
    twin.fault("stays_at_start", "never-moves", move=lambda target, u, rng: u, start=3**0.5),
    twin.fault("repeats_one_point", "never-moves", report=last_draw_throughout),
    twin.fault(
        "one_coordinate_stuck", "frozen-direction", report=in_one_coordinate(last_draw_throughout)
    ),
    twin.fault("one_variance_low", report=in_one_coordinate(times(0.9**0.5))),
    twin.fault("one_mean_off", report=in_one_coordinate(lambda u: u + 0.15)),
    twin.fault("without_tails", "clips-output", report=without_tails),
    twin.fault("one_without_tails", "clips-output", report=in_one_coordinate(without_tails)),
    twin.replaced("coordinates_shuffled", each_coordinate_shuffled),
    on_stiff.replaced("rounds", through_a_text_file),
    twin.fault("seed_of_eight_bits", "shared-noise", seed=eight_bits),
    # PyMC3
    twin.fault("identical_chains", "shared-noise", report=lambda u: u[:1].repeat(len(u), axis=0)),
    twin.fault("seed_ignored", "seed-ignored", "shared-noise", seed=fixed(42)),
]
