"""One formula for NumPy, JAX and torch."""

from typing import Any

import numpy as np


def namespace(x: Any) -> tuple[Any, Any]:
    """The array library that `x` belongs to, and `x` as one of its floating arrays."""
    if isinstance(x, np.ndarray | np.generic | list | tuple | float | int):
        x = np.asarray(x)
        return np, x if x.dtype.kind in "fc" else x.astype(float)
    from array_api_compat import array_namespace  # NumPy samplers never pay for this import

    return array_namespace(x), x
