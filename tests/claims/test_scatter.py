"""Late faults fail. Noisy forces, random steps and noise with memory do not."""

import pytest

from claims.scattered import build
from samplerspec.checks.perform import perform
from samplerspec.claims import claims_of

ROOT_NOISE = "overdamped.noise-scaling.root-noise"
KRAMERS = "mixture.first-passage"
MISMATCHED = "underdamped.oscillator.mismatched"
BEAD = "physical.einstein-1905"
CHECKS = {c.id: c for kind in ("overdamped", "underdamped") for c in claims_of(kind)}


def run(claim_id, **habits):
    check = CHECKS[f"claim.{claim_id}"]
    return perform(check, build(check.kind, **habits), 0, "default")


def measured(result):
    return {seen.key: seen.measured for seen in result.measurements}


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"scheme": "euler-maruyama"},
        {"batched": False},
        {"jitter": 0.5, "shared": True},
        {"memory": 0.5},
        {"additive": 1, "gradient_noise": True},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("claim_id", "key"), [(ROOT_NOISE, "variance-eta0.01"), (MISMATCHED, "p2")]
)
def test_noise_that_runs_out_fails_with_what_the_whole_run_gives(claim_id, key, habits):
    result = run(claim_id, late_heat=0, **habits)
    assert result.verdict == "fail"
    assert measured(result)[key] < 0.02


@pytest.mark.parametrize("claim_id", [ROOT_NOISE, MISMATCHED, KRAMERS, "temperature.formula"])
def test_a_sampler_that_heats_late_fails(claim_id):
    assert run(claim_id, late_heat=1.3).verdict == "fail"


def test_an_adapter_that_cannot_afford_the_run_is_told_that_it_was_extrapolated():
    result = run(MISMATCHED, batched=False, dims=(3,))
    assert result.verdict == "pass"
    assert "4,000 steps was extrapolated" in result.message


@pytest.mark.parametrize("habits", [{"relative": 0.5}, {"jitter": 0.5}], ids=str)
@pytest.mark.parametrize("claim_id", [KRAMERS, "overdamped.sgld-is-langevin", MISMATCHED])
def test_scatter_in_each_chain_is_not_read_as_bias(claim_id, habits):
    assert run(claim_id, **habits).verdict == "pass"


def test_bias_is_still_seen_through_scatter():
    assert run(KRAMERS, relative=0.5, pull=1.05).verdict == "fail"


@pytest.mark.parametrize("habits", [{"relative": 0.5}, {"jitter": 0.5}], ids=str)
@pytest.mark.parametrize("claim_id", [KRAMERS, BEAD, MISMATCHED, "overdamped.fokker-planck"])
def test_scatter_that_all_chains_share_is_skipped_with_the_reason(claim_id, habits):
    result = run(claim_id, shared=True, **habits)
    assert result.verdict == "skip"
    assert "share a random step" in result.message


@pytest.mark.parametrize("kind", ["overdamped", "underdamped"])
def test_declared_gradient_noise_passes_or_skips_every_claim(kind):
    adapter = build(kind, additive=3, gradient_noise=True, scheme="euler-maruyama")
    verdicts = {perform(check, adapter, 0, "default").verdict for check in claims_of(kind)}
    assert verdicts == {"pass", "skip"}


@pytest.mark.parametrize("fault", [{"heat": 1.03}, {"pull": 1.03}], ids=str)
@pytest.mark.parametrize("claim_id", [KRAMERS, MISMATCHED])
def test_declared_gradient_noise_hides_neither_heat_nor_bias(claim_id, fault):
    assert run(claim_id, additive=3, gradient_noise=True, **fault).verdict == "fail"


@pytest.mark.parametrize(("claim_id", "memory"), [(KRAMERS, 0.99), (MISMATCHED, 0.9)])
def test_noise_with_a_long_memory_is_still_relaxing(claim_id, memory):
    result = run(claim_id, memory=memory)
    assert result.verdict == "inconclusive"
    assert "still relaxing" in result.message


def test_memory_does_not_excuse_noise_that_stays_wrong():
    assert run(BEAD, memory=0.5, heat=2).verdict == "fail"
