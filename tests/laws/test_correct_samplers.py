"""No false alarms and no shrugs."""

import pytest

import samplerspec
from samplerspec_reference import mala
from zoo import CORRECT


@pytest.mark.parametrize("sampler", CORRECT, ids=lambda sampler: sampler.name)
def test_a_correct_but_awkward_sampler_passes_every_law_and_claim(sampler):
    report = samplerspec.check(sampler)
    assert report.ok, report


def refusing(refuses):
    @samplerspec.sampler("mcmc")
    def picky(target, x, *, steps, seed, step_size):
        if refuses(target, step_size):
            raise ArithmeticError("no")
        return mala(target, x, steps=steps, seed=seed, step_size=step_size)

    return picky


def test_refusing_hostile_targets_and_steps_is_reported_and_not_blamed():
    hostile = refusing(
        lambda target, step_size: "outside" in target.name or step_size > 2 * target.scale
    )
    report = samplerspec.check(hostile, select="support or ties or invariance or mcmc.mixing")
    assert report.ok
    assert all(result.refusals and "refused" in result.message for result in report.results)


def test_raising_on_a_gentle_target_is_an_error():
    report = samplerspec.check(refusing(lambda target, _: target.dim == 8), select="mcmc.mixing")
    assert [result.verdict for result in report.results] == ["error"]
