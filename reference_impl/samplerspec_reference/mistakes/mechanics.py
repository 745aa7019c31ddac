"""Slips in Hamiltonian mechanics and in what is built on it."""

import numpy as np

from samplerspec_reference.counting import cells, count_states
from samplerspec_reference.flows import Field
from samplerspec_reference.hamilton import Scalar, gradient
from samplerspec_reference.integrators import euler
from samplerspec_reference.metropolis import accept, half_square
from samplerspec_reference.ode import solve
from samplerspec_reference.types import Array, Target


def dropped_sign(hamiltonian: Scalar, state: Array, time: float, steps: int) -> Array:
    """dq/dt = ∂H/∂p and dp/dt = +∂H/∂q, for one degree of freedom."""
    return solve(lambda x, _: gradient(hamiltonian, x)[..., ::-1], state, time, steps)


def position_states(count: int, energy: float, side: float, cell: float) -> float:
    """An ideal gas's states, counted without the momentum axes."""
    return count_states([np.zeros_like(cells(side, cell))] * 3 * count, energy)


def position_only_ratio(target: Target, q: Array, proposal: Array) -> Array:
    """The random walk's log acceptance ratio, which leaves out the kinetic energy."""
    return target.energy(q) - target.energy(proposal)


def euler_hmc(target: Target, x: Array, seed: int, step_size: float) -> Array:
    """One update of HMC whose proposal is an explicit Euler step."""
    rng = np.random.default_rng(seed)
    p = rng.standard_normal(x.shape)
    y, r = euler(target, x, p, steps=1, step_size=step_size)
    return accept(rng, x, y, position_only_ratio(target, x, y) + half_square(p) - half_square(r))


def field_as_map(field: Field, x: Array) -> Array:
    """The change of log density if the velocity field were one layer of a discrete flow."""
    return np.asarray(-np.log(np.linalg.det(field.jacobian(x, 0.0))))
