"""Heavy ball on U = θ²/2, where an update is a linear map of (θ, v) plus noise."""

import numpy as np

from samplerspec.theory.linear import Transition


def step(step_size: float, momentum: float, noise: float = 0.0) -> Transition:
    """The noise enters v, and so reaches θ within the same step."""
    matrix = np.array([[1 - step_size, momentum], [-step_size, momentum]])
    return Transition(matrix, np.full((2, 2), noise**2))


def temperature(step_size: float, momentum: float, noise: float) -> float:
    """What the noise puts in over what the friction takes out, for small steps."""
    return noise**2 / (2 * (1 - momentum) * step_size)
