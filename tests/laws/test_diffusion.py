"""A diffusion sampler is held to its rule, and a rule excuses nothing else."""

from dataclasses import replace
from functools import wraps
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplerspec
from samplerspec import Sampler, UsageError, sampler
from samplerspec.checks.trial import Trial
from samplerspec.measure.denoising.recording import record
from samplerspec.measure.denoising.replay import replay
from samplerspec.targets.models import narrow, two_modes, usual, wide
from samplerspec.theory.denoising import STEPS
from samplerspec_reference import probability_flow
from samplerspec_reference.faults.denoising import FAULTS, ddim, ddpm
from zoo.correct import diffusion, diffusion_rules

FAULT = {fault.faulty.name: fault for fault in FAULTS}


def only(subject, law):
    (result,) = samplerspec.check(subject, select=f"diffusion.{law}").results
    return result


def declaring(subject, **traits):
    return Sampler(subject.function, subject.kind, replace(subject.traits, **traits))


@pytest.mark.parametrize("name", FAULT)
def test_the_replay_fails_a_fault_with_its_step_level_and_cause(name):
    result = only(FAULT[name].faulty, "scheme")
    assert result.verdict == "fail"
    assert "step" in result.message and "sigma/alpha = " in result.message
    if name != "ddpm_noise_in_blocks":
        assert {result.cause} == (FAULT[name].causes or {None})


@pytest.mark.parametrize(
    ("name", "place"),
    [("ddpm_one_step_loud", "step 5 of a run of 10"), ("ddim_stride_rounded_down", "a run of 30")],
)
def test_the_step_named_is_the_faulty_one(name, place):
    assert place in only(FAULT[name].faulty, "scheme").message


@pytest.mark.parametrize("name", ["ddim_stops_early", "ddpm_forward_variance"])
def test_a_single_point_shows_a_fault(name):
    assert only(FAULT[name].faulty, "single-point").verdict == "fail"


@pytest.mark.parametrize("name", [name for name in FAULT if name != "heun_as_euler"])
def test_an_undeclared_fault_is_not_excused(name):
    assert only(declaring(FAULT[name].faulty, scheme=None), "limit").verdict == "inconclusive"


@pytest.mark.parametrize("most", [1, 2, 20])
@pytest.mark.parametrize("subject", [diffusion.rectified_flow, diffusion.karras_ancestral])
def test_an_undeclared_rule_passes_at_any_step_count(subject, most):
    result = only(declaring(subject, max_steps=most), "limit")
    assert result.verdict == "pass"
    assert "it follows dd" in result.message


@pytest.mark.parametrize(
    ("subject", "how"),
    [
        (ddim.mended, "read off exactly"),
        (declaring(ddpm.mended, max_steps=20), "derived from the rule"),
        (declaring(probability_flow, max_steps=20), "read off exactly"),
    ],
)
def test_the_reported_error_is_that_of_many_draws(subject, how):
    result, model = only(subject, "step-error"), usual(1)
    spread, centre = (m.measured for m in result.measurements if f"20 steps ({how})" in m.key)
    z = np.random.default_rng(0).standard_normal((200_000, 1))
    seed = {"seed": 1} if "seed" in subject.parameters else {}
    scores = model.scores(subject(model, z, steps=20, **seed))
    assert scores.var() == pytest.approx(spread, rel=0.016)  # five standard errors
    assert scores.mean() == pytest.approx(centre, abs=0.011)
    assert result.figures[0].series[0].x[:2] == [10, 20]


def test_a_record_that_cannot_be_read_is_said_and_not_blamed():
    result = only(diffusion_rules.transposed_euler, "scheme")
    assert result.verdict == "skip"
    assert "cannot be read" in result.message


def test_an_adapter_that_takes_only_the_plain_model_is_not_in_error():
    @wraps(ddim.function)
    def picky(model, z, *, steps):
        assert type(model) is type(usual(1))
        return ddim.mended(model, z, steps=steps)

    assert only(sampler("diffusion", scheme="ddim")(picky), "scheme").verdict == "skip"


@pytest.mark.parametrize("ends", [(1, -1), (0, np.inf), (0,), 1.0, "01", (0, 1, 2)])
def test_a_range_must_be_two_rising_numbers(ends):
    with pytest.raises(UsageError, match="data_range"):
        sampler("diffusion", data_range=ends)


@given(
    st.sampled_from([usual, narrow, wide, two_modes]),
    st.floats(-300, 300),
    st.floats(0.01, 300),
    st.floats(1, 8),
)
def test_data_fit_any_range(family, low, length, widths):
    model = family(1).inside((low, low + length), widths)
    for mean, sd in zip(model.means, model.sds, strict=True):
        assert low - 1e-9 <= mean - widths * sd < mean + widths * sd <= low + length + 1e-9


@given(
    st.lists(st.integers(-40, 40), min_size=2, max_size=12, unique=True),
    st.sampled_from([lambda s: 1.0, lambda s: 1 / np.hypot(1, s), lambda s: 1 / (1 + s)]),
    st.sampled_from([0.0, 2e-4]),
)
def test_a_replay_sees_just_the_error_on_any_levels_in_any_scaling(exponents, alpha_of, error):
    levels = [*np.exp(np.sort(exponents)[::-1] / 10), 0.0]

    @sampler("diffusion")
    def euler(model, z, *, steps):
        x = np.hypot(1, levels[0]) * z
        for now, then in pairwise(levels):
            alpha = alpha_of(now)
            x = x + (then - now) * model.predict("epsilon", alpha * x, alpha, alpha * now)
            x = x + error * (now == levels[0]) * 2 * max(abs(x).max(), np.hypot(2, then))
        return x

    trial = Trial(euler, "replay", 0, "default")
    path = record(trial, two_modes(8), trial.rng.standard_normal((4, 8)), len(exponents))
    distances = [value for _, value in replay(path, STEPS["ddim"], None)]
    assert distances[0] > path.precision if error else max(distances) < 1e-9
