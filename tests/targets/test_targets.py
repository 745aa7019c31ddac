"""Each target's gradient, expression and draws, held against its energy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from samplerspec.measure import setups
from samplerspec.targets.fields import linear_field
from samplerspec.targets.models import Model
from samplerspec.targets.particles import Molecule
from samplerspec.targets.product import flat, gaussian, ramp

FAMILIES = [
    setups.plain,
    setups.correlated,
    setups.skewed,
    setups.heavy_tailed,
    setups.bimodal,
    setups.double_well,
    setups.box,
    setups.half_line,
    lambda dim: gaussian(dim, centre=-3.0, scale=0.1, spread=100.0),
]
PROPER = [*(family(dim) for family in FAMILIES for dim in (1, 3)), Molecule(2), Molecule(4)]
every = pytest.mark.parametrize("target", [*PROPER, flat(2), ramp(2)], ids=lambda t: t.name)


def points(target, count=5):
    rng = np.random.default_rng(0)
    return target.draw(rng, count) if target in PROPER else rng.normal(size=(count, target.dim))


def differences(function, x, nudge=1e-6):
    steps = nudge * np.eye(x.size).reshape(x.size, *x.shape)
    return (function(x + steps) - function(x - steps)) / (2 * nudge)


@every
def test_the_gradient_is_the_energys(target):
    for x in points(target):
        assert target.grad(x).ravel() == pytest.approx(differences(target.energy, x), abs=1e-5)


@every
def test_the_expression_is_the_energy(target):
    names = [f"x{i}" for i in range(target.dim)]
    functions = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": abs}
    with np.errstate(all="ignore"):
        for x in [*points(target), *(points(target) * 3 - 4)]:
            value = eval(
                target.expression(names), functions | dict(zip(names, x.ravel(), strict=True))
            )
            assert value == pytest.approx(target.energy(x), nan_ok=True, abs=1e-9)


@every
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_batch_keeps_its_shape_and_dtype(target, dtype):
    x = points(target, 6).astype(dtype)
    x = x.reshape(2, 3, *x.shape[1:])
    assert (target.energy(x).shape, target.energy(x).dtype) == ((2, 3), dtype)
    assert (target.grad(x).shape, target.grad(x).dtype) == (x.shape, dtype)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kT", [0.4, 1.0])
def test_scores_are_the_quantiles_of_the_boltzmann_weight(family, kT):
    target = family(1)
    low, high = target.place(np.array(target.shape.reach)[:, None]).ravel()
    cuts = np.sort(points(target).ravel())
    pieces = [
        integrate.quad(lambda x: np.exp(-target.energy([x]) / kT), a, b, limit=200)[0]
        for a, b in zip([low, *cuts], [*cuts, high], strict=True)
    ]
    below = np.cumsum(pieces)[:-1] / sum(pieces)
    assert stats.norm.cdf(target.scores(cuts[:, None], kT).ravel()) == pytest.approx(
        below, abs=2e-6
    )


@pytest.mark.parametrize("target", PROPER, ids=lambda t: t.name)
def test_draws_have_independent_normal_scores(target):
    z = target.scores(target.draw(np.random.default_rng(0), 20_000, 0.6), 0.6)
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-6
    assert z.T @ z / len(z) == pytest.approx(np.eye(z.shape[1]), abs=6 * (2 / len(z)) ** 0.5)


@pytest.mark.parametrize("target", [setups.correlated(3), Molecule(3)], ids=lambda t: t.name)
def test_draws_satisfy_the_virial_theorem(target):
    x = target.draw(np.random.default_rng(0), 50_000, 1.7)
    virial = (x * target.grad(x)).reshape(len(x), -1).sum(axis=1)
    freedoms = target.dim - 3 * isinstance(target, Molecule)
    assert virial.mean() == pytest.approx(1.7 * freedoms, abs=6 * stats.sem(virial))


def test_outside_the_support_the_energy_is_inf_or_nan():
    with np.errstate(invalid="ignore"):
        assert setups.box(2).energy([0.7, 9.0]) == np.inf
        assert np.isnan(setups.half_line(2).energy([1.0, -9.0]))


MODELS = [Model((1.0,), (2.0,), (0.9,)), Model((0.3, 0.7), (-1.5, 1.0), (0.5, 0.6))]


@given(
    st.sampled_from(MODELS), st.floats(-3, 3), st.sampled_from([0, 0.1, 0.8, 1]), st.floats(0.2, 3)
)
def test_predictions_are_posterior_means(model, x, alpha, sigma):
    data = np.linspace(-10, 12, 20_001)
    prior = stats.norm.pdf(data[:, None], model.means, model.sds) @ model.weights
    noise = (x - alpha * data) / sigma
    weight = prior * np.exp((np.min(noise**2) - noise**2) / 2)
    for what, value in {
        "sample": data,
        "epsilon": noise,
        "score": -noise / sigma,
        "v": alpha * noise - sigma * data,
        "flow": noise - data,
    }.items():
        predicted = model.predict(what, np.array([x]), alpha, sigma)
        assert predicted == pytest.approx(np.average(value, weights=weight), abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_a_models_draws_have_normal_scores(model):
    z = model.scores(model.draw(np.random.default_rng(0), 20_000))
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-6


@given(st.floats(0, 2), st.floats(-1, 1))
def test_a_fields_jacobian_and_divergence_are_its_derivatives(t, ripple):
    field, x = linear_field([[-1, 2], [-0.5, 0.3]], ripple), np.array([0.4, -1.1])
    jacobian = differences(lambda x: field(x, t), x).T
    assert field.jacobian(x, t) == pytest.approx(jacobian, abs=1e-6)
    assert field.divergence(x, t) == pytest.approx(np.trace(jacobian), abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dim", [1, 3])
def test_one_point_gets_what_it_would_in_a_batch(family, dim):
    target = setups.raised(family(dim), 7.0)
    x = 3 * np.random.default_rng(0).standard_normal((20, dim))  # some lie outside a support
    with np.errstate(all="ignore"):
        for function in (target.energy, target.grad):
            np.testing.assert_allclose([function(point) for point in x], function(x), rtol=1e-12)
