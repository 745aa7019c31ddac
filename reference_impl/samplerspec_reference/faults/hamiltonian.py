"""Faults in Hamiltonian Monte Carlo."""

from collections.abc import Callable
from functools import partial

import numpy as np

from samplerspec_reference.faults.integrator import State, diagonal_only, velocity, verlet
from samplerspec_reference.faults.metropolis import WRONG_RULE
from samplerspec_reference.faults.twin import SLIGHT, Change, Twin, fixed, inverted
from samplerspec_reference.integrators import euler
from samplerspec_reference.metropolis import accept
from samplerspec_reference.types import Array, Target


def square_root(mass: Array | float) -> Array:
    return np.linalg.cholesky(np.asarray(mass)) if np.ndim(mass) == 2 else np.sqrt(np.asarray(mass))


def hamiltonian(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    leapfrog_steps: int,
    mass: Array | float,
    root: Change = square_root,
    integrate: Callable[..., State] = verlet,
    moving: Callable[[Array, Array], Array] = lambda q, p: p,
) -> Array:
    """Draws p = root(mass)·z, and takes the kinetic energy of `moving(q, p)`."""
    rng, factor = np.random.default_rng(seed), root(mass)

    def energy(q: Array, p: Array) -> Array:
        p = moving(q, p)
        return np.asarray(target.energy(q) + np.einsum("ij,ij->i", p, velocity(p, mass)) / 2)

    for _ in range(steps):
        z = rng.standard_normal(x.shape)
        p = z @ factor.T if np.ndim(factor) == 2 else z * factor
        y, r = integrate(target, x, p, steps=leapfrog_steps, step_size=step_size, mass=mass)
        x = accept(rng, x, y, energy(x, p) - energy(y, r))
    return x


def by_length(
    target: Target,
    x: Array,
    *,
    steps: int,
    seed: int,
    step_size: float,
    leapfrog_steps: int,
    mass: float,
) -> Array:
    """Stores the trajectory's length, and gets the count of its steps back by division."""
    leaps = int(step_size * leapfrog_steps / step_size)
    return hamiltonian(
        target, x, steps=steps, seed=seed, step_size=step_size, leapfrog_steps=leaps, mass=mass
    )


plain = Twin("mcmc", "hamiltonian", hamiltonian)
dense = Twin("mcmc", "dense_hamiltonian", hamiltonian, mass="dense")
# Exact whatever the step, the mass and the force, so only the declared scheme can show these.
declared = Twin("mcmc", "declared_hamiltonian", hamiltonian, scheme="hmc")

WRONG_MASS = ("mass-mishandled", "wrong-temperature")

FAULTS = [
    # BlackJAX 0.2
    plain.fault("kinetic_energy_of_position", *WRONG_RULE, moving=lambda q, p: q),
    plain.fault("accepts_on_position", *WRONG_RULE, moving=lambda q, p: 0 * p),
    plain.fault("explicit_euler", *WRONG_RULE, "not-reversible", "not-symplectic", integrate=euler),
    plain.fault(
        "last_kick_dropped",
        *(*WRONG_RULE, "not-reversible"),
        integrate=partial(verlet, last_kick=0.0),
    ),
    plain.fault(
        "hot_momenta", *WRONG_RULE, "noise-off-by-factor", root=lambda m: (1.02 * m) ** 0.5
    ),
    plain.fault(
        "cold_momenta", *WRONG_RULE, "noise-off-by-factor", root=lambda m: (0.98 * m) ** 0.5
    ),
    plain.fault("mass_as_sd", *WRONG_MASS, "variance-as-sd", root=lambda m: m),
    plain.fault("momenta_for_inverse_mass", *WRONG_MASS, "mass-inverted", root=lambda m: m**-0.5),
    plain.fault("sign_dropped", "force-sign", integrate=partial(verlet, pull=fixed(-1.0))),
    # Stan up to 2.18
    dense.fault("root_transposed", *WRONG_MASS, root=lambda m: square_root(m).T),
    # BlackJAX up to 0.9.6
    dense.fault("off_diagonals_dropped", *WRONG_MASS, root=lambda m: square_root(diagonal_only(m))),
    # NumPyro, which divides a fixed trajectory length by the number of steps
    declared.fault("step_ignored", "step-ignored", "declared-scheme", step_size=fixed(0.4 * np.pi)),
    declared.fault("slightly_hot_momenta", "wrong-temperature", root=lambda m: (SLIGHT * m) ** 0.5),
    declared.fault(
        "last_kick_slightly_long", *WRONG_RULE, integrate=partial(verlet, last_kick=SLIGHT / 2)
    ),
    declared.fault("mass_ignored", "mass-ignored", "declared-scheme", mass=fixed(1.0)),
    declared.fault("mass_inverted", "mass-inverted", "declared-scheme", mass=inverted),
    # Pyro
    declared.replaced("leaps_rounded_down", by_length, "step-count", "declared-scheme"),
    declared.fault(
        "one_leap_too_many", "step-count", "declared-scheme", leapfrog_steps=lambda n: n + 1
    ),
    declared.fault(
        "sign_dropped",
        *("force-sign", "declared-scheme"),
        integrate=partial(verlet, pull=fixed(-1.0)),
    ),
]
