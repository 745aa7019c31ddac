"""How tight a run is."""

from samplerspec.errors import UsageError

PROFILES = {"quick": 0.05, "default": 0.01, "deep": 0.002}
"""Each profile's tolerance on temperature."""

SLOW = 5
"""How much wider it is for one-chain adapters, ensembles and drivers."""


def tolerance_of(profile: str) -> float:
    if profile not in PROFILES:
        raise UsageError(f"unknown profile {profile!r}; use {', '.join(PROFILES)}")
    return PROFILES[profile]
