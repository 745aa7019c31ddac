"""Faults in Langevin dynamics with inertia."""

from collections.abc import Callable
from math import exp

from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.integrator import State
from samplerspec_reference.faults.twin import (
    SLIGHT,
    WRONG_HEAT,
    Change,
    Leak,
    Twin,
    fixed,
    inverted,
    same,
    times,
)
from samplerspec_reference.types import Array, Target


def splitting(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float,
    friction: float,
    mass: float,
    word: str = "BAOAB",
    pull: Change = lambda mass: 1.0,
    rate: Callable[[float, float], float] = lambda zeta, m: zeta / m,
    variance: Callable[[float, float, float], float] = lambda c, kT, m: (1 - c * c) * m * kT,
    noise: streams.Noise = streams.fresh,
    leak: Leak | None = None,
    force: Change = same,
) -> State:
    """Drifts (A), kicks (B), and thermal steps (O) that keep the share c of the momentum."""
    leak = leak or Leak()
    p, stream = leak.recall(p), noise(seed, p.shape)
    for letter in word * steps:
        h = step_size / word.count(letter)
        if letter == "A":
            q = q + h / mass * p
        elif letter == "B":
            p = p - h * pull(mass) * force(target.grad(q))
        else:
            kept = exp(-rate(friction, mass) * h)
            p = kept * p + variance(kept, kT, mass) ** 0.5 * next(stream)
    leak.keep(p)
    return q, p


def kicked(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float,
    friction: float,
    mass: float,
    variance: Callable[[float, float, float], float] = lambda h, kT, zeta: 2 * zeta * kT * h,
    bare_force: float = 0.0,
) -> State:
    """An Euler step of the momentum, and then of the position."""
    stream, spread = streams.fresh(seed, p.shape), variance(step_size, kT, friction) ** 0.5
    for _ in range(steps):
        force = -target.grad(q)
        p = p + step_size * (force - friction / mass * p) + spread * next(stream)
        q = q + step_size / mass * p + bare_force * force
    return q, p


split = Twin("underdamped", "splitting", splitting)
baoab = Twin("underdamped", "declared_baoab", splitting, scheme="BAOAB")
euler = Twin("underdamped", "kicked", kicked)

FAULTS = [
    split.fault("hot", *WRONG_HEAT, kT=times(1.02)),
    split.fault("cold", *WRONG_HEAT, kT=times(0.98)),
    split.fault("kT_ignored", "kT-ignored", "wrong-temperature", kT=fixed(1.0)),
    split.fault("kT_inverted", "kT-inverted", "wrong-temperature", kT=inverted),
    split.fault("friction_ignored", "friction-ignored", friction=fixed(1.0)),
    split.fault("friction_inverted", "friction-inverted", friction=inverted),
    split.fault("friction_as_rate", "mass-mishandled", rate=lambda zeta, m: zeta),
    split.fault("mass_ignored", "mass-ignored", "mass-mishandled", mass=fixed(1.0)),
    split.fault("mass_inverted", "mass-inverted", "mass-mishandled", mass=inverted),
    split.fault("step_ignored", "step-ignored", step_size=fixed(0.01)),
    split.fault("step_doubled", "step-off-by-factor", step_size=times(2.0)),
    split.fault("sign_dropped", "force-sign", "diverges", pull=fixed(-1.0)),
    # jax-md
    split.fault(
        "force_not_over_mass",
        *("mass-mishandled", "force-off-by-factor", "wrong-temperature"),
        pull=same,
    ),
    split.fault(
        "noise_without_mass",
        *("mass-mishandled", "wrong-temperature"),
        variance=lambda c, kT, m: (1 - c * c) * kT,
    ),
    split.fault("square_dropped", *WRONG_HEAT, variance=lambda c, kT, m: (1 - c) * m * kT),
    split.fault(
        "variance_as_sd",
        *("variance-as-sd", "noise-scales-with-step", "wrong-temperature"),
        variance=lambda c, kT, m: ((1 - c * c) * m * kT) ** 2,
    ),
    # SGMCMCJax's BAOAB
    split.fault("never_drifts", "never-moves", "frozen-direction", word="BBOBB"),
    split.fault("same_noise_each_step", "shared-noise", noise=streams.same_each_step),
    split.fault("same_noise_each_block", "shared-noise", noise=streams.same_each_block),
    split.fault("one_normal_a_chain", "shared-noise", noise=streams.same_each_coordinate),
    split.fault("seeds_overlap", "shared-noise", noise=streams.seed_plus_step),
    split.fault("noise_runs_out", "late-change", "no-noise", noise=streams.runs_out(8192)),
    split.fault("gradient_clipped", "gradient-clipped", force=lambda slope: slope.clip(-1e4, 1e4)),
    split.fault("keeps_last_momentum", "state-leaks", leak=Leak()),
    baoab.fault("slightly_hot", *WRONG_HEAT, kT=times(SLIGHT)),
    baoab.fault("step_slightly_long", "step-off-by-factor", step_size=times(SLIGHT)),
    baoab.fault("is_obabo", "declared-scheme", word="OBABO"),
    baoab.fault("is_aboba", "declared-scheme", word="ABOBA"),
    euler.fault("hot", *WRONG_HEAT, kT=times(1.02)),
    euler.fault("cold", *WRONG_HEAT, kT=times(0.98)),
    euler.fault("no_noise", "no-noise", "wrong-temperature", kT=fixed(0.0)),
    euler.fault(
        "noise_for_another_friction",
        *("noise-for-another-friction", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * 0.5 * kT * h,
    ),
    euler.fault(
        "sgld_noise_in_buffer",
        *("noise-for-another-friction", "friction-inverted", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * kT * h / zeta,
    ),
    euler.fault(
        "step_for_its_root",
        *("noise-scales-with-step", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * zeta * kT * h**2,
    ),
    # jax-md
    euler.fault("bare_force_moves_position", "diverges", bare_force=1.0),
    euler.boast("as_second_order", "declared-order", order=2),
    euler.boast("as_euler_maruyama", "declared-scheme", scheme="euler-maruyama"),
]
