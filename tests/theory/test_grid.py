import numpy as np
import pytest
from scipy.special import ndtr

from samplerspec.theory.grid import Density, cells, kernel, steps_to_leave


def bell(centre, grid):
    return Density.of(lambda x: np.exp(-((x - centre) ** 2) / 2), grid)


@pytest.mark.parametrize("count", [1, 2, 37, 5001])
def test_equal_steps_follow_the_linear_recursion(count):
    end = bell(2, cells(-6, 10, 0.01)).steps(lambda x: 0.99 * x, 0.2, count, cells(-12, 12, 0.14))
    kept = 0.99**count
    variance = kept**2 + 0.04 * (1 - kept**2) / (1 - 0.99**2)
    assert end.mean(lambda x: (x - 2 * kept) ** 2) == pytest.approx(variance, rel=1e-7)
    assert end.below(0.33) == pytest.approx(ndtr((0.33 - 2 * kept) / variance**0.5), abs=1e-7)


def test_a_changing_drift_adds_up():
    density = bell(0, cells(-10, 12, 0.07))
    for push in np.linspace(0, 0.04, 100):
        density = density.step(lambda x, push=push: x + push, 0.1)
    assert density.below(1.0) == pytest.approx(ndtr(-(0.5**0.5)), abs=1e-7)


def test_a_free_walk_leaves_an_interval_widened_by_its_overshoot():
    grid = cells(-2, 2, 0.01)
    steps = steps_to_leave(kernel(lambda x: x, 0.1, grid), np.abs(grid) < 1)
    assert steps.max() == pytest.approx((10 + 0.5826) ** 2 + 0.25, rel=1e-3)
