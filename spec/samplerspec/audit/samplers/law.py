"""Exact draws from an author's own target: in closed form if it is Gaussian, else by quadrature."""

from collections.abc import Callable
from itertools import product

import numpy as np

from samplerspec.arrays import Array
from samplerspec.evidence.seeds import generator

LogDensity = Callable[[Array], float]
"""Of one flat point: -inf where there is no probability, and +inf where it makes no sense."""

_POOL = 100_000
_REACH = 10  # the grid spans sinh(±10) widths, enough for a Cauchy tail
_LARGEST_GAUSSIAN = 200


def gaussian_draws(centre: Array, precision: Array) -> Array | None:
    if (
        not np.isfinite(precision).all()
        or np.linalg.eigvalsh(precision)[0] <= 1e-9 * np.abs(precision).max()
    ):
        return None
    noise = generator("pool").standard_normal((min(_POOL, 4_000_000 // len(centre)), len(centre)))
    return np.asarray(centre + noise @ np.linalg.inv(np.linalg.cholesky(precision)))


def draws_by_gradient(gradient: Callable[[Array], Array], start: Array) -> Array | None:
    """For a linear gradient, of either sign."""
    if start.size > _LARGEST_GAUSSIAN:
        return None
    at_start = gradient(start)
    slope = np.array([gradient(start + step) - at_start for step in np.eye(start.size)])
    tests = 3 * generator("linear").standard_normal((6, start.size))
    if not np.allclose([gradient(start + t) - at_start for t in tests], tests @ slope, rtol=1e-6):
        return None
    if not np.allclose(slope, slope.T) or np.linalg.matrix_rank(slope) < start.size:
        return None
    return gaussian_draws(start - np.linalg.solve(slope, at_start), slope * np.sign(slope[0, 0]))


def draws(
    log_density: LogDensity, start: Array, bounds: tuple[float, float], whole: bool
) -> Array | None:
    """None unless the density can be normalised, between `bounds` in every coordinate."""
    if whole:
        return _on_integers(log_density, start) if start.size == 1 else None
    if bounds == (-np.inf, np.inf) and (quadratic := _quadratic(log_density, start)):
        return gaussian_draws(*quadratic)
    return _by_quadrature(log_density, start, bounds) if start.size <= 2 else None


def _quadratic(f: LogDensity, start: Array) -> tuple[Array, Array] | None:
    """The centre and the precision, if the log density is a parabola along every line tried."""
    for direction in generator("parabola").standard_normal((6, start.size)):
        values = np.array([f(start + t * direction) for t in (-4, -2, 0, 2, 4)])
        if (
            not np.isfinite(values).all()
            or np.abs(np.diff(values, 3)).max() > 1e-8 * np.abs(values).max()
        ):
            return None
    if start.size > _LARGEST_GAUSSIAN:
        return None
    steps, here = np.eye(start.size), f(start)
    up, down = (np.array([f(start + way * step) for step in steps]) for way in (1, -1))
    pairs = np.array([[f(start + a + b) for b in steps] for a in steps])
    precision = up[:, None] + up - pairs - here
    return start + np.linalg.pinv(precision) @ (up - down) / 2, precision


def _normalised(logs: Array) -> Array | None:
    if not np.isfinite(logs.max()):
        return None
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def _on_integers(f: LogDensity, start: Array) -> Array | None:
    grid = start + np.arange(-1000.0, 1001.0)[:, None]
    mass = _normalised(np.array([f(x) for x in grid]))
    if mass is None or mass[[0, -1]].sum() > 1e-9:
        return None
    return np.asarray(generator("pool").choice(grid, _POOL, p=mass))


def _by_quadrature(f: LogDensity, start: Array, bounds: tuple[float, float]) -> Array | None:
    """Cells that widen into the tails, laid again over the bulk until they resolve it."""
    dim, rng = start.size, generator("pool")
    centre, axes = start, np.eye(dim) * 0.3

    def log_weight(u: Array) -> tuple[Array, Array]:
        points = centre + np.sinh(u) @ axes
        inside = np.ravel(((bounds[0] < points) & (points < bounds[1])).all(axis=1))
        logs = np.array([f(x) if ok else -np.inf for x, ok in zip(points, inside, strict=True)])
        return points, logs + np.log(np.cosh(u)).sum(axis=1)

    for count in (600, 600, 600, 4000) if dim == 1 else (50, 50, 50, 50, 140):
        width = 2 * _REACH / count
        cells = np.array(list(product((np.arange(count) + 0.5) * width - _REACH, repeat=dim)))
        logs = log_weight(cells)[1]
        mass = _normalised(logs)
        if mass is None or mass[np.abs(cells).max(axis=1) > _REACH - 1].sum() > 1e-3:
            return None
        peak = mass.max()
        chosen = rng.choice(len(cells), _POOL if dim == 1 else _POOL // 3, p=mass)
        u = cells[chosen] + width * rng.uniform(-0.5, 0.5, (len(chosen), dim))
        points = centre + np.sinh(u) @ axes
        if count not in (4000, 140):
            centre, axes = _bulk(points)
    if dim == 1:
        # A spike within one cell, as at a singular edge, is not resolved.
        return _inside(f, points, bounds) if peak < 0.01 else None
    # A plane's cells are coarse, so its draws are weighted by the exact density.
    weights = _normalised(log_weight(u)[1] - logs[chosen])
    if weights is None or len(weights) * np.sum(weights**2) > 1.5:
        return None
    return np.asarray(points[rng.choice(len(points), _POOL, p=weights)])


def _inside(f: LogDensity, points: Array, bounds: tuple[float, float]) -> Array:
    """Without the draws that a cell on the edge of the support put outside it."""
    order = np.argsort(points[:, 0])
    edges = np.concatenate([order[: len(order) // 100], order[-len(order) // 100 :]])
    outside = [
        i for i in edges if not (bounds[0] < points[i, 0] < bounds[1] and f(points[i]) > -np.inf)
    ]
    return np.delete(points, outside, axis=0)


def _bulk(points: Array) -> tuple[Array, Array]:
    """A centre and axes for the next grid, which heavy tails do not sway."""
    low, centre, high = np.quantile(points, [0.05, 0.5, 0.95], axis=0)
    spread = np.atleast_2d(np.cov(np.clip(points, low, high).T))
    return centre, np.asarray(np.linalg.cholesky(spread).T)
