"""A user's model: its own faults, the adapter's, and what verdicts on it say."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import samplerspec
from samplerspec import Model, UsageError, sampler
from samplerspec_reference.faults import FAULTS

FAULT = {fault.faulty.name: fault.faulty for fault in FAULTS}


def prior(rng, n):
    return {"x": rng.standard_normal(n)}


def simulate(rng, theta):
    return rng.normal(theta["x"])


NORMAL = Model(prior, simulate)


def exact_fit(y, *, draws, seed):
    noise = np.random.default_rng(seed).standard_normal((*np.shape(y), draws))
    return {"x": np.expand_dims(y, -1) / 2 + noise / 2**0.5}


def autoregression(kept, bias=0.0):
    """A kernel whose long-run law is `bias` posterior standard deviations too high."""

    @sampler("posterior-kernel", model=NORMAL)
    def kernel(theta, y, *, steps, seed):
        centre, left = y / 2 + bias / 2**0.5, kept**steps
        noise = np.random.default_rng(seed).normal(0, ((1 - left**2) / 2) ** 0.5, len(y))
        return {"x": centre + left * (theta["x"] - centre) + noise}

    return kernel


def last(adapter, **options):
    return samplerspec.check(adapter, **options).results[-1]


def fixed():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"prior": lambda rng, n: 1 / 0}, r"prior raised ZeroDivisionError at test_models.py:\d+"),
        ({"prior": lambda rng: 0}, "prior raised TypeError"),
        ({"prior": lambda rng, n: rng.random(n)}, "prior returned ndarray, but .* a dict"),
        ({"prior": lambda rng, n: {"x": rng.random((3, n))}}, r"prior returned x of shape \(3, "),
        ({"prior": lambda rng, n: {"x": ["a"] * n}}, "prior returned x with the dtype"),
        ({"prior": lambda rng, n: {"x": np.log(rng.normal(size=n))}}, "prior returned NaN"),
        ({"prior": lambda rng, n: prior(fixed(), n)}, "prior ignores its generator"),
        ({"prior": lambda rng, n: prior(np.random, n)}, "prior ignores its generator"),
        ({"prior": lambda rng, n: {"x": np.full(n, rng.random())}}, "prior shares one draw of x"),
        ({"simulate": lambda rng, theta: theta["y"]}, "simulator raised KeyError"),
        ({"simulate": lambda rng, theta: rng.random(5)}, "simulator returned data of shape"),
        ({"simulate": lambda rng, theta: {"y": np.log(theta["x"])}}, "returned NaN .* in y"),
        ({"simulate": lambda rng, theta: simulate(fixed(), theta)}, "simulator ignores its"),
        ({"simulate": lambda rng, theta: simulate(np.random, theta)}, "simulator ignores its"),
        ({"simulate": lambda rng, theta: theta["x"] + rng.random()}, "simulator shares one draw"),
        ({"quantities": {"q": lambda theta, y: y.sum()}}, "quantity q returned q of shape"),
        ({"quantities": {"q": lambda theta, y: np.log(y)}}, "quantity q returned NaN"),
        ({"prior": lambda rng: prior(fixed(), ()), "batched": False}, "prior ignores its"),
        (
            {"prior": lambda rng: prior(rng, rng.integers(1, 3)), "batched": False},
            "prior returned x of shape",
        ),
    ],
)
def test_a_models_fault_is_one_error_that_clears_the_sampler(changes, said):
    adapter = sampler("posterior-fit", model=replace(NORMAL, **changes))(exact_fit)
    first, *rest = samplerspec.check(adapter).results
    assert first.verdict == "error"
    assert re.match(f"the model is at fault, not the sampler: .*{said}", first.message)
    assert {result.verdict for result in rest} == {"skip"}
    assert last(adapter, select="calibration").verdict == "error"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda x: {"mu": x}, r"does not match the model's .* names \['mu'\], but .* \['x'\]"),
        (lambda x: {"x": x.T}, r"x of shape \(128, 11\), but it should have \(11, 128\)"),
        (lambda x: x, "returned ndarray, but should return a dict"),
    ],
)
def test_a_fit_of_another_form_is_an_error(change, said):
    @sampler("posterior-fit", model=NORMAL)
    def fit(y, *, draws, seed):
        return change(exact_fit(y, draws=draws, seed=seed)["x"])

    result = last(fit, select="contract")
    assert result.verdict == "error"
    assert re.search(said, result.message)


def test_a_wrong_declaration_is_refused():
    with pytest.raises(UsageError, match="needs model="):
        sampler("posterior-fit")
    with pytest.raises(UsageError, match=r"should be a samplerspec\.Model"):
        sampler("posterior-kernel", model=prior)
    with pytest.raises(UsageError, match="simulate is None, but should be a function"):
        Model(prior, None)


def test_fractions_for_an_integer_parameter_fail():
    counts = Model(lambda rng, n: {"x": rng.poisson(3, n)}, simulate)
    result = last(sampler("posterior-fit", model=counts)(exact_fit), select="contract")
    assert result.verdict == "fail"
    assert "values of x" in result.message


@pytest.mark.parametrize("batched", [True, False])
def test_a_model_of_one_draw_serves_either_adapter_with_quantities_of_any_name(batched):
    quantities = {"x": lambda theta, y: math.exp(theta["x"]), "{y}": lambda theta, y: y}
    model = Model(lambda rng: {"x": rng.normal()}, simulate, quantities, batched=False)
    fit = sampler("posterior-fit", model=model, batched=batched)(exact_fit)
    assert samplerspec.check(fit, profile="quick")


@pytest.mark.parametrize("kept", [0.0, 0.9, 0.98])
@pytest.mark.parametrize("bias", [0.0, 0.03, 0.1, 0.4])
def test_a_kernels_bound_covers_its_long_run_bias_however_slow_it_is(kept, bias):
    result = last(autoregression(kept, bias), select="bias")
    if result.verdict == "pass":
        assert bias < result.bias <= 0.3
    else:
        assert bias > 0
        assert result.bias is None


def test_a_kernel_that_barely_moves_gets_no_bound():
    result = last(autoregression(1 - 1e-7, bias=1.0), select="bias")
    assert result.verdict == "inconclusive"
    assert result.message.startswith("x mixes too slowly")


def test_a_kernel_that_is_stuck_for_most_data_gets_no_bound():
    @sampler("posterior-kernel", model=NORMAL)
    def choosy(theta, y, *, steps, seed):
        moved = autoregression(0.0)(theta, y, steps=steps, seed=seed)
        return {"x": np.where(y > 2, moved["x"], theta["x"])}

    assert last(choosy, select="bias").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("most", "verdict"), [(1, "inconclusive"), (99, "inconclusive"), (500, "pass")]
)
def test_a_dear_fit_is_called_no_more_than_it_allows(most, verdict):
    calls = []

    @sampler("posterior-fit", model=NORMAL, batched=False, max_fits=most)
    def dear(y, *, draws, seed):
        calls.append(seed)
        return exact_fit(y, draws=draws, seed=seed)

    result = last(dear, select="calibration")
    assert result.verdict == verdict
    assert len(set(calls)) == len(calls) <= most
    assert "raise max_fits" in result.message or 0.25 < result.bias <= 0.5


@pytest.mark.parametrize(
    ("fault", "check", "said"),
    [
        ("schools_shape_one_short", "invariance", "tau is too high"),
        ("schools_last_school_skipped", "moves", "(effect[7])"),
        ("regress_factorised", "calibration", "correlation of beta[0] and beta[1] is too high"),
    ],
)
def test_a_failure_names_the_parameter(fault, check, said):
    assert said in last(FAULT[fault], select=check).message


def test_the_ranks_of_a_wrong_fit_leave_their_band():
    def outside(figure):
        curve, band = figure.series
        return np.any(np.abs(curve.y) > band.y[: len(curve.y)])

    assert all(map(outside, last(FAULT["regress_too_narrow"]).figures))
    assert not any(map(outside, last(sampler("posterior-fit", model=NORMAL)(exact_fit)).figures))
