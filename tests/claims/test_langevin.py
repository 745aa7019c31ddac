"""The Langevin claims: their exact values, and that they tell awkward samplers from faulty ones."""

import numpy as np
import pytest

from samplerspec import sampler
from samplerspec.checks.perform import perform
from samplerspec.claims import all_claims
from samplerspec.claims.topics import mixture, underdamped
from samplerspec.theory.spring import P
from samplerspec_reference.langevin import baoab, euler_maruyama, underdamped_euler
from samplerspec_reference.metropolis import random_walk
from zoo.correct.overdamped import (
    global_seed_langevin,
    leimkuhler_matthews,
    tamed_by_norm,
    unrepeatable_langevin,
)
from zoo.correct.underdamped import bbk, coin_flip_euler, one_atom_baoab

ETA_NOISE = "overdamped.noise-scaling.eta-noise"
ROOT_NOISE = "overdamped.noise-scaling.root-noise"
FORMULA = "temperature.formula"
KRAMERS = "mixture.first-passage"
MISMATCHED = "underdamped.oscillator.mismatched"


def run(claim_id, adapter, profile="default"):
    return perform(all_claims()[claim_id].check, adapter, 0, profile)


def measured(result):
    return {seen.key: seen for seen in result.measurements}


def altered(original, change, **traits):
    """A reference sampler that is handed other parameters than it was asked for."""

    def overdamped(target, x, *, steps, seed, step_size, kT, friction):
        given = {"steps": steps, "step_size": step_size, "kT": kT, "friction": friction}
        return original(target, x, seed=seed, **given | change(given))

    def inertial(target, q, p, *, steps, seed, step_size, kT, friction):
        given = {"steps": steps, "step_size": step_size, "kT": kT, "friction": friction}
        return original(target, q, p, seed=seed, **given | change(given))

    kind = original.kind.name
    return sampler(kind, **traits)(overdamped if kind == "overdamped" else inertial)


def claims_on(kind):
    topics = "overdamped", "double-well", "temperature", "underdamped", "mixture"
    return [
        name
        for name, claim in all_claims().items()
        if name.startswith(topics) and claim.check.kind == kind
    ]


@pytest.mark.parametrize(
    ("claim_id", "key", "value", "rounding"),
    [
        (ETA_NOISE, "variance-eta0.01", 0.01 / 1.99, 1e-12),
        (ROOT_NOISE, "variance-eta0.01", 2 / 1.99, 1e-12),
        ("double-well.boltzmann", "left-kt0.5", 0.8656, 5e-5),
        ("double-well.langevin", "left-zeta1-d0.5", 0.8640, 5e-5),
        (MISMATCHED, "p2", 2.005, 5e-4),
        ("underdamped.oscillator.noise-only", "p2", 24.7, 0.05),
        ("underdamped.free-diffusion.measured", "zeta0.5", 1.8, 5e-4),
        (KRAMERS, "left-to-right", 412, 0.5),
        (KRAMERS, "right-to-left", 1647, 0.5),
        ("mixture.barrier.height", "noise0", 6.630, 5e-4),
        ("mixture.barrier.height", "noise0.5", 2.648, 5e-4),
        ("mixture.barrier.height", "noise1", 0.331, 5e-4),
    ],
)
def test_theory_gives_the_known_value(claim_id, key, value, rounding):
    known = all_claims()[claim_id].exact()[key]
    assert getattr(known, "exact", known) == pytest.approx(value, abs=rounding)


@pytest.mark.parametrize(("scheme", "value"), [("BAOAB", 2.000), ("euler-maruyama", 2.046)])
def test_each_scheme_has_its_own_mismatched_value(scheme, value):
    assert underdamped.MISMATCHED.moments(scheme).square(P) == pytest.approx(value, abs=5e-4)


def test_the_finite_step_lengthens_both_crossings():
    assert list(mixture.times_at_the_step().values()) == pytest.approx([427, 1702], rel=2e-3)


@pytest.mark.parametrize(
    "adapter",
    [
        euler_maruyama,
        leimkuhler_matthews,
        tamed_by_norm,
        unrepeatable_langevin,
        global_seed_langevin,
    ],
    ids=lambda adapter: adapter.name,
)
def test_crossing_times_are_bounded_to_a_tenth(adapter):
    result = run(KRAMERS, adapter)
    assert result.verdict == "pass"
    for key, value in {"left-to-right": 412, "right-to-left": 1647, "ratio": 4}.items():
        seen = measured(result)[key]
        assert 0.9 * value < seen.low < seen.high < 1.1 * value


