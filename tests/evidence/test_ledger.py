import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samplerspec.evidence import intervals, seeds
from samplerspec.evidence import observations as seen
from samplerspec.evidence.ledger import Ledger
from samplerspec.evidence.tally import FALSE_ALARM

OBSERVERS = [
    lambda values: seen.variance("x", values, 1.0, 0.1),
    lambda values: seen.mean("x", values, 0.5, 0.1),
    lambda values: seen.mean("x", values, 0.5, 0.1, sd=1.0),
    lambda values: seen.mean("x", values, 0.5, 0.1, bounds=(0, 1)),
    lambda values: seen.equal("x", values, 0.5),
    lambda values: seen.at_least("x", values, 0.0),
    lambda values: seen.at_most("x", values, 1.0),
]


def judged(*observations):
    ledger = Ledger()
    with np.errstate(all="ignore"):
        ledger.record(observations)
    return ledger


@given(
    st.sampled_from(OBSERVERS),
    st.sampled_from([math.nan, math.inf, -math.inf]),
    st.integers(0, 9),
    st.booleans(),
)
def test_one_non_finite_value_fails_whatever_comes_with_it(observe, bad, place, first):
    spoilt, sound = observe(np.insert(np.full(9, 0.5), place, bad)), observe(np.full(999, 0.5))
    assert judged(*[spoilt, sound][:: 1 if first else -1]).verdict == "fail"


@pytest.mark.parametrize("observe", OBSERVERS)
def test_no_values_decide_nothing(observe):
    assert judged(observe([])).verdict == "inconclusive"


def test_nothing_observed_is_not_a_pass():
    assert Ledger().verdict == "inconclusive"
    assert judged(seen.equal("x", 1, 1).optional()).verdict == "inconclusive"


@given(st.integers(1000, 5000))
def test_values_without_spread_are_decided(count):
    assert judged(seen.variance("x", np.zeros(count), 1.0, 0.1)).verdict == "fail"
    assert judged(seen.mean("x", np.full(count, 0.5), 0.5, 0.1)).verdict == "pass"
    assert judged(seen.mean("x", np.full(count, 0.7), 0.5, 0.1)).verdict == "fail"


@given(st.integers(3, 18), st.floats(1e-4, 1))
def test_huge_counts_give_narrow_intervals_around_the_estimate(power, resolution):
    n = 10**power
    for estimator in [
        intervals.NormalVariance(resolution, n, float(n)),
        intervals.NormalMean(n, 1.0, sd=1.0, resolution=resolution),
        intervals.BoundedMean(n, 1.0, least=0.0, most=2.0, surprise=float(n)),
        intervals.StudentMean(n, 1.0, scatter=float(n), prior=1.0),
    ]:
        low, high = estimator.interval(FALSE_ALARM)
        assert low < 1 < high
        assert not 10 <= power <= 14 or high - low < 40 / n**0.5


@given(
    st.lists(st.floats(0, 1), min_size=2, max_size=30),
    st.integers(1, 29),
    st.sampled_from(OBSERVERS),
)
def test_batching_does_not_change_the_estimate(values, cut, observe):
    whole, parts = judged(observe(values)), judged(observe(values[:cut]), observe(values[cut:]))
    assert parts.tallies["x"].estimate == pytest.approx(whole.tallies["x"].estimate)


def test_a_failure_outranks_a_pass_even_when_optional():
    assert judged(seen.equal("a", 1, 1), seen.equal("b", 2, 1).optional()).verdict == "fail"


def test_any_number_of_quantities_share_one_false_alarm_rate():
    ledger = judged(*(seen.equal(str(k), 0, 0) for k in range(500)))
    assert sum(tally.false_alarm for tally in ledger.tallies.values()) < FALSE_ALARM


def stream(variance, tolerance, batches=10_000):
    rng = np.random.default_rng(0)
    for _ in range(batches):
        yield [seen.variance("x", rng.normal(0, variance**0.5, 4096), 1.0, tolerance)]


def test_a_spent_budget_is_inconclusive():
    ledger = Ledger()
    ledger.settle([stream(1.0, 0.001, batches=3)])
    assert ledger.verdict == "inconclusive"


def test_a_real_error_inside_the_tolerance_is_followed_up():
    ledger = Ledger()
    ledger.settle([stream(1.15, 0.3)])
    assert ledger.verdict == "fail"


def test_a_shortcut_can_pass_but_never_fail():
    ledger = Ledger()
    assert not ledger.shortcut(stream(2.0, 0.1))
    assert not ledger.tallies
    assert ledger.shortcut(stream(1.0, 0.1))
    assert ledger.verdict == "pass"


@given(st.integers(1, 2**31 - 1))
def test_seeds_stay_in_range_and_do_not_repeat(seed):
    later = [seeds.later_seed(seed, places) for places in range(2000)]
    assert later[0] == seed
    assert len(set(later)) == 2000
    assert 1 <= min(later) <= max(later) <= 2**31 - 1


def test_the_published_error_rates_are_the_ones_in_force():
    """A failure needs over 6 standard errors, and a pass over 3.3: 10⁻⁹ and 10⁻³ at one look."""
    ledger, n = Ledger(), 10_000
    assert (ledger.false_alarm, ledger.false_pass) == (1e-9, 1e-3)

    def verdict(errors, tolerance):
        values = np.full(n, errors / n**0.5)
        return judged(seen.mean("x", values, 0.0, tolerance / n**0.5, sd=1.0)).verdict

    assert verdict(6.1, 4) != "fail"
    assert verdict(7.5, 4) == "fail"
    assert verdict(0, 3.3) != "pass"
    assert verdict(0, 4.5) == "pass"


@pytest.mark.parametrize(
    ("variances", "decided", "verdict"),
    [
        ([1.0, 2.0], True, "pass"),
        ([2.0, 1.4, 1.0], True, "pass"),
        ([2.0, 2.0], True, "fail"),
        ([1.5, 2.0], True, "fail"),
        ([4.0, 2.0, 2.0], True, "fail"),
        ([4.0, 2.0, 1.4], False, "inconclusive"),
        ([0.5, 2.0], False, "inconclusive"),
    ],
)
def test_an_error_fails_only_if_a_longer_run_repeats_it(variances, decided, verdict):
    ledger = Ledger()
    assert ledger.converge(stream(variance, 0.1) for variance in variances) == decided
    assert ledger.verdict == verdict


def test_values_that_are_all_zero_are_no_surer_than_their_known_spread():
    assert judged(seen.mean("x", np.zeros(50), 0.01, 0.005)).verdict == "fail"
    assert judged(seen.mean("x", np.zeros(50), 0.01, 0.005, least_sd=0.05)).verdict != "fail"
