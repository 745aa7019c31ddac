"""Streams of noise, one array a step: the right one, and ways to get it wrong."""

from collections.abc import Callable, Iterator
from itertools import chain, count, islice, repeat

import numpy as np

from samplerspec_reference.types import Array

Shape = tuple[int, ...]
Noise = Callable[[int, Shape], Iterator[Array]]


def fresh(seed: int, shape: Shape) -> Iterator[Array]:
    return map(np.random.default_rng(seed).standard_normal, repeat(shape))


def shifted(mean: float) -> Noise:
    return lambda seed, shape: (z + mean for z in fresh(seed, shape))


def same_each_step(seed: int, shape: Shape) -> Iterator[Array]:
    """A key that is never split."""
    return repeat(next(fresh(seed, shape)))


def same_each_chain(seed: int, shape: Shape) -> Iterator[Array]:
    """One generator copied to every chain, as in PyMC3."""
    return (np.broadcast_to(z, shape) for z in fresh(seed, shape[1:]))


def same_each_coordinate(seed: int, shape: Shape) -> Iterator[Array]:
    """Code that was written for one dimension."""
    return (np.broadcast_to(z, shape) for z in fresh(seed, (shape[0], 1)))


def same_each_block(seed: int, shape: Shape) -> Iterator[Array]:
    """The second half of the coordinates repeats the first, as two blocks did in ESPResSo."""
    source = np.arange(shape[1]) % ((shape[1] + 1) // 2)
    return (z[:, source] for z in fresh(seed, shape))


def seed_plus_step(seed: int, shape: Shape) -> Iterator[Array]:
    """Seed 43 replays seed 42 a step apart, as in ESPResSo."""
    return (next(fresh(counter, shape)) for counter in count(seed))


def restarted(every: int) -> Noise:
    """A run made in chunks, each of which is given the same seed."""
    return lambda seed, shape: chain.from_iterable(
        islice(fresh(seed, shape), every) for _ in count()
    )


def runs_out(steps: int) -> Noise:
    """A store of noise that is drawn once, and read as zeros past its end."""
    return lambda seed, shape: chain(islice(fresh(seed, shape), steps), repeat(np.zeros(shape)))


def first_hundred_only(seed: int, shape: Shape) -> Iterator[Array]:
    """A buffer of fixed length leaves the later coordinates without."""
    return (z * (np.arange(shape[-1]) < 100) for z in fresh(seed, shape))


def last_left_out(seed: int, shape: Shape) -> Iterator[Array]:
    """Of several coordinates, the last gets none."""
    reached = np.arange(shape[-1]) < max(shape[-1] - 1, 1)
    return (z * reached for z in fresh(seed, shape))
