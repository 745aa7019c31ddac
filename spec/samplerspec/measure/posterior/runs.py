"""A trial's sampler, run on data that its model simulates."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.contract.posterior import call_on_model
from samplerspec.evidence.observations import equal
from samplerspec.targets.batches import Batch, count, flat, labels
from samplerspec.targets.joint import Joint

# Relative changes that a trip through a transform and back can make in a rejected move.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-12, 1e-6
_FEW_REPEATS = 0.01  # of the prior's draws: rounding alone makes fewer
_SIMULATIONS = 4096  # enough to fit some hundreds of features; they cost the sampler nothing


class Runs:
    """Simulates, and calls the sampler. Values that no parameter can take fail the trial.

    `simulated` holds parameters and data that the sampler never sees. Of the parameters' elements,
    laid end to end, those that are `free` vary under the prior, and have the `labels`. Those of
    them that are `tied` take some values again and again, as integers do.
    """

    def __init__(self, trial: Trial) -> None:
        assert trial.traits.model is not None
        self.trial, self.joint = trial, Joint(trial.traits.model, trial.rng)
        trial.looks_single = False  # rounding is allowed for here, so no check need be repeated
        self.simulated = self.draw(_SIMULATIONS)
        theta = self.simulated[0]
        self._sizes = {
            name: np.median(np.abs(x.astype(float)), axis=0) for name, x in theta.items()
        }
        varying = {name: self._changed(name, x[:1], x) for name, x in theta.items()}
        self.free = np.asarray(flat(varying).any(axis=0))
        named = [(n, label) for n, shape in self.joint.shapes.items() for label in labels(n, shape)]
        self.names, self.labels = np.array(named)[self.free].T.tolist()
        ordered = np.sort(self.elements(theta), axis=0)
        self.tied = np.mean(ordered[1:] == ordered[:-1], axis=0) > _FEW_REPEATS

    def draw(self, size: int) -> tuple[Batch, Batch]:
        """Fresh parameters, and data from each."""
        return self.joint.draw(self.trial.rng, size)

    def elements(self, theta: Batch, leading: int = 1) -> Array:
        """The free elements of the parameters, along the last axis."""
        return flat(theta, leading)[..., self.free]

    def advance(self, theta: Batch, data: Batch, steps: int, seed: int | None = None) -> Batch:
        """Where a kernel's chains end. A change that is only rounding is undone, to keep ties."""
        if self.trial.failed:  # a kernel need not survive its own NaN
            return theta
        ends = self._call(theta, data, seed, steps=steps)
        if self.trial.failed:
            return ends
        return {
            name: np.where(self._changed(name, start, ends[name]), ends[name], start)
            for name, start in theta.items()
        }

    def fit(self, data: Batch, draws: int, seed: int | None = None) -> Batch:
        """A fit's draws for each data set."""
        return self._call(None, data, seed, draws=draws)

    def _call(self, theta: Batch | None, data: Batch, seed: int | None, **length: int) -> Batch:
        trial = self.trial
        trial.spend(count(data) * sum(length.values()))
        seed = seed or trial.seed(count(data))
        ends = call_on_model(trial.sampler, self.joint, theta, data, seed, **length)
        return {name: self._as_in_prior(name, values) for name, values in ends.items()}

    def _as_in_prior(self, name: str, values: Array) -> Array:
        dtype = self.joint.dtypes[name]
        if lost := np.count_nonzero(~np.isfinite(values)):
            self.trial.expect(equal(f"the count of NaN or infinite values of {name}", lost, 0))
            self.trial.cause = "diverges"
        if dtype.kind == "f":
            return values.astype(float)
        if not lost and (fractions := np.count_nonzero(values != values.astype(dtype))):
            key = f"the count of values of {name} that are no {dtype}, as the prior's are,"
            self.trial.expect(equal(key, fractions, 0))
        return values.astype(dtype)

    def _changed(self, name: str, start: Array, end: Array) -> Array:
        if start.dtype.kind != "f":
            return np.asarray(start != end)
        single = self.trial.traits.dtype == "float32" or np.all(end == end.astype(np.float32))
        rounding = _SINGLE_ROUNDING if single else _DOUBLE_ROUNDING
        return np.asarray(np.abs(end - start) > rounding * (np.abs(start) + self._sizes[name]))
