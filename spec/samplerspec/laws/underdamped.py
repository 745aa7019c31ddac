"""dq = M⁻¹p dt, dp = −∇U dt − ζM⁻¹p dt + √(2ζkT) dB."""

from dataclasses import replace

from samplerspec.laws import overdamped
from samplerspec.laws.diagnosis.langevin import diagnose as diagnose

KIND = replace(
    overdamped.KIND,
    name="underdamped",
    states=("q", "p"),
    optional=("kT", "friction", "mass"),
    traits=(*overdamped.KIND.traits, "mass", "velocities"),
    schemes=(*overdamped.KIND.schemes, "symplectic-euler", "BAOAB"),
)

LAWS = overdamped.LAWS
