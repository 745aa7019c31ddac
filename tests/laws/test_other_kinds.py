"""Discrete and unadjusted samplers at the edges of their contracts, and under the wrong kind."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplerspec import sampler
from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial
from samplerspec.laws import laws_of
from samplerspec.laws.diagnosis.wrong_kind import instead_of_kernel
from samplerspec.measure import setups
from samplerspec.measure.relaxation import probe
from samplerspec.measure.vanishing_bias import expect_vanishing_bias
from samplerspec.run.job import run_check
from samplerspec_reference import euler_maruyama, random_walk
from samplerspec_reference.discrete import energies_at, heat_bath
from samplerspec_reference.faults.unadjusted import plain, riemannian
from samplerspec_reference.unadjusted import microcanonical


def judge(adapter, name, profile="default"):
    (law,) = (law for law in laws_of(adapter.kind.name) if law.id.endswith(f".{name}"))
    return run_check(adapter, law, 0, profile)


def declared(kind, function, **switches):
    @sampler(kind)
    def adapter(target, x, *, steps, seed, step_size):
        return function(target, x, steps=steps, seed=seed, step_size=step_size, **switches)

    return adapter


@pytest.mark.parametrize(
    ("adapter", "law", "cause"),
    [
        (declared("mcmc", plain), "invariance", "no-accept-test"),
        (declared("mcmc", microcanonical), "invariance", "no-accept-test"),
        (declared("overdamped", microcanonical), "drift", "may-be-unadjusted"),
        (declared("overdamped", random_walk), "drift", "may-be-mcmc"),
    ],
)
def test_a_correct_sampler_of_another_kind_is_told_so(adapter, law, cause):
    assert judge(adapter, law).cause == cause


@pytest.mark.parametrize(("kind", "law"), [("mcmc", "invariance"), ("overdamped", "drift")])
def test_a_sampler_that_fits_no_kind_is_offered_none(kind, law):
    result = judge(declared(kind, riemannian, correction=0.0), law)
    assert result.verdict == "fail"
    assert "may fit" not in (result.explanation or "")


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.floats(-3, 3), st.sampled_from([(euler_maruyama, 1), (plain, 2)]))
def test_the_step_that_is_found_suits_any_scale_and_convention(exponent, convention):
    function, power = convention
    target = setups.plain(3, scale=10**exponent)
    trial = Trial(declared("unadjusted", function), "probe", 0, "default")
    time = probe(trial, target).step_size ** power / power
    assert 0.05 < time * target.curvature < 0.6


@dataclass(frozen=True)
class Dependent:
    """A narrow correlated Gaussian, whose scores are normal only one coordinate at a time."""

    inner = setups.correlated(2).stretched(0.01)
    name, dim, curvature = "dependent target", 2, inner.curvature
    grad, draw, scores = inner.grad, inner.draw, inner.marginal_scores


@pytest.mark.parametrize(
    ("force", "verdict"), [(lambda slope: slope, "pass"), (lambda slope: slope * [1, 2], "fail")]
)
def test_a_vanishing_bias_is_judged_on_any_target(force, verdict):
    check = Check("own", "unadjusted", lambda trial: expect_vanishing_bias(trial, Dependent(), 0.2))
    adapter = declared("unadjusted", plain, force=force)
    assert run_check(adapter, check, 0, "default").verdict == verdict


def test_a_cold_sampler_does_not_pass_where_the_steps_bias_cancels_it():
    assert judge(declared("unadjusted", euler_maruyama, kT=0.9), "distribution").verdict == "fail"


def one_chain(relative=True):
    @sampler("discrete", batched=False, max_dim=4)
    def gibbs(target, x, *, steps, seed):
        rng = np.random.default_rng(seed)
        for site in np.arange(steps * target.dim) % target.dim:
            energies = energies_at(target, x[None], site)[:, 0]
            weights = np.exp(relative * energies.min() - energies)
            x[site] = rng.choice(target.levels, p=weights / weights.sum())
        return x

    return gibbs


def test_a_one_chain_kernel_is_bounded_within_the_cap():
    assert judge(one_chain(), "temperature").bound <= 0.1


def test_an_exception_that_a_constant_in_the_energy_brings_on_is_a_failure():
    result = judge(one_chain(relative=False), "energy-offset")
    assert (result.verdict, result.cause) == ("fail", "energy-exponentiated")


@pytest.mark.parametrize("change", [lambda x: x + 1, lambda x: 0.999 * x])
def test_a_state_out_of_range_or_not_whole_fails(change):
    @sampler("discrete")
    def stray(target, x, *, steps, seed):
        return change(heat_bath(target, x, steps=steps, seed=seed))

    assert judge(stray, "invariance").cause == "out-of-range"


def test_a_kernel_that_hardly_moves_is_neither_passed_nor_failed():
    @sampler("discrete")
    def idle(target, x, *, steps, seed):
        moves = np.random.default_rng([seed, 1]).random((len(x), 1)) < 2e-5 * steps
        return np.where(moves, heat_bath(target, x, steps=1, seed=seed), x)

    assert {judge(idle, law).verdict for law in ("mixing", "temperature")} == {"inconclusive"}


def test_a_kernel_that_leaps_at_any_step_is_not_sent_looking_for_a_small_one():
    asked = []

    @sampler("mcmc")
    def like_a_hot_slice(target, x, *, steps, seed, step_size):
        asked.append(step_size)  # a real one would step out 1/step_size times
        return target.draw(np.random.default_rng(seed), len(x), kT=1.5)

    assert instead_of_kernel(Trial(like_a_hot_slice, "test", 0, "default")) is None
    assert min(asked) >= 0.01
