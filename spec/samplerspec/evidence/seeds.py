"""Randomness that depends on names alone, so that order and workers change no result."""

from hashlib import sha256

import numpy as np

_MODULUS = 2**31 - 1
_STRIDE = 1_327_217_885  # the golden section of the modulus, which keeps successive seeds apart


def generator(*names: object) -> np.random.Generator:
    """A generator that depends on these names alone."""
    digest = sha256(repr(names).encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest)))


def later_seed(seed: int, places: int) -> int:
    """Walk a cycle through all of [1, 2³¹ − 1], so that no seed comes twice."""
    return (seed - 1 + places * _STRIDE) % _MODULUS + 1
