"""A value's method is held to what its experiment does."""

import numpy as np
import pytest

from samplerspec import Sampler
from samplerspec.checks.perform import perform
from samplerspec.claims import all_claims
from samplerspec.claims import claim as declaring
from samplerspec.claims.catalogue import catalogue
from samplerspec.claims.claim import reference
from samplerspec.claims.review import review

PRINTING = [entry for entry in catalogue().values() if entry.values]
UNMOVED = {
    "counting.ideal-gas.positions-only": {"inverse-temperature"},  # the slope of a constant
    "hmc.gaussian-100d.trajectory-cost": {"gradient-calls"},  # counted, and not returned
}


class Reached(BaseException):
    """Nothing in the suite catches it."""


def intercept(monkeypatch, change):
    """Have `change(function)` stand for every sampler and routine that a claim looks up."""
    find = declaring.import_module

    class Module:
        def __init__(self, name):
            self.module = find(name)

        def __getattr__(self, name):
            found = getattr(self.module, name)
            if isinstance(found, Sampler):
                changed = Sampler(found.function, found.kind, found.traits)
                changed.function = change(found.function)
                return changed
            return change(found)

    monkeypatch.setattr(declaring, "import_module", Module)


def distorted(result):
    if isinstance(result, tuple):
        return tuple(map(distorted, result))
    if callable(result):
        return result
    return (0.7 * np.asarray(result) - 1.7).astype(np.asarray(result).dtype)


@pytest.mark.parametrize("entry", catalogue().values(), ids=lambda entry: entry.id)
def test_only_a_claim_of_theory_leaves_the_reference_alone(entry, monkeypatch):
    def reached(*args, **kwargs):
        raise Reached

    intercept(monkeypatch, lambda function: reached)
    if entry.values and all(value.method == "theory" for value in entry.values):
        assert review(entry.id).verdict == "pass"
    else:
        with pytest.raises(Reached):
            review(entry.id)


@pytest.mark.parametrize("entry", PRINTING, ids=lambda entry: entry.id)
def test_a_measured_value_changes_when_the_reference_does(entry, monkeypatch):
    def measured(change):
        with monkeypatch.context() as patch:
            intercept(patch, lambda f: lambda *args, **kwargs: change(f(*args, **kwargs)))
            return {value.key: value.measured for value in review(entry.id, 0, "quick").values}

    before, after = measured(lambda result: result), measured(distorted)
    unmoved = {key for key, value in before.items() if value is not None and value == after[key]}
    assert unmoved == UNMOVED.get(entry.id, set())


@pytest.mark.parametrize(
    ("claim_id", "steps", "step_size", "start"),
    [
        ("integrator.euler.energy-blowup", 1000, 0.1, 1.0),
        ("integrator.leapfrog.energy-bounded", 1000, 0.1, 1.0),
        ("overdamped.noise-scaling.eta-noise", 3000, 0.01, 3.0),
        ("overdamped.noise-scaling.root-noise", 3000, 0.01, 3.0),
        ("overdamped.noise-scaling.root-noise", 300, 0.1, 3.0),
        ("underdamped.oscillator.friction-only", 4000, 0.01, 3.0),
        ("underdamped.oscillator.noise-only", 4000, 0.01, 3.0),
        ("underdamped.oscillator.matched", 4000, 0.01, 3.0),
        ("underdamped.oscillator.mismatched", 4000, 0.01, 3.0),
    ],
)
def test_a_literal_headline_takes_the_texts_steps_in_one_call(claim_id, steps, step_size, start):
    claim = all_claims()[claim_id]
    own = reference(claim.on)

    def watched(target, *states, **given):
        if (given["steps"], given["step_size"]) == (steps, step_size):
            assert np.all(states[0] == start)
            raise Reached
        return own(target, *states, **given)

    adapter = Sampler(own.function, own.kind, own.traits)
    adapter.function = watched
    assert {value.method for value in catalogue()[claim_id].values if value.headline} == {"literal"}
    with pytest.raises(Reached):
        perform(claim.check, adapter, 0, "default")
