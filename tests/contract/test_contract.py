"""Misuse gets a message that names the cause and the mend."""

import re

import numpy as np
import pytest

import samplerspec
from samplerspec import UsageError, sampler


def walk(target, x, *, steps, seed, step_size):
    return x


@pytest.mark.parametrize(
    ("kind", "traits", "said"),
    [
        ("langevin", {}, "unknown kind 'langevin'.*overdamped"),
        (walk, {}, r"write @samplerspec.sampler\(KIND\)"),
        ("mcmc", {"reversable": True}, "unknown trait 'reversable'.*reversible"),
        ("mcmc", {"scheme": "slice"}, "unknown scheme 'slice'.*rwm, mala, hmc, nuts"),
        ("underdamped", {"scheme": "BAB"}, "another splitting"),
        ("overdamped", {"order": 0}, "order is 0, but should be a positive number"),
        ("mcmc", {"mass": "full"}, "'diagonal' or 'dense'"),
        ("mcmc", {"dims": ()}, "positive integers"),
    ],
)
def test_a_bad_declaration_is_refused(kind, traits, said):
    with pytest.raises(UsageError, match=said):
        sampler(kind, **traits)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda target, x, *, steps, seed, step_size, heat: x, r"unknown parameter 'heat'.*\[kT\]"),
        (lambda target, x, *, steps, step_size: x, "does not take seed"),
        (lambda x, steps, seed, step_size: x, "2 positional"),
    ],
)
def test_a_bad_signature_is_refused(function, said):
    with pytest.raises(UsageError, match=said):
        sampler("overdamped")(function)


def test_a_sampler_stays_callable_and_lists_what_it_does_not_take():
    adapter = sampler("overdamped")(walk)
    assert adapter(None, 3, steps=1, seed=1, step_size=0.1) == 3
    assert (adapter.name, adapter.untested) == ("walk", ("kT", "friction"))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda q, p: q, "should return the pair q, p"),
        (lambda q, p: (q, p[0]), r"returned the shape \(3,\), but should return p"),
        (lambda q, p: (q, None), "returned NoneType"),
        (lambda q, p: (q, p * 1j), "an array of complex128"),
        (lambda q, p: 1 / 0, r"raised ZeroDivisionError at test_contract.py:\d+"),
    ],
)
def test_a_broken_answer_is_one_error(answer, said):
    adapter = sampler("integrator")(lambda target, q, p, *, steps, step_size: answer(q, p))
    first, *rest = samplerspec.check(adapter).results
    assert first.verdict == "error"
    assert re.search(said, first.message)
    assert {result.verdict for result in rest} == {"skip"}


def test_arguments_arrive_as_promised():
    calls = []

    @sampler("overdamped", batched=False, dims=(5,), warmup=3)
    def spy(target, x, *, steps, seed, step_size, kT=None, spare="kept"):
        calls.append((x.shape, x.dtype, steps >= 3, type(seed), type(step_size), type(kT), spare))
        x[:] = 0
        return x

    samplerspec.check(spy, select="contract or drift")
    assert set(calls) == {((5,), np.dtype(float), True, int, float, float, "kept")}
