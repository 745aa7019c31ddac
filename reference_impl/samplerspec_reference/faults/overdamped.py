"""Faults in Brownian dynamics."""

from collections.abc import Callable
from itertools import islice

from samplerspec_reference.faults import noise as streams
from samplerspec_reference.faults.twin import (
    SLIGHT,
    WRONG_HEAT,
    Change,
    Twin,
    eight_bits,
    fixed,
    inverted,
    same,
    times,
)
from samplerspec_reference.types import Array, Target


def brownian(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    kT: float,
    friction: float,
    pull: Callable[[float, float], float] = lambda h, zeta: h / zeta,
    variance: Callable[[float, float, float], float] = lambda h, kT, zeta: 2 * kT * h / zeta,
    noise: streams.Noise = streams.fresh,
    force: Change = same,
) -> Array:
    """x′ = x − pull·∇U + √variance·z."""
    spread = variance(step_size, kT, friction) ** 0.5
    for z in islice(noise(seed, x.shape), steps):
        x = x - pull(step_size, friction) * force(target.grad(x)) + spread * z
    return x


def in_half_steps(target: Target, x: Array, *, steps: int, seed: int, step_size: float) -> Array:
    """The right equation, but not the step that Euler and Maruyama would take."""
    return brownian(
        target, x, steps=2 * steps, seed=seed, step_size=step_size / 2, kT=1.0, friction=1.0
    )


twin = Twin("overdamped", "brownian", brownian)
declared = Twin("overdamped", "declared_brownian", brownian, scheme="euler-maruyama")

FAULTS = [
    # Edward's SGLD
    twin.fault(
        "step_for_its_root",
        *("noise-scales-with-step", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * kT * h**2 / zeta,
    ),
    twin.fault(
        "variance_as_sd",
        *("variance-as-sd", "noise-scales-with-step", "wrong-temperature"),
        variance=lambda h, kT, zeta: (2 * kT * h / zeta) ** 2,
    ),
    # Cutting σ where σ² was meant
    twin.fault("kT_scales_sd", "variance-as-sd", "wrong-temperature", kT=lambda kT: kT**2),
    # LAMMPS's fix brownian
    twin.fault(
        "friction_inverted_in_noise",
        *("noise-for-another-friction", "friction-inverted", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * kT * h * zeta,
    ),
    twin.fault(
        "noise_for_unit_friction",
        *("noise-for-another-friction", "wrong-temperature"),
        variance=lambda h, kT, zeta: 2 * kT * h,
    ),
    twin.fault("two_dropped", *WRONG_HEAT, kT=times(0.5)),
    twin.fault("hot", *WRONG_HEAT, kT=times(1.02)),
    twin.fault("cold", *WRONG_HEAT, kT=times(0.98)),
    twin.fault("no_noise", "no-noise", "wrong-temperature", kT=fixed(0.0)),
    twin.fault("kT_ignored", "kT-ignored", "wrong-temperature", kT=fixed(1.0)),
    twin.fault("kT_inverted", "kT-inverted", "wrong-temperature", kT=inverted),
    twin.fault("friction_ignored", "friction-ignored", friction=fixed(1.0)),
    twin.fault("friction_inverted", "friction-inverted", friction=inverted),
    twin.fault("step_ignored", "step-ignored", step_size=fixed(0.01)),
    twin.fault("step_halved", "step-off-by-factor", step_size=times(0.5)),
    twin.fault("climbs", "force-sign", "diverges", pull=lambda h, zeta: -h / zeta),
    twin.fault(
        "force_halved",
        "force-off-by-factor",
        "wrong-temperature",
        pull=lambda h, zeta: h / zeta / 2,
    ),
    twin.fault("returns_input", "never-moves", "no-noise", steps=fixed(0)),
    # TensorFlow Probability's SGLD
    twin.fault("noise_of_mean_one", "noise-has-mean", noise=streams.shifted(1.0)),
    twin.fault("same_noise_each_step", "shared-noise", noise=streams.same_each_step),
    twin.fault("same_noise_each_chain", "shared-noise", noise=streams.same_each_chain),
    twin.fault("same_noise_each_block", "shared-noise", noise=streams.same_each_block),
    twin.fault("seeds_overlap", "shared-noise", noise=streams.seed_plus_step),
    twin.fault("one_coordinate_cold", "frozen-direction", "no-noise", noise=streams.last_left_out),
    twin.fault("seed_ignored", "seed-ignored", "shared-noise", seed=fixed(42)),
    twin.fault("seed_of_eight_bits", "shared-noise", seed=eight_bits),
    twin.fault("seed_of_six_digits", "shared-noise", seed=lambda seed: seed % 10**6),
    twin.fault("noise_runs_out", "late-change", "no-noise", noise=streams.runs_out(1500)),
    twin.fault("gradient_clipped", "gradient-clipped", force=lambda slope: slope.clip(-100, 100)),
    declared.fault("slightly_hot", *WRONG_HEAT, kT=times(SLIGHT)),
    declared.fault("force_slightly_strong", "force-off-by-factor", force=times(SLIGHT)),
    twin.boast("as_second_order", "declared-order", order=2),
    twin.replaced("half_steps_as_euler", in_half_steps, "declared-scheme", scheme="euler-maruyama"),
]
