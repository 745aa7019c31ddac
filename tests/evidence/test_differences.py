"""Intervals for bounded differences, and the ranks that they are taken of."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from samplerspec.evidence.differences import CentredMean
from samplerspec.measure.posterior.features import Warp
from samplerspec.measure.posterior.ranks import ranks

TIED = arrays(float, (2, 5, 3), elements=st.sampled_from([-np.inf, -1.0, 0.0, 2.5]))
ANY = st.floats(allow_nan=False)


@pytest.mark.parametrize(("low", "chance"), [(-1.0, 0.5), (-0.01, 0.01), (0.2, 0.7)])
def test_an_interval_seldom_misses_however_often_it_is_looked_at(low, chance):
    rng, alpha, repeats = np.random.default_rng(0), 0.05, 200
    truth, missed = chance + (1 - chance) * low, 0
    for _ in range(repeats):
        estimator, intervals = CentredMean(1.0), []
        for batch in np.where(rng.random((30, 40)) < chance, 1.0, low):
            estimator.add(batch)
            intervals.append(estimator.interval(alpha))
        missed += any(not least <= truth <= most for least, most in intervals)
    assert missed <= alpha * repeats


@given(TIED, TIED)
def test_the_ranks_of_two_sets_in_each_other_cancel_despite_ties(first, second):
    total = ranks(first, second).sum(axis=1) + ranks(second, first).sum(axis=1)
    assert np.abs(ranks(first, second)).max() <= 1
    assert np.allclose(total, 0)


@given(arrays(float, (20, 1), elements=st.floats(-1e30, 1e30, width=64)), ANY, ANY)
def test_a_warp_keeps_the_order_of_any_values(sample, first, second):
    with np.errstate(over="ignore"):
        low, high = Warp(sample)(np.array([[min(first, second)], [max(first, second)]]))
    assert low <= high
