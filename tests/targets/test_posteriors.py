"""Bounds, priors, evidence, walled targets, and draws by quadrature."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from samplerspec import Density
from samplerspec.errors import TargetError
from samplerspec.examples import banana
from samplerspec.measure import setups
from samplerspec.measure.jacobian import jacobian

FAMILIES = [
    *(setups.plain, setups.narrow, setups.broad, setups.correlated, setups.skewed, setups.bimodal),
    *(setups.heavy_tailed, setups.double_well, setups.box, setups.half_line, setups.far),
    *(setups.ill_scaled, setups.separated, setups.walled, setups.boxed, setups.half_lines),
]
every_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)


def drawn(target, count=20_000):
    return target.draw(np.random.default_rng(0), count)


@every_family
def test_the_energy_is_finite_just_inside_the_bounds_and_not_outside(family):
    target = family(3)
    x, (low, high) = drawn(target, 1), target.bounds
    for walls, inward in (low, 1e-6), (high, -1e-6):
        for axis in np.flatnonzero(np.isfinite(walls)):
            points = np.repeat(x, 2, axis=0)
            points[:, axis] = walls[axis] + np.array([inward, -inward])
            with np.errstate(invalid="ignore"):
                assert np.isfinite(target.energy(points)).tolist() == [True, False]
    assert np.all((low < drawn(target)) & (drawn(target) < high))


@every_family
def test_the_prior_is_wider_off_the_origin_and_makes_up_the_energy(family):
    target = family(3)
    x, prior = drawn(target), target.prior
    assert np.all((prior.sd > 1.5 * x.std(axis=0)) & (prior.sd < 5 * x.std(axis=0)))
    assert np.all(abs(prior.mean) > 0.7 * prior.sd)
    log_density = stats.norm(prior.mean, prior.sd).logpdf(x).sum(axis=1)
    assert np.allclose(prior.log_density(x), log_density)
    assert np.allclose(target.log_likelihood(x) + log_density, -target.energy(x))


@pytest.mark.parametrize("target", [setups.correlated(2), setups.raised(setups.skewed(2), 3.0)])
def test_the_evidence_is_the_integral(target):
    axis = np.linspace(-25, 35, 601)
    density = np.exp(-target.energy(np.stack(np.meshgrid(axis, axis), axis=-1)))
    total = integrate.simpson(integrate.simpson(density, x=axis), x=axis)
    assert target.log_evidence == pytest.approx(np.log(total), abs=1e-4)


@given(st.integers(1, 5), st.integers(0, 1000))
def test_a_walled_targets_scores_carry_its_density_to_the_normal_one(dim, seed):
    target = setups.walled(dim)
    x = target.place(np.random.default_rng(seed).uniform(0.05, 0.95, (1, dim)))[0]
    stretch = np.linalg.slogdet(jacobian(target.scores, x, 1e-6))[1]
    assert -target.energy(x) == pytest.approx(stats.norm.logpdf(target.scores(x)).sum() + stretch)
    slope = jacobian(lambda x: target.energy(x)[:, None], x, 1e-6)[0]
    assert target.grad(x) == pytest.approx(slope, abs=1e-6)


LAWS = [stats.norm, stats.expon, stats.uniform, lambda *given: stats.t(3, *given)]


@settings(max_examples=15)
@given(st.sampled_from(LAWS), st.floats(-50, 50), st.floats(-3, 2))
def test_quadrature_finds_a_law_wherever_it_lies_and_however_wide(law, place, log_width):
    exact = law(place, max(10**log_width, (law is stats.uniform) * abs(place) / 100))
    x = drawn(Density(lambda x: -exact.logpdf(x[:, 0]), dim=1))
    assert stats.kstest(x[:, 0], exact.cdf).pvalue > 1e-6


def test_quadrature_draws_the_banana():
    x, y = drawn(banana, 200_000).T
    for standard in (x / 2, 2 * (y - x**2 / 4)):
        assert stats.kstest(standard, "norm").pvalue > 1e-6


@pytest.mark.parametrize(
    ("energy", "dim", "said"),
    [
        (lambda x: 0 * x[:, 0], 1, "does not fall off"),
        (lambda x: np.full(len(x), np.nan), 1, "finite nowhere"),
        (lambda x: x[:, 0] ** 2 + 1e8 * (x[:, 0] - x[:, 1] ** 3) ** 2, 2, "give draw="),
        (lambda x: np.sum(x * x, axis=1), 3, "give it draw="),
    ],
)
def test_quadrature_says_when_it_cannot(energy, dim, said):
    with pytest.raises(TargetError, match=said):
        drawn(Density(energy, dim))
