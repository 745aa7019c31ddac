"""The kinds of sampler: what each is given, what it returns and what it may declare."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    subject: str
    states: tuple[str, ...]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    schemes: tuple[str, ...] = ()
    noise_memory: bool = False  # whether a correct sampler's noise may be correlated in time

    @property
    def signature(self) -> str:
        keywords = [*self.required, *(f"[{name}]" for name in self.optional)]
        return f"({', '.join([self.subject, *self.states, '*', *keywords])})"

    def knows_scheme(self, scheme: str) -> bool:
        """A splitting is a word in which each letter of the kind's example occurs."""
        splittings = [set(name) for name in self.schemes if re.fullmatch("[ABO]+", name)]
        return scheme in self.schemes or set(scheme) in splittings


COMMON_TRAITS = ("name", "batched", "dims", "max_dim", "dtype")
_STEPPED = ("steps", "seed", "step_size")
_EULERS = ("euler", "euler-maruyama")

KINDS = {
    kind.name: kind
    for kind in [
        Kind(
            "integrator",
            "target",
            ("q", "p"),
            required=("steps", "step_size"),
            optional=("mass",),
            traits=("scheme", "order", "symplectic", "reversible", "mass", "velocities"),
            schemes=(*_EULERS, "symplectic-euler", "leapfrog", "ABA"),
        ),
        Kind(
            "overdamped",
            "target",
            ("x",),
            required=_STEPPED,
            optional=("kT", "friction"),
            traits=("scheme", "order", "gradient_noise", "warmup"),
            schemes=_EULERS,
            noise_memory=True,
        ),
        Kind(
            "underdamped",
            "target",
            ("q", "p"),
            required=_STEPPED,
            optional=("kT", "friction", "mass"),
            traits=("scheme", "order", "gradient_noise", "mass", "velocities", "warmup"),
            schemes=(*_EULERS, "symplectic-euler", "BAOAB"),
            noise_memory=True,
        ),
        Kind(
            "mcmc",
            "target",
            ("x",),
            required=("steps", "seed"),
            optional=("step_size", "mass", "leapfrog_steps"),
            traits=("scheme", "reversible", "mass", "group_size", "warmup"),
            schemes=("rwm", "mala", "hmc"),
        ),
        Kind(
            "thermostat",
            "target",
            ("q", "p"),
            required=(*_STEPPED, "mass"),
            optional=("kT", "rate"),
            traits=("order", "velocities", "warmup"),
        ),
        Kind("momentum", "target", ("x",), required=("steps", "step_size", "momentum")),
        Kind(
            "diffusion",
            "model",
            ("z",),
            required=("steps",),
            optional=("seed",),
            traits=("order", "max_steps", "start_snr"),
        ),
        Kind(
            "flow",
            "field",
            ("x",),
            required=("time",),
            optional=("steps", "seed"),
            traits=("order",),
        ),
        Kind("driver", "target", (), required=("chains", "draws", "seed")),
    ]
}
