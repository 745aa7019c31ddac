"""Named arrays with a shared leading axis, as a model's parameters and data are held."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from samplerspec.arrays import Array

Batch = dict[str, Array]
Shapes = dict[str, tuple[int, ...]]


class Malformed(Exception):
    """What a function returned is no batch of the wanted form. The message follows its name."""


def read(returned: Any, leading: tuple[int, ...], shapes: Shapes | None = None) -> Batch:
    """A copy of a dict of arrays, whose shapes are `leading` followed by any given `shapes`."""
    if not isinstance(returned, Mapping) or not returned:
        found = "an empty dict" if isinstance(returned, Mapping) else type(returned).__name__
        raise Malformed(f"returned {found}, but should return a dict of arrays by name")
    if shapes is not None and set(returned) != set(shapes):
        raise Malformed(f"returned the names {list(returned)}, but should return {list(shapes)}")
    batch = {name: _numbers(name, returned[name]) for name in shapes or returned}
    for name, array in batch.items():
        own = array.shape[len(leading) :] if shapes is None else shapes[name]
        if array.shape != (*leading, *own):
            wanted = f"the leading axis {leading[0]}" if shapes is None else (*leading, *own)
            raise Malformed(f"returned {name} of shape {array.shape}, but it should have {wanted}")
    return batch


def _numbers(name: str, value: Any) -> Array:
    mend = "but it should be an array of real numbers or integers"
    try:
        array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    except Exception as error:
        raise Malformed(f"returned {name} as a {type(value).__name__}, {mend}") from error
    if array.dtype.kind not in "fiub":
        raise Malformed(f"returned {name} with the dtype {array.dtype}, {mend}")
    if not array.size:
        raise Malformed(f"returned {name} empty, {mend}")
    return array


def count(batch: Batch) -> int:
    """The length of the leading axis."""
    return len(next(iter(batch.values())))


def take(batch: Batch, index: Any) -> Batch:
    """A copy of those rows of every array, which a user's function may overwrite."""
    return {name: array[index].copy() for name, array in batch.items()}


def stack(batches: Sequence[Batch], axis: int = 0) -> Batch:
    """The batches along a new axis."""
    return {name: np.stack([batch[name] for batch in batches], axis) for name in batches[0]}


def same(first: Batch, second: Batch) -> bool:
    """Whether two batches of one form hold the same numbers."""
    return all(np.array_equal(first[name], second[name], equal_nan=True) for name in first)


def flat(batch: Batch, leading: int = 1) -> Array:
    """Every element of every array as a float, along one axis that follows the leading ones."""
    parts = [array.reshape(*array.shape[:leading], -1) for array in batch.values()]
    return np.concatenate(parts, axis=-1, dtype=float)


def labels(name: str, shape: tuple[int, ...]) -> list[str]:
    """How a statistician would write each element: "tau", or "beta[0, 2]"."""
    if prod(shape) == 1:
        return [name]
    return [f"{name}{list(index)}" for index in np.ndindex(shape)]
