"""How draws are compared with a law, once they are mapped to what should be standard normals."""

from collections.abc import Iterator
from math import erf, erfc

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Curves, Trial
from samplerspec.evidence.observations import Observation, mean, share, variance
from samplerspec.targets.product import Product


def standard_normal(
    where: str, z: Array, margin: float, allowance: float = 0.0
) -> Iterator[Observation]:
    """Rows of independent standard normals, to `margin` beyond the allowance."""
    tolerance = allowance + margin
    yield variance(f"the relative variance {where}", z, 1.0, tolerance, allowance)
    yield mean(f"the mean, in standard deviations, {where}", z, 0.0, tolerance, allowance, sd=1.0)
    # Too wide one way and too narrow another can cancel in the pool. These can only fail.
    core = erf(0.5 / 2**0.5)
    yield share(
        f"the share in the core {where}", abs(z) < 0.5, core, tolerance, allowance
    ).optional()
    if z.shape[1] > 1:
        pairs = (z[:, :-1:2] + z[:, 1::2]) * 0.5**0.5
        for name, part in [("first axis", z[:, 0]), ("last axis", z[:, -1]), ("diagonal", pairs)]:
            key = f"the relative variance along the {name} {where}"
            yield variance(key, part, 1.0, tolerance + margin, allowance).optional()


def tail(where: str, z: Array, beyond: float, relative: float) -> Observation:
    expected = erfc(beyond / 2**0.5)
    key = f"the share beyond {beyond:g} standard deviations {where}"
    return share(key, ~(abs(z) < beyond), expected, relative * expected)


def plot_draws(trial: Trial, target: Product, x: Array, kT: float = 1.0) -> None:
    """The first coordinate's histogram against its exact density."""
    exact = np.sort(target.shape.draw(np.random.default_rng(0), (2000,), kT))
    edges = np.linspace(exact[2], exact[-3], 41)
    points = target.centre + target.scale * edges
    width, middles = points[1] - points[0], (points[1:] + points[:-1]) / 2
    counts, _ = np.histogram(x[:, 0], points)
    curves: Curves = {
        "draws": (middles, counts / len(x) / width, "bars"),
        "exact": (middles, np.diff(target.shape.cdf(edges, kT)) / width, "line"),
    }
    trial.plot(f"Draws of the {target.name} target", "x", "density", curves)
