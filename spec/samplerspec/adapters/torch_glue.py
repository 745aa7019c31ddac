"""Write a torch adapter in tensors, with torch's global generator already seeded."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch


def on_tensors(adapter: Callable[..., Any]) -> Callable[..., Any]:
    """Pass arrays as float64 tensors, and seed the global generator for the length of the call."""

    @wraps(adapter)
    def converted(target: Any, *states: Any, **given: Any) -> Any:
        keywords = {name: _tensor(value) for name, value in given.items()}
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(given.get("seed", 0))
            return adapter(target, *map(_tensor, states), **keywords)

    return converted


def _tensor(value: Any) -> Any:
    return torch.as_tensor(value, dtype=torch.float64) if isinstance(value, np.ndarray) else value
