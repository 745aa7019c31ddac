"""Random walks from the origin, their limit, and grains that sink while they wander."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from samplerspec_reference.types import Array


def lattice_walk(rng: Generator, walkers: int, steps: int) -> Array:
    """Each step, one coin moves x + y by ±1 and another moves x − y. Returns (x, y)."""
    heads = np.zeros((2, walkers), dtype=np.int32)
    for done in range(0, steps, 64):  # one random word is 64 tosses
        words = rng.integers(1 << min(steps - done, 64), size=heads.shape, dtype=np.uint64)
        heads += np.bitwise_count(words)
    first, second = heads
    return np.stack([first + second - steps, first - second])


def neighbour_average(mass: Array, sweeps: int) -> Array:
    """Every site of a periodic square grid becomes the mean of its four neighbours."""
    for _ in range(sweeps):
        across = np.roll(mass, 1, axis=0) + np.roll(mass, -1, axis=0)
        along = np.roll(mass, 1, axis=1) + np.roll(mass, -1, axis=1)
        mass = (across + along) / 4
    return mass


def wander(step: Callable[[], Array], steps: int) -> Array:
    """x′ = x + s, with every s an independent draw."""
    return np.asarray(sum(step() for _ in range(steps)))


def pearson_walk(rng: Generator, walkers: int, steps: int) -> Array:
    """Unit steps at uniform headings. Returns x + iy."""
    return wander(lambda: np.exp(1j * rng.uniform(-np.pi, np.pi, walkers)), steps)


def brownian_motion(
    rng: Generator, walkers: int, steps: int, *, time: float, diffusion: float
) -> Array:
    """x′ = x + √(2 D h) z, along one axis."""
    noise = np.sqrt(2 * diffusion * time / steps)
    return wander(lambda: noise * rng.standard_normal(walkers), steps)


def sediment(
    rng: Generator, height: Array, steps: int, *, step_size: float, speed: float, diffusion: float
) -> Array:
    """Brownian motion that sinks at `speed` onto a reflecting floor, exact at any step.

    A free step is d = −v h + √(2 D h) z. A grain that touches the floor on the way ends as far
    above it as the free path ends above its lowest point: (d + √(d² + 4 D h e))/2, e exponential.
    """
    variance = 2 * diffusion * step_size
    for _ in range(steps):
        free = -speed * step_size + np.sqrt(variance) * rng.standard_normal(height.shape)
        rise = (free + np.sqrt(free**2 + 2 * variance * rng.standard_exponential(height.shape))) / 2
        height = np.maximum(height + free, rise)
    return height
