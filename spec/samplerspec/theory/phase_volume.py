"""Volumes of phase space in closed form."""

from collections.abc import Sequence
from math import gamma, pi, prod, sqrt


def below(energy: float, stiffnesses: Sequence[float]) -> float:
    """The volume of the ellipsoid Σ stiffness·x²/2 ≤ energy."""
    half = len(stiffnesses) / 2
    unit_ball: float = pi**half / gamma(half + 1)
    return unit_ball * prod(sqrt(2 * energy / stiffness) for stiffness in stiffnesses)


def shell_share(dim: int, thickness: float) -> float:
    """The share of a ball that lies within `thickness` radii of its surface."""
    return 1 - (1 - thickness) ** dim


def polar_velocity_volume(radius: float, later_radius: float) -> float:
    """The factor on a volume measured in polar velocities, given dp = m²r² dv with dp fixed."""
    return (radius / later_radius) ** 2
