"""Write a torch adapter in tensors, with torch's global generator already seeded."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch


def on_tensors(adapter: Callable[..., Any]) -> Callable[..., Any]:
    """Pass arrays as float64 tensors, and make float64 the default type during the call.

    The global generator is seeded with `seed`. It and the default type are put back afterwards.
    """

    @wraps(adapter)
    def converted(target: Any, *states: Any, **given: Any) -> Any:
        default = torch.get_default_dtype()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(given.get("seed", 0))
            torch.set_default_dtype(torch.float64)
            try:
                keywords = {name: _tensor(value) for name, value in given.items()}
                return adapter(target, *map(_tensor, states), **keywords)
            finally:
                torch.set_default_dtype(default)

    return converted


def _tensor(value: Any) -> Any:
    return torch.as_tensor(value, dtype=torch.float64) if isinstance(value, np.ndarray) else value
