"""Langevin dynamics on a quadratic energy, where every scheme is a linear map plus noise."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from samplerspec.arrays import Array


@dataclass(frozen=True)
class Transition:
    """x′ = `matrix` x + a centred normal of covariance `noise`. In phase space x is (q, p)."""

    matrix: Array
    noise: Array

    def then(self, other: "Transition") -> "Transition":
        """This, and after it `other`."""
        return Transition(other.matrix @ self.matrix, other.spread(self.noise))

    def repeated(self, times: int) -> "Transition":
        """This, that many times over."""
        if times == 0:
            return Transition(np.eye(len(self.matrix)), 0 * self.noise)
        half = self.repeated(times // 2)
        return half.then(half).then(self) if times % 2 else half.then(half)

    def spread(self, covariance: Array) -> Array:
        """What a covariance becomes."""
        return np.asarray(self.matrix @ covariance @ self.matrix.T + self.noise)

    def stationary(self) -> Array:
        """The covariance that stays as it is."""
        kept = np.eye(self.matrix.size) - np.kron(self.matrix, self.matrix)
        return np.linalg.solve(kept, self.noise.ravel()).reshape(self.noise.shape)


def euler(drift: Array, diffusion: Array, time: float) -> Transition:
    """One Euler–Maruyama step of dx = drift x dt + noise of covariance diffusion dt."""
    return Transition(np.eye(len(drift)) + time * drift, time * diffusion)


def exact(drift: Array, diffusion: Array, time: float) -> Transition:
    """The same equation's true solution: a Taylor series over a short time, then doubled up."""
    pieces = 1 + int(8 * time * np.abs(drift).sum(axis=0).max())
    step = time / pieces
    matrix, noise = np.eye(len(drift)), 0 * diffusion
    matrix_term, noise_term = matrix, step * diffusion
    for n in range(1, 16):
        noise = noise + noise_term
        noise_term = (drift @ noise_term + noise_term @ drift.T) * step / (n + 1)
        matrix_term = drift @ matrix_term * step / n
        matrix = matrix + matrix_term
    return Transition(matrix, noise).repeated(pieces)


def overdamped(
    scheme: str | None,
    stiffness: ArrayLike,
    step_size: float,
    kT: float = 1.0,
    friction: float = 1.0,
) -> Transition:
    """One step on U = x·stiffness·x/2, by Euler–Maruyama or, with no scheme, exactly."""
    drift = -np.atleast_2d(stiffness) / friction
    diffusion = 2 * kT / friction * np.eye(len(drift))
    return (euler if scheme else exact)(drift, diffusion, step_size)


def underdamped(
    scheme: str | None,
    stiffness: ArrayLike,
    step_size: float,
    kT: float = 1.0,
    friction: float = 1.0,
    mass: ArrayLike = 1.0,
    noise: float | None = None,
) -> Transition:
    """One step on U = q·stiffness·q/2 by a named scheme or, with none, exactly.

    Without friction this is an integrator. `noise` replaces the matched √(2 friction kT).
    """
    stiffness = np.atleast_2d(stiffness)
    one, zero = np.eye(len(stiffness)), np.zeros(stiffness.shape)
    inverse_mass = np.linalg.inv(mass_matrix(mass, len(stiffness)))
    power = 2 * friction * kT if noise is None else noise**2
    drift = np.block([[zero, inverse_mass], [zero, zero]])
    kick = np.block([[zero, zero], [-stiffness, zero]])
    drag = np.block([[zero, zero], [zero, -friction * inverse_mass]])
    heat = np.block([[zero, zero], [zero, power * one]])
    if scheme is None:
        return exact(drift + kick + drag, heat, step_size)
    if scheme in ("euler", "euler-maruyama"):
        return euler(drift + kick + drag, heat, step_size)
    if scheme == "symplectic-euler":
        return euler(kick + drag, heat, step_size).then(euler(drift, 0 * heat, step_size))
    word = "BAB" if scheme == "leapfrog" else scheme
    pieces = {"A": (drift, 0 * heat), "B": (kick, 0 * heat), "O": (drag, heat)}
    stages = (exact(*pieces[letter], step_size / word.count(letter)) for letter in word)
    return reduce(Transition.then, stages)


def mass_matrix(mass: ArrayLike, dim: int) -> Array:
    """A scalar, diagonal or dense mass as a matrix."""
    mass = np.asarray(mass, dtype=float)
    return mass if mass.ndim == 2 else mass * np.eye(dim)
