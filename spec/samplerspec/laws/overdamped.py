"""dx = −∇U/ζ dt + √(2kT/ζ) dB."""

from samplerspec.contract.kinds import Kind
from samplerspec.laws.diagnosis.langevin import diagnose as diagnose
from samplerspec.laws.diagnosis.wrong_kind import instead_of_brownian
from samplerspec.laws.shared import calls, long_times, short_times
from samplerspec.measure.gentle import small_steps

KIND = Kind(
    "overdamped",
    states=("x",),
    required=("steps", "seed", "step_size"),
    optional=("kT", "friction"),
    gentle=small_steps,
    traits=("scheme", "order", "gradient_noise", "warmup"),
    schemes=("euler", "euler-maruyama"),
    headline="temperature",
    always_random=True,
    noise_memory=True,
)

LAWS = [*short_times.LAWS, calls.no_memory, calls.independent_noise, *long_times.LAWS]

misfit = instead_of_brownian
