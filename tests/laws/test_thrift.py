"""Savings inside single laws, none of which may cost a finding."""

from dataclasses import replace
from functools import wraps

import numpy as np
import pytest

from samplerspec import Sampler, sampler
from samplerspec.checks.check import Check
from samplerspec.checks.perform import perform
from samplerspec.checks.properties import for_all
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import equal
from samplerspec.laws import laws_of
from samplerspec.measure import setups
from samplerspec.measure.step_search import cheaper_step
from samplerspec_reference.faults import FAULTS

FAULT = {fault.faulty.name: fault for fault in FAULTS}
TARGET = setups.plain(32)
BEYOND = 10**7  # steps, which no small budget allows


def law(id):
    return next(law for law in laws_of(id.partition(".")[0]) if law.id == id)


@sampler("mcmc", batched=False)
def resting(target, x, *, steps, seed):
    return x


def gibbs(late_heat):
    @sampler("mcmc", batched=False, max_dim=32)
    def gibbs(target, x, *, steps, seed, step_size):
        return target.draw(np.random.default_rng(seed), 1, late_heat if steps > 1000 else 1.0)[0]

    return gibbs


def test_only_a_kernel_that_forgets_at_once_gets_a_large_step():
    @sampler("mcmc", batched=False)
    def refuses(target, x, *, steps, seed, step_size):
        raise ValueError("the step is too large")

    @sampler("mcmc", batched=False)
    def creeps(target, x, *, steps, seed, step_size):
        return x + 0.1 * np.random.default_rng(seed).standard_normal(x.shape)

    def step(kernel):
        trial = Trial(kernel, "step", 0, "default")
        return cheaper_step(trial, TARGET, 0.3), trial.refusals

    assert step(refuses) == step(creeps) == (0.3, [])
    assert step(gibbs(1.0))[0] > 2


def test_a_late_fault_still_shows_at_the_large_step_and_is_named():
    bare = replace(law("mcmc.long-run"), diagnose=None)
    result = perform(bare, gibbs(late_heat=2.0), 0, "default")
    assert (result.verdict, result.cause) == ("fail", "late-change")


def test_a_thermostat_that_settles_elsewhere_restores_without_the_longest_wait():
    mended, times = FAULT["kicks_hot"].mended, []

    @wraps(mended.function)
    def twice_as_hot(*states, **given):
        times.append(given["steps"] * given["step_size"])
        return mended(*states, **given | {"kT": 2 * given["kT"]})

    hot = Sampler(twice_as_hot, mended.kind, mended.traits)
    assert perform(law("thermostat.restoring"), hot, 0, "default").verdict == "pass"
    assert max(times) < 16


def test_a_check_that_has_failed_may_overspend_to_find_its_cause():
    def fails(trial):
        def control():
            trial.run(TARGET, np.ones((1, 32)), steps=BEYOND)
            trial.expect(equal("the control", 0, 0))

        trial.expect(equal("a number", 1, 0))
        trial.cause = "late-change" if trial.holds(control) else None

    result = perform(Check("law", "mcmc", fails), resting, 0, "default", after_failure="earlier")
    assert (result.verdict, result.cause) == ("fail", "late-change")


def test_a_property_that_overspends_is_left_open():
    def overspends(trial):
        @for_all(trial, steps=[1, BEYOND])
        def holds(steps):
            trial.run(TARGET, np.ones((1, 32)), steps=steps)
            yield equal("a number", 0, 0)

    check = Check("law", "mcmc", overspends)
    assert perform(check, resting, 0, "default").verdict == "pass"
    assert perform(check, resting, 0, "default", after_failure="earlier").is_left_open


def test_a_cause_that_the_check_names_needs_no_diagnosis():
    def names_it(trial):
        trial.cause = "never-moves"
        trial.expect(equal("a number", 1, 0))

    check = Check("law", "mcmc", names_it, diagnose=lambda trial: pytest.fail("it was asked"))
    assert perform(check, resting, 0, "default").cause == "never-moves"
