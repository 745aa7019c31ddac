"""No claim passes on a bound that nobody would accept."""

import numpy as np
import pytest

from claims.scattered import build
from samplerspec import sampler
from samplerspec.checks.perform import perform
from samplerspec.claims import claims_of
from samplerspec_reference.diffusion import probability_flow
from samplerspec_reference.integrators import leapfrog


def run(claim_id, adapter):
    (check,) = (c for c in claims_of(adapter.kind.name) if c.id == f"claim.{claim_id}")
    return perform(check, adapter, 0, "default")


def test_a_variance_states_its_bound():
    result = run("overdamped.step-bias.value", build("overdamped", scheme="euler-maruyama"))
    assert result.verdict == "pass"
    assert 0 < result.bound < 0.03


def test_an_error_that_the_allowance_covers_is_no_pass_if_it_is_large():
    result = run("underdamped.oscillator.noise-only", build("underdamped", heat=1.4))
    assert result.verdict == "skip"
    assert "a pass would leave an error" in result.message


@pytest.mark.parametrize(
    "spoil",
    [lambda x: np.full(x.shape, 2.0), np.abs, lambda x: x + (x - 2 * np.sign(x)) / 4],
    ids=["constant", "one mode", "modes a quarter too wide"],
)
@pytest.mark.parametrize("max_steps", [2, 20])
def test_few_steps_do_not_let_a_wrong_output_pass(spoil, max_steps):
    @sampler("diffusion", max_steps=max_steps)
    def wrong(model, z, *, steps):
        return spoil(probability_flow(model, z, steps=200))

    result = run("diffusion.reverse.ode", wrong)
    assert result.verdict == "fail" or "raise max_steps" in result.message


def test_a_noisy_trace_does_not_hide_a_missing_one():
    @sampler("flow")
    def noise(field, x, *, time, steps, seed):
        return x, np.full(len(x), np.random.default_rng(seed).normal(0, 5))

    assert run("flow.log-density-trace", noise).verdict == "skip"


@pytest.mark.parametrize("traits", [{}, {"symplectic": True}], ids=str)
@pytest.mark.parametrize("claim_id", ["euler.energy-blowup", "leapfrog.energy-bounded"])
def test_standing_still_does_not_pass_for_keeping_energy(claim_id, traits):
    @sampler("integrator", **traits)
    def still(target, q, p, *, steps, step_size):
        return q, p

    assert run(f"integrator.{claim_id}", still).verdict == "fail"


def test_an_integrator_that_leaks_late_fails():
    @sampler("integrator", scheme="leapfrog")
    def leaky(target, q, p, *, steps, step_size):
        q, p = leapfrog(target, q, p, steps=steps, step_size=step_size)
        return q, p / 2 if steps > 500 else p

    assert run("integrator.leapfrog.energy-bounded", leaky).verdict == "fail"