@pytest.mark.parametrize(
    "adapter", [leimkuhler_matthews, bbk, coin_flip_euler, one_atom_baoab], ids=lambda a: a.name
)
def test_an_awkward_sampler_passes_every_claim_that_it_can_run(adapter):
    verdicts = [run(name, adapter).verdict for name in claims_on(adapter.kind.name)]
    assert set(verdicts) <= {"pass", "skip"}
    assert verdicts.count("skip") <= 1


@pytest.mark.parametrize("original", [euler_maruyama, underdamped_euler], ids=lambda a: a.name)
@pytest.mark.parametrize("change", [{"steps": 0}, {"kT": np.nan}], ids=["still", "nan"])
def test_a_useless_sampler_fails_every_claim(original, change):
    useless = altered(original, lambda _: change, scheme=original.traits.scheme)
    assert {run(name, useless).verdict for name in claims_on(original.kind.name)} == {"fail"}


def test_noise_scaled_by_the_step_is_reported_at_its_own_variance():
    faulty = altered(euler_maruyama, lambda given: {"kT": given["kT"] * given["step_size"] / 2})
    result = run(ROOT_NOISE, faulty)
    assert result.verdict == "fail"
    seen = measured(result)["variance-eta0.01"]
    assert 0.003 < seen.low < 0.005 < seen.high < 0.008


@pytest.mark.parametrize("claim_id", [ETA_NOISE, ROOT_NOISE, FORMULA, KRAMERS, MISMATCHED])
@pytest.mark.parametrize(("declared", "factor"), [(True, 1.03), (False, 1.1)])
def test_a_slightly_hot_sampler_fails_each_headline(claim_id, declared, factor):
    original = underdamped_euler if claim_id == MISMATCHED else euler_maruyama
    scheme = original.traits.scheme if declared else None
    hot = altered(original, lambda given: {"kT": factor * given["kT"]}, scheme=scheme)
    assert run(claim_id, hot).verdict == "fail"


def test_a_fast_clock_keeps_the_ratio_but_fails_the_times():
    fast = altered(euler_maruyama, lambda given: {"step_size": 1.3 * given["step_size"]})
    seen = measured(run(KRAMERS, fast))
    assert seen["left-to-right"].verdict == "fail"
    assert seen["ratio"].measured == pytest.approx(4, rel=0.05)


def test_a_clipped_force_lowers_the_barrier():
    @sampler("overdamped")
    def clipped(target, x, *, steps, seed, step_size):
        rng = np.random.default_rng(seed)
        for _ in range(steps):
            noise = np.sqrt(2 * step_size) * rng.standard_normal(x.shape)
            x = x - step_size * np.clip(target.grad(x), -4, 4) + noise
        return x

    assert run(ROOT_NOISE, clipped).verdict == "pass"
    assert run(KRAMERS, clipped).verdict == "fail"


def test_counted_moves_expose_noise_that_repeats_at_the_text_s_step():
    @sampler("overdamped", scheme="euler-maruyama")
    def stale(target, x, *, steps, seed, step_size):
        for step in range(steps):
            x = euler_maruyama(target, x, steps=1, seed=seed + step % 3, step_size=step_size)
        return x

    seen = measured(run(KRAMERS, stale))
    assert seen["left-to-right"].verdict == "pass"
    assert seen["left-to-right: ln of the time at h = 0.01"].verdict == "fail"


def test_a_scheme_is_held_to_its_own_value():
    misnamed = altered(baoab, lambda _: {}, scheme="euler-maruyama")
    assert run(MISMATCHED, misnamed).verdict == "fail"


def test_langevin_without_its_test_keeps_the_bias():
    @sampler("mcmc", scheme="mala")
    def unadjusted(target, x, *, steps, seed, step_size):
        return euler_maruyama(target, x, steps=steps, seed=seed, step_size=step_size)

    assert run("overdamped.mala-removes-bias", unadjusted).verdict == "fail"
    assert run("overdamped.mala-removes-bias", random_walk).verdict == "skip"


def test_an_adapter_too_slow_for_a_bound_is_told_why():
    narrow = sampler("overdamped", batched=False, dims=(1,))(euler_maruyama.function)
    result = run(KRAMERS, narrow)
    assert result.verdict == "skip"
    assert "batched adapter" in result.message


def test_the_deep_profile_takes_every_step():
    result = run("overdamped.step-bias.value", euler_maruyama, "deep")
    assert result.verdict == "pass"
    assert any("every step taken" in key for key in measured(result))
