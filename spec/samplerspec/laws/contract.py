"""The smoke test that comes before every other check."""

import numpy as np

from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import equal
from samplerspec.targets.target import gaussian


def contract(trial: Trial) -> None:
    """One gentle call returns finite arrays of the right shape."""
    target = gaussian(trial.dim(3), centre=0.7, scale=0.8, spread=2.0)
    states = [target.draw(trial.rng, 4 * trial.group) for _ in trial.sampler.kind.states]
    ends = trial.run(target, *states, steps=2, step_size=0.05, momentum=0.6)
    trial.expect(equal("count of non-finite numbers", np.sum(~np.isfinite(ends)), 0))


def smoke_test(kind: str) -> Check:
    return Check(f"{kind}.contract", kind, contract)
