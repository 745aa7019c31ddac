import numpy as np
import pytest
from scipy import stats

from samplerspec.theory import radial
from samplerspec.theory.oscillator import step_matrix

WALK, HMC = radial.random_walk(100, 0.24), radial.hmc(100, 0.15, 10)


def test_the_walks_acceptance_follows_from_the_length_of_its_proposal():
    # Given |z|, ΔU is normal with half its variance as its mean, and accepts 2Φ(−s|z|/2).
    expected = stats.chi(100).expect(lambda z: 2 * stats.norm.cdf(-0.12 * z), lb=5, ub=16)
    assert WALK.stationary @ WALK.acceptance == pytest.approx(expected, abs=1e-6)


def test_hmc_accepts_as_fishers_law_says():
    # ΔH is a difference of two χ², and a reversible proposal accepts 2 P(ΔH < 0).
    matrix = np.linalg.matrix_power(step_matrix("leapfrog", 0.15), 10)
    low, high = np.linalg.eigvalsh(matrix.T @ matrix) - 1
    expected = 2 * stats.f(100, 100).cdf(-low / high)
    assert HMC.stationary @ HMC.acceptance == pytest.approx(expected, abs=1e-6)


def test_the_walks_correlation_follows_from_its_mean_squared_jump():
    jump = stats.chi(100).expect(
        lambda z: (0.24 * z) ** 2 * 2 * stats.norm.cdf(-0.12 * z), lb=5, ub=16
    )
    assert WALK.autocorrelation(1) == pytest.approx(1 - jump / 200, abs=1e-5)


def test_a_run_starts_at_the_origin_and_settles():
    assert WALK.occupancy(1) @ WALK.acceptance == pytest.approx((1 + 0.24**2) ** -50, rel=1e-3)
    assert WALK.occupancy(10**8) == pytest.approx(WALK.stationary, abs=1e-5)


def test_independent_draws_have_the_usual_error_in_their_correlation():
    assert radial.autocorrelation_error(0.0, 3, 400) == pytest.approx(1 / 20)
