"""A reading fails a declared scheme from 0.01%, and otherwise only aims a test or gives a bound."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import wraps

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplerspec
from samplerspec import Sampler
from samplerspec_reference import baoab, euler_maruyama, hmc, mala, random_walk
from samplerspec_reference.faults import FAULTS
from zoo import misleading

FAULT = {fault.faulty.name: fault for fault in FAULTS}
SLIGHT = [name for name in FAULT if "slightly" in name and name.startswith("declared")]
READABLE = [random_walk, mala, hmc, euler_maruyama, baoab]


def law(sampler, name, seed=0):
    (result,) = samplerspec.check(sampler, seed=seed, select=f"{sampler.kind.name}.{name}").results
    return result


def one_chain(sampler):
    @wraps(sampler.function)
    def advance(target, *states, **given):
        ends = sampler(target, *(state[None] for state in states), **given)
        return tuple(end[0] for end in ends) if isinstance(ends, tuple) else ends[0]

    return Sampler(advance, sampler.kind, replace(sampler.traits, batched=False))


def heated(sampler, error, **traits):
    @wraps(sampler.function)
    def advance(target, *states, **given):
        if "kT" in given:
            return sampler(target, *states, **given | {"kT": (1 + error) * given["kT"]})
        return sampler(replace(target, scale=(1 + error) ** 0.5 * target.scale), *states, **given)

    return Sampler(advance, sampler.kind, replace(sampler.traits, **traits))


@pytest.mark.parametrize("name", SLIGHT)
def test_a_fault_of_two_in_a_thousand_fails_its_scheme_on_one_chain_too(name):
    result = law(one_chain(FAULT[name].faulty), "scheme")
    assert result.verdict == "fail"
    assert result.cause in FAULT[name].causes
    assert "read off exactly" in result.message


@settings(max_examples=25)
@given(st.sampled_from(READABLE), st.floats(-3.7, -1), st.sampled_from([-1, 1]), st.integers(0, 99))
def test_a_declared_scheme_fails_from_the_resolution_on(sampler, exponent, sign, seed):
    assert law(heated(sampler, sign * 10**exponent), "scheme", seed).verdict == "fail"
    assert law(heated(sampler, sign * 1e-5), "scheme", seed).verdict == "pass"


@pytest.mark.parametrize("sampler", READABLE, ids=lambda sampler: sampler.name)
def test_a_reading_gives_one_chain_an_exact_bound(sampler):
    result = law(one_chain(heated(sampler, 0, scheme=None)), "temperature")
    assert result.verdict == "pass"
    assert result.bound < 1e-4
    assert "read off exactly" in result.message


@pytest.mark.parametrize(
    "name",
    ["hamiltonian_hot_momenta", "langevin_energy_tempered", "brownian_hot", "splitting_cold"],
)
def test_two_per_cent_in_one_chain_fail_by_sampling_with_nothing_declared(name):
    result = law(one_chain(FAULT[name].faulty), "temperature")
    assert result.verdict == "fail"
    assert result.cause in FAULT[name].causes
    assert all(seen.low < seen.high for seen in result.measurements if seen.verdict == "fail")
    assert "2%" in result.message or "0.98" in result.message


@pytest.mark.parametrize("sampler", [mala, baoab], ids=lambda sampler: sampler.name)
def test_an_error_too_small_to_confirm_is_shown_and_does_not_fail(sampler):
    result = law(heated(sampler, 2e-4, scheme=None), "temperature")
    assert result.verdict == "pass"
    assert result.bound > 2e-4
    assert "0.02%" in result.message
    assert "declaring scheme=" in result.message


def test_a_floor_on_rare_acceptances_gets_no_exact_bound():
    result = law(FAULT["walk_fat_tails"].faulty, "temperature")
    assert "out of balance" in result.message


def test_an_adapter_that_cannot_be_steered_is_sampled_and_told_why():
    result = law(misleading.threaded_noise, "scheme")
    assert result.verdict == "pass"
    assert "sampled, since" in result.message


@pytest.mark.parametrize("name", ["declared_langevin_step_halved", "declared_baoab_is_obabo"])
def test_a_scheme_that_cannot_be_steered_still_fails_by_sampling(name):
    faulty = FAULT[name].faulty

    @wraps(faulty.function)
    def in_another_thread(*arguments, **given):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(faulty, *arguments, **given).result()

    result = law(Sampler(in_another_thread, faulty.kind, faulty.traits), "scheme")
    assert result.verdict == "fail"
    assert "sampled, since" in result.message


MISLEADING = [value for value in vars(misleading).values() if isinstance(value, Sampler)]


@pytest.mark.parametrize("sampler", MISLEADING, ids=lambda sampler: sampler.name)
def test_a_misleading_sampler_is_not_accused(sampler):
    few = Sampler(sampler.function, sampler.kind, replace(sampler.traits, max_dim=16))
    report = samplerspec.check(few, select="(scheme or temperature) and not claim")
    assert report.ok, report
    if sampler.traits.scheme == "mala":
        assert {law(few, "scheme", seed).verdict for seed in range(1, 6)} == {"pass"}


def test_a_fault_that_begins_at_the_second_step_gets_no_exact_bound():
    @samplerspec.sampler("mcmc")
    def stale_gradient(target, x, *, steps, seed, step_size):
        rng, h, slope = np.random.default_rng(seed), step_size, target.grad(x)
        for _ in range(steps):
            z = rng.standard_normal(x.shape)
            y = x - h * slope + (2 * h) ** 0.5 * z
            slope = target.grad(y)  # and kept, even if y is rejected
            hastings = np.sum(z**2 / 2 - (x - y + h * slope) ** 2 / (4 * h), axis=1)
            moves = np.log(rng.random(len(x))) < target.energy(x) - target.energy(y) + hastings
            x = np.where(moves[:, None], y, x)
        return x

    assert "not one step repeated" in law(stale_gradient, "temperature").message
    result = law(stale_gradient, "invariance")
    assert (result.verdict, result.cause) == ("fail", "state-leaks")


@pytest.mark.parametrize("sampler", [random_walk, baoab], ids=lambda sampler: sampler.name)
@pytest.mark.parametrize("when", ["late", "in many dimensions"])
def test_a_fault_that_one_small_step_does_not_show_gets_no_exact_bound(sampler, when):
    hot = heated(sampler, 0.002)

    @wraps(sampler.function)
    def confined(target, *states, **given):
        faulty = given["steps"] > 30 if when == "late" else target.dim > 30
        return (hot if faulty else sampler)(target, *states, **given)

    result = law(one_chain(Sampler(confined, sampler.kind, sampler.traits)), "temperature")
    assert result.verdict == "fail" or result.bound > 0.002
