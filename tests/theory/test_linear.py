import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from samplerspec.theory import linear

STIFFNESS = np.array([[2.0, 0.6], [0.6, 0.9]])
positive = st.floats(0.2, 3)


@given(positive, positive, positive, positive)
def test_the_true_dynamics_keep_the_boltzmann_law(time, kT, friction, mass):
    step = linear.underdamped(None, STIFFNESS, time, kT, friction, mass)
    assert step.stationary()[:2, :2] == pytest.approx(kT * np.linalg.inv(STIFFNESS))
    assert step.stationary()[2:, 2:] == pytest.approx(kT * mass * np.eye(2), abs=1e-9)


@given(positive)
def test_the_exact_map_is_the_matrix_exponential(time):
    assert linear.overdamped(None, STIFFNESS, time).matrix == pytest.approx(expm(-time * STIFFNESS))


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [("symplectic-euler", 2.005), ("BAOAB", 2.000), ("euler-maruyama", 2.046)],
)
def test_each_scheme_has_its_own_kinetic_temperature(scheme, expected):
    step = linear.underdamped(scheme, 1.0, 0.01, kT=2.0, friction=0.5)
    assert step.stationary()[1, 1] == pytest.approx(expected, abs=5e-4)
