"""Numbers in whatever containers an author keeps them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers.watch import is_authors

_LARGEST = 5_000_000


def numeric(value: Any) -> Array | None:
    """As an array of floats, if it is a number or a regular nest of them."""
    if isinstance(value, bool | np.bool_):
        return None
    if not isinstance(value, float | int | np.number | np.ndarray | list | tuple):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array.astype(float) if array.dtype.kind in "fiu" and array.size <= _LARGEST else None


def scalar(value: Any) -> float | None:
    plain = isinstance(value, float | int | np.integer | np.floating) and not isinstance(
        value, bool
    )
    return float(value) if plain else None


def like(model: Any, values: Any) -> Any:
    """Values in the shape and the container of `model`."""
    array = np.array(values, dtype=float).reshape(np.shape(model))
    if isinstance(model, int | np.integer) and array % 1 == 0:
        return int(array)
    if isinstance(model, list | tuple):
        return tuple(array) if isinstance(model, tuple) else list(array)
    return array if isinstance(model, np.ndarray) else array[()]


def same(a: Any, b: Any) -> bool:
    x, y = numeric(a), numeric(b)
    if x is None or y is None:
        return x is None and y is None
    return x.size == y.size and bool(np.array_equal(x.ravel(), y.ravel(), equal_nan=True))


Path = tuple[Any, ...]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Array]]:
    """Every array in a result, with the way to it."""
    if (array := numeric(value)) is not None:
        yield path, array
    if len(path) > 3:
        return
    if is_authors(value):
        value = vars(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, tuple) or (isinstance(value, list) and array is None and len(value) < 5):
        for index, item in enumerate(value[:8]):
            yield from leaves(item, (*path, index))


def follow(value: Any, path: Path) -> Any:
    for key in path:
        value = (vars(value) if is_authors(value) else value)[key]
    return value
