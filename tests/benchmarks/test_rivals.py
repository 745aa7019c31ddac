"""The rivals are worth beating: each is calibrated, and each has power."""

from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from scipy.stats import chi2, norm

import samplerspec
from samplerspec.measure.setups import plain
from samplerspec_reference import mala, random_walk
from samplerspec_reference.faults import FAULTS

rivals = run_path(str(Path(__file__).parents[2] / "benchmarks" / "rivals.py"))
FAULTY = {fault.faulty.name: fault.faulty for fault in FAULTS}
ALARM = norm.isf(1e-6 / 2)

each_rival = pytest.mark.parametrize("name", ["two_sample", "rank", "long_chain"])


@each_rival
@pytest.mark.parametrize(("sampler", "moment"), [(mala, 2), (random_walk, 1)], ids=["mala", "walk"])
def test_scores_of_a_correct_sampler_are_standard_normal(name, sampler, moment):
    # Many steps of this size are rejected, which the rank test meets as ties.
    setup = rivals["Setup"](plain(3), 0.8, moment=moment, states=4)
    scores = np.array([rivals[name](sampler, setup, 300, seed) for seed in range(400)])
    assert abs(scores.sum()) < ALARM * len(scores) ** 0.5
    assert chi2.ppf(1e-6, len(scores)) < scores @ scores < chi2.isf(1e-6, len(scores))


@each_rival
def test_a_two_percent_fault_raises_the_alarm_on_the_right_side(name):
    setup = rivals["Setup"](plain(1024), 0.2)
    assert rivals[name](FAULTY["hamiltonian_hot_momenta"], setup, 6000, 0) > ALARM
    assert rivals[name](FAULTY["hamiltonian_cold_momenta"], setup, 6000, 0) < -ALARM


@each_rival
def test_an_off_centre_proposal_shows_in_the_first_moment(name):
    setup = rivals["Setup"](plain(4), 0.2, steps=9, moment=1)
    assert rivals[name](FAULTY["walk_off_centre"], setup, 600_000, 0) > ALARM


@each_rival
def test_a_rival_spends_the_work_that_it_is_charged(name):
    spent = []

    def counted(target, x, *, steps, seed, step_size):
        spent.append(len(x) * steps)
        return mala(target, x, steps=steps, seed=seed, step_size=step_size)

    setup = rivals["Setup"](plain(64), 0.1, steps=3, states=5)
    rivals[name](samplerspec.sampler("mcmc")(counted), setup, 9600, 0)
    assert sum(spent) == 9600
