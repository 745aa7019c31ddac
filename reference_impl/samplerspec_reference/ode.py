"""The classical fourth-order Runge–Kutta method, which stands in for an exact flow."""

from collections.abc import Callable

from samplerspec_reference.types import Array


def solve(velocity: Callable[[Array, float], Array], x: Array, time: float, steps: int) -> Array:
    """Follow dx/dt = velocity(x, t) from t = 0."""
    h = time / steps
    for n in range(steps):
        t = n * h
        a = velocity(x, t)
        b = velocity(x + h / 2 * a, t + h / 2)
        c = velocity(x + h / 2 * b, t + h / 2)
        d = velocity(x + h * c, t + h)
        x = x + h / 6 * (a + 2 * (b + c) + d)
    return x
