"""Faults in integrators of Hamilton's equations."""

import numpy as np

from samplerspec_reference import integrators
from samplerspec_reference.faults.twin import (
    Change,
    Leak,
    Twin,
    fixed,
    inverted,
    one_fewer,
    same,
    times,
)
from samplerspec_reference.types import Array, Target

State = tuple[Array, Array]


def velocity(p: Array, mass: Array | float) -> Array:
    return np.asarray(p @ np.linalg.inv(np.asarray(mass)) if np.ndim(mass) == 2 else p / mass)


def diagonal_only(mass: Array) -> Array:
    return np.diag(np.diag(mass)) if mass.ndim == 2 else mass


def verlet(
    target: Target,
    q: Array,
    p: Array,
    *,
    steps: int,
    step_size: float,
    mass: Array | float,
    pull: Change = lambda mass: 1.0,
    last_kick: float = 0.5,
    leak: Leak | None = None,
) -> State:
    """Leapfrog with its half kicks joined. `pull(mass)` multiplies the force."""
    leak = leak or Leak()
    slope, kick = leak.recall(target.grad(q)), step_size * pull(mass)
    for step in range(steps):
        p = p - (1.0 if step else 0.5) * kick * slope
        q = q + step_size * velocity(p, mass)
        slope = target.grad(q)
    leak.keep(slope)
    return q, p - last_kick * kick * slope if steps else p


def heun(target: Target, q: Array, p: Array, *, steps: int, step_size: float, mass: float) -> State:
    """Second order, and nearly but not quite symplectic and reversible."""
    for _ in range(steps):
        y, r = integrators.euler(target, q, p, steps=2, step_size=step_size, mass=mass)
        q, p = (q + y) / 2, (p + r) / 2
    return q, p


plain = Twin("integrator", "verlet", verlet)
second_order = Twin("integrator", "second_order_verlet", verlet, order=2)
dense = Twin("integrator", "dense_verlet", verlet, mass="dense")
explicit = Twin("integrator", "explicit_euler", integrators.euler.function)
kick_drift = Twin("integrator", "kick_drift", integrators.symplectic_euler.function)
two_stage = Twin("integrator", "heun", heun, order=2)

FAULTS = [
    plain.fault("sign_dropped", "force-sign", pull=fixed(-1.0)),
    plain.fault("force_halved", "force-off-by-factor", pull=fixed(0.5)),
    plain.fault("force_not_over_mass", "mass-mishandled", "force-off-by-factor", pull=same),
    plain.fault("mass_ignored", "mass-ignored", "mass-mishandled", mass=fixed(1.0)),
    plain.fault("mass_inverted", "mass-inverted", "mass-mishandled", mass=inverted),
    plain.fault("step_ignored", "step-ignored", step_size=fixed(0.01)),
    plain.fault("step_halved", "step-off-by-factor", step_size=times(0.5)),
    plain.fault("step_short", "step-count", steps=one_fewer),
    plain.fault("returns_input", "never-moves", steps=fixed(0)),
    plain.fault("keeps_last_force", "state-leaks", leak=Leak()),
    plain.boast("as_fourth_order", "declared-order", order=4),
    plain.boast("as_position_verlet", "declared-scheme", scheme="ABA"),
    second_order.fault("last_kick_dropped", "declared-order", last_kick=0.0),
    dense.fault("off_diagonals_dropped", "mass-mishandled", mass=diagonal_only),
    explicit.boast("as_symplectic", "not-symplectic", symplectic=True),
    explicit.boast(
        "as_symplectic_euler", "declared-scheme", "not-symplectic", scheme="symplectic-euler"
    ),
    kick_drift.boast("as_reversible", "not-reversible", reversible=True),
    kick_drift.boast("as_second_order", "declared-order", order=2),
    two_stage.boast("as_symplectic", "not-symplectic", symplectic=True),
    two_stage.boast("as_reversible", "not-reversible", reversible=True),
]
