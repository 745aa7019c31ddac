"""One formula for NumPy, JAX and torch."""

from typing import Any

import numpy as np

_DOUBLE = np.dtype(float)


def is_plain(x: Any) -> bool:
    """A quick test for the usual case, a NumPy array of float64."""
    return type(x) is np.ndarray and x.dtype is _DOUBLE


def namespace(x: Any) -> tuple[Any, Any]:
    """The array library that `x` belongs to, and `x` as one of its floating arrays."""
    if is_plain(x):
        return np, x
    if isinstance(x, np.ndarray | np.generic | list | tuple | float | int):
        x = np.asarray(x)
        return np, x if x.dtype.kind in "fc" else x.astype(float)
    from array_api_compat import array_namespace  # NumPy samplers never pay for this import

    return array_namespace(x), x
