"""Faults in random-walk and Langevin proposals, and in the test that accepts them."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from samplerspec.examples import stiff
from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.twin import SLIGHT, Leak, Twin, eight_bits, fixed, times
from samplerspec_reference.metropolis import accept, half_square
from samplerspec_reference.types import Array, Target

WRONG_RULE = ("accept-rule", "wrong-temperature")


def walk(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    noise: streams.Noise = streams.fresh,
    accepts: Callable[[Array, Array], Array] = lambda log_u, fall: log_u < fall,
    leak: Leak | None = None,
) -> Array:
    """Random-walk Metropolis, which decides from a uniform's logarithm and the fall in energy."""
    rng, leak = np.random.default_rng([seed, 1]), leak or Leak()
    energy = leak.recall(target.energy(x))
    for z in islice(noise(seed, x.shape), steps):
        y = x + step_size * z
        proposed = target.energy(y)
        moves = accepts(np.log(rng.random(len(x))), energy - proposed)
        x, energy = np.where(moves[:, None], y, x), np.where(moves, proposed, energy)
    leak.keep(energy)
    return x


def by_densities(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Compares exp(−U) itself, which is 0 once the energy passes 745."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = x + step_size * rng.standard_normal(x.shape)
        moves = rng.random(len(x)) * np.exp(-target.energy(x)) < np.exp(-target.energy(y))
        x = np.where(moves[:, None], y, x)
    return x


def hot_when_wide(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Takes another path through its code above 100 dimensions, where it runs 10% hot."""
    kT = 1.1 if x.shape[1] > 100 else 1.0
    given: dict[str, Any] = {"steps": steps, "seed": seed, "step_size": step_size}
    return walk(target, x, accepts=lambda log_u, fall: log_u < fall / kT, **given)


def greedy_when_late(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """An annealing schedule, which nobody turned off, sets in after 2,000 steps."""
    early = min(steps, 2000)
    x = walk(target, x, steps=early, seed=seed, step_size=step_size)
    given: dict[str, Any] = {"steps": steps - early, "seed": seed + 2**31, "step_size": step_size}
    return walk(target, x, accepts=lambda log_u, fall: fall > 0, **given)


def blind(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """Samples the standard normal of its own example, whatever the target."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        y = x + step_size * rng.standard_normal(x.shape)
        x = accept(rng, x, y, half_square(x) - half_square(y))
    return x


def mirror(target: Target, x: Array, *, steps: int, seed: int) -> Array:
    """Proposes x → −x and nothing else, which keeps every target."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        x = accept(rng, x, -x, target.energy(x) - target.energy(-x))
    return x


def sweep(
    target: Target, x: Array, *, steps: int, seed: int, step_size: float, stale: bool = False
) -> Array:
    """One coordinate after another. A `stale` baseline is the energy before the whole sweep."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        first = target.energy(x)
        for axis in np.eye(x.shape[1]):
            y = x + step_size * rng.standard_normal((len(x), 1)) * axis
            x = accept(rng, x, y, (first if stale else target.energy(x)) - target.energy(y))
    return x


def langevin(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    variance: float = 1.0,
    assumed_pull: float = 1.0,
    strongest: float = np.inf,
    log_ratio: Callable[[Array, Array], Array] = lambda fall, hastings: fall + hastings,
) -> Array:
    """MALA. `variance` scales the noise drawn, and `assumed_pull` the drift in the densities.

    A force beyond the `strongest` is clipped in the proposal, but not in the densities.
    """
    rng, h = np.random.default_rng(seed), step_size
    for _ in range(steps):
        drift = -h * target.grad(x)
        y = (
            x
            + drift.clip(-h * strongest, h * strongest)
            + np.sqrt(2 * h * variance) * rng.standard_normal(x.shape)
        )
        there, back = y - x - assumed_pull * drift, x - y + assumed_pull * h * target.grad(y)
        hastings = (half_square(there) - half_square(back)) / (2 * h)
        x = accept(rng, x, y, log_ratio(target.energy(x) - target.energy(y), hastings))
    return x


rwm = Twin("mcmc", "walk", walk)
declared_rwm = Twin("mcmc", "declared_walk", walk, scheme="rwm")
by_coordinate = Twin("mcmc", "sweep", sweep, max_dim=16)
mala = Twin("mcmc", "langevin", langevin)
stiff_mala = Twin("mcmc", "stiff_langevin", langevin, targets=[stiff], max_dim=16)
declared_mala = Twin("mcmc", "declared_langevin", langevin, scheme="mala")

FAULTS = [
    rwm.fault("hot", *WRONG_RULE, accepts=lambda log_u, fall: log_u < fall / 1.02),
    rwm.fault("cold", *WRONG_RULE, accepts=lambda log_u, fall: log_u < fall / 0.98),
    rwm.fault("off_centre", "noise-has-mean", "accept-rule", noise=streams.shifted(0.02)),
    rwm.fault("returns_input", "never-moves", steps=fixed(0)),
    rwm.replaced("only_mirrors", mirror, "never-moves", "frozen-direction"),
    rwm.fault("one_coordinate_frozen", "frozen-direction", noise=streams.last_left_out),
    # emcee 2
    rwm.fault(
        "rejects_ties",
        *("never-moves", "accept-rule"),
        accepts=lambda log_u, fall: (log_u < fall) & (fall != 0),
    ),
    # Mici, where min(0, nan) is 0
    rwm.fault(
        "accepts_nan",
        *("accepts-non-finite", "accept-rule"),
        accepts=lambda log_u, fall: log_u < np.fmin(0, fall),
    ),
    rwm.fault(
        "accepts_infinity",
        *("accepts-non-finite", "accept-rule"),
        accepts=lambda log_u, fall: (log_u < fall) | np.isinf(fall),
    ),
    # The next two touch only the rare moves that lead far uphill, and so the tails.
    rwm.fault("thin_tails", *WRONG_RULE, accepts=lambda log_u, fall: np.fmax(log_u, -4) < fall),
    rwm.fault(
        "fat_tails",
        *WRONG_RULE,
        accepts=lambda log_u, fall: np.isfinite(fall) & (log_u < np.fmax(fall, -7)),
    ),
    rwm.fault("one_uniform_for_all", "shared-noise", accepts=lambda log_u, fall: log_u[0] < fall),
    rwm.fault("same_noise_each_step", "shared-noise", noise=streams.same_each_step),
    rwm.fault("same_noise_each_chain", "shared-noise", noise=streams.same_each_chain),
    rwm.fault(
        "same_noise_each_block", "shared-noise", "frozen-direction", noise=streams.same_each_block
    ),
    rwm.fault("noise_restarts", "shared-noise", noise=streams.restarted(every=50)),
    rwm.fault("seeds_overlap", "shared-noise", noise=streams.seed_plus_step),
    rwm.fault("seed_ignored", "seed-ignored", "shared-noise", seed=fixed(42)),
    rwm.fault("seed_of_eight_bits", "shared-noise", seed=eight_bits),
    rwm.fault("hundred_coordinates_only", "frozen-direction", noise=streams.first_hundred_only),
    rwm.replaced("hot_above_100_dimensions", hot_when_wide, *WRONG_RULE),
    rwm.replaced("density_underflows", by_densities, "energy-exponentiated", "accept-rule"),
    rwm.replaced("anneals_late", greedy_when_late, "late-change", "accept-rule"),
    rwm.replaced("never_calls_its_target", blind, "target-ignored"),
    rwm.fault("keeps_last_energy", "state-leaks", leak=Leak()),
    declared_rwm.fault(
        "variance_as_sd", "variance-as-sd", "declared-scheme", step_size=lambda h: h**2
    ),
    declared_rwm.fault(
        "slightly_hot", *WRONG_RULE, accepts=lambda log_u, fall: log_u < fall / SLIGHT
    ),
    declared_rwm.fault("slightly_off_centre", "noise-has-mean", noise=streams.shifted(SLIGHT - 1)),
    # PyMC's element-wise Metropolis
    by_coordinate.fault("stale_baseline", *WRONG_RULE, stale=True),
    by_coordinate.boast("as_reversible", "not-reversible", reversible=True),
    # BlackJAX's MALA
    mala.fault("ratio_inverted", *WRONG_RULE, log_ratio=lambda fall, back: -(fall + back)),
    # AdvancedMH.jl's MALA
    mala.fault("densities_flip_gradient", *WRONG_RULE, assumed_pull=-1.0),
    mala.fault("hastings_dropped", *WRONG_RULE, log_ratio=lambda fall, back: fall),
    mala.fault("hastings_short", *WRONG_RULE, log_ratio=lambda fall, back: fall + 0.98 * back),
    mala.fault("tempered", *WRONG_RULE, log_ratio=lambda fall, back: 0.98 * (fall + back)),
    mala.fault("energy_tempered", *WRONG_RULE, log_ratio=lambda fall, back: 0.98 * fall + back),
    mala.fault("wide_noise", *WRONG_RULE, "noise-off-by-factor", variance=1.02),
    stiff_mala.fault("force_clipped", "gradient-clipped", "accept-rule", strongest=300.0),
    declared_mala.fault(
        "step_halved", "step-off-by-factor", "declared-scheme", step_size=times(0.5)
    ),
    declared_mala.fault(
        "hastings_slightly_short", "accept-rule", log_ratio=lambda fall, back: fall + back / SLIGHT
    ),
    declared_mala.fault("slightly_wide_noise", "noise-off-by-factor", variance=SLIGHT),
]
