"""Three hard targets, written as a user would write a `Density`.

samplerspec check adapters.py --target samplerspec.examples:funnel
"""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.targets.density import Density

# Neal's funnel: v is normal of width 3, and is the log variance of nine further coordinates.


def _funnel_energy(x: Array) -> Array:
    v, squares = x[:, 0], np.sum(x[:, 1:] ** 2, axis=1)
    return np.asarray(v**2 / 18 + squares * np.exp(-v) / 2 + 9 * v / 2)


def _funnel_grad(x: Array) -> Array:
    v, pulls = x[:, 0], x[:, 1:] * np.exp(-x[:, :1])
    return np.column_stack([v / 9 - np.sum(pulls * x[:, 1:], axis=1) / 2 + 9 / 2, pulls])


def _funnel_draw(rng: np.random.Generator, count: int) -> Array:
    v = rng.normal(0, 3, (count, 1))
    return np.hstack([v, np.exp(v / 2) * rng.standard_normal((count, 9))])


funnel = Density(_funnel_energy, dim=10, grad=_funnel_grad, draw=_funnel_draw, name="funnel")

# A banana: y follows x²/4 to within 1/2. In two dimensions the energy is all that is needed.

banana = Density(
    lambda x: x[:, 0] ** 2 / 8 + 2 * (x[:, 1] - x[:, 0] ** 2 / 4) ** 2, dim=2, name="banana"
)

# Stiff springs far from the origin, whose forces are in the thousands.

_REST, _WIDTHS = np.array([1.5, -0.4, 2.2, 0.9]), np.array([0.002, 0.001, 0.004, 0.003])

stiff = Density(
    lambda x: np.sum(((x - _REST) / _WIDTHS) ** 2, axis=1) / 2,
    dim=4,
    grad=lambda x: (x - _REST) / _WIDTHS**2,
    draw=lambda rng, count: rng.normal(_REST, _WIDTHS, (count, 4)),
    name="stiff springs",
)
