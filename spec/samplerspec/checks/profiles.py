"""How tight a run is."""

from samplerspec.errors import UsageError

PROFILES = {"quick": 0.05, "default": 0.01, "deep": 0.002}
"""Each profile's tolerance on temperature."""

CAPS = {"quick": 0.5, "default": 0.1, "deep": 0.1}
"""The widest bound on which a kind's headline law may pass."""

INSIDE_CAP = 0.95
"""The share of the cap to which a slow sampler's tolerance may grow, so that it can still pass."""

SLOW = 5
"""How much wider it is for one-chain adapters, ensembles and drivers."""


def tolerance_of(profile: str) -> float:
    """A profile's tolerance on temperature. An unknown one is a usage error."""
    if profile not in PROFILES:
        raise UsageError(f"unknown profile {profile!r}; use {', '.join(PROFILES)}")
    return PROFILES[profile]
