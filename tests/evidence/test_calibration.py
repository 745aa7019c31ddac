"""The promised error rates, at levels that simulation can reach, for one who keeps looking."""

import numpy as np
import pytest
from scipy.stats import binom, norm

from samplerspec.evidence import observations as seen
from samplerspec.evidence.ledger import Ledger

RUNS = 3000
LEVELS = [1e-2, 1e-3]
LOOKS = [8, 8, 16, 32, 64, 128, 256, 512]


def too_many(count, level):
    return binom.sf(count - 1, RUNS, level) < 1e-6


# Each is (observe, the truth): the skewed and the rare one are where normal approximations break.
CASES = {
    "variance": (lambda rng, n: seen.variance("x", rng.normal(0, 2, n), 4.0, 0.8), 4.0),
    "known sd": (lambda rng, n: seen.mean("x", rng.normal(1, 2, n), 1.0, 0.4, sd=2.0), 1.0),
    "unknown sd": (lambda rng, n: seen.mean("x", rng.normal(1, 2, n), 1.0, 0.4), 1.0),
    "rare event": (lambda rng, n: seen.share("x", rng.random(n) < 0.01, 0.01, 0.02), 0.01),
    "coin": (lambda rng, n: seen.fair("x", rng.random(n) < 0.2, 0.1), 0.2),
    "skewed": (lambda rng, n: seen.mean("x", rng.random(n) ** 9, 0.1, 0.05, bounds=(0, 1)), 0.1),
}


@pytest.mark.parametrize("case", CASES)
def test_an_interval_covers_the_truth_at_every_look(case):
    observe, truth = CASES[case]
    rng = np.random.default_rng(0)
    missed = dict.fromkeys(LEVELS, 0)
    for _ in range(RUNS):
        estimator, ever = observe(rng, 1).estimator, set()
        for size in LOOKS:
            estimator.add(observe(rng, size).values)
            intervals = {level: estimator.interval(level) for level in LEVELS}
            ever |= {level for level, (low, high) in intervals.items() if not low <= truth <= high}
        for level in ever:
            missed[level] += 1
    assert not any(too_many(count, level) for level, count in missed.items())


@pytest.mark.parametrize("level", LEVELS)
def test_this_simulation_would_expose_a_fixed_size_interval(level):
    sums = np.random.default_rng(0).normal(0, np.sqrt(LOOKS), (RUNS, len(LOOKS))).cumsum(axis=1)
    missed = np.any(abs(sums) > norm.isf(level / 2) * np.sqrt(np.cumsum(LOOKS)), axis=1)
    assert too_many(missed.sum(), level)


def verdicts(true_variance, level, runs=RUNS, allowance=0.0):
    rng = np.random.default_rng(1)
    for _ in range(runs):
        ledger = Ledger(false_alarm=level, false_pass=level)
        batches = (rng.normal(0, true_variance**0.5, 256) for _ in range(100))
        ledger.settle([([seen.variance("x", z, 1.0, 0.3 + allowance, allowance)] for z in batches)])
        yield ledger.verdict


@pytest.mark.parametrize("level", LEVELS)
def test_the_truth_rarely_fails_and_is_always_decided(level):
    found = list(verdicts(1.0, level))
    assert not too_many(found.count("fail"), level)
    assert "inconclusive" not in found


@pytest.mark.parametrize("level", LEVELS)
def test_an_error_just_past_the_tolerance_rarely_passes(level):
    assert not too_many(list(verdicts(1.3001, level)).count("pass"), level)


def test_an_error_at_the_edge_of_the_allowance_rarely_fails():
    assert not too_many(list(verdicts(1.2, 1e-2, allowance=0.2)).count("fail"), 1e-2)


def test_twice_the_tolerance_always_fails():
    assert set(verdicts(1.6, 1e-9, runs=200)) == {"fail"}
