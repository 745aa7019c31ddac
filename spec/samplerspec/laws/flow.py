"""dx/dt = f(x, t), with the log density changing by −∫ div f dt."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget, ByCost, Tolerance
from samplerspec.checks.law import law
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import GentleCall, Kind
from samplerspec.contract.traits import Traits
from samplerspec.evidence.observations import Observation, equal, mean
from samplerspec.laws.diagnosis.flow import diagnose as diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import convergence
from samplerspec.measure.flows import TIME, SolvedFlow, solved_flows
from samplerspec.targets.fields import linear_field


def _gentle(traits: Traits, dim: int) -> GentleCall:
    field = linear_field(-0.6 * np.eye(dim), ripple=0.3)
    return GentleCall(field, {"steps": 4, "time": 0.3}, from_noise=True)


KIND = Kind(
    "flow",
    subject="field",
    states=("x",),
    required=("time",),
    optional=("steps", "seed"),
    extra=lambda field, states, given: {"delta": states[0].shape[:-1]},
    gentle=_gentle,
    traits=("order",),
)

_BIAS = 2  # times the step, in a relative error
_OWN_STEPS = 100  # what a solver that picks its own steps is taken to use


def _allowance(trial: Trial, steps: int) -> float:
    return _BIAS * TIME / (steps if trial.takes("steps") else _OWN_STEPS)


@law(steps=400)
def motion(trial: Trial, steps: int) -> None:
    """Points follow the field, which may change with time.

    Why: a density is right only at the point where the flow really ends.
    Targets: a contracting spiral, and a nonlinear field that grows with time, for {steps} steps.
    Tolerance: an allowance of {_BIAS} × {TIME}/steps of the displacement. A solver that picks its
    own steps is taken to use {_OWN_STEPS}.
    """
    for flow in solved_flows(trial):
        start = flow.draw(trial, 8)
        end, _ = trial.run(flow.field, start, time=TIME, steps=steps)
        error = np.linalg.norm(end - flow.end(start)) / np.linalg.norm(flow.end(start) - start)
        key = f"the relative error on the {flow.field.name}"
        trial.expect(equal(key, error, 0, trial.rounding, _allowance(trial, steps)))


@law(margin=Tolerance(5), points=ByCost(16, 2), budget=Budget(16, draws=4))
def density(trial: Trial, margin: float, points: int) -> None:
    """`delta` is −ln det of the flow's Jacobian, as the change of variables demands.

    Why: a likelihood that is off by a factor still trains.
    Targets: the same two fields. With a seed, `delta` is averaged over calls, since a probe may
    be shared by the chains of one.
    Tolerance: the same allowance, and {margin} more with a seed.
    """
    steps = 100 if trial.takes("seed") else 400
    allowance = _allowance(trial, steps)

    def errors(flow: SolvedFlow, chains: int) -> tuple[Array, Array]:
        """Each chain's, relative to the mean `delta`, and whether its own is above that mean."""
        start = flow.draw(trial, chains)
        _, delta = trial.run(flow.field, start, time=TIME, steps=steps)
        true = flow.delta(start)
        return (delta - true) / true.mean(), np.sign(true - true.mean())

    def experiment(flow: SolvedFlow, calls: int) -> Iterator[Observation]:
        key = f"delta over its true value on the {flow.field.name}"
        if not trial.takes("seed"):
            yield equal(key, 1 + errors(flow, 8)[0], 1.0, trial.rounding, allowance)
            return
        error, side = np.stack([errors(flow, points) for _ in range(calls)], axis=1)
        tolerance = allowance + margin
        yield mean(key, 1 + error.mean(axis=1), 1.0, tolerance, allowance)
        mixed_up = np.mean(error * side, axis=1)
        key = f"the error that tells chains apart on the {flow.field.name}"
        yield mean(key, mixed_up, 0.0, tolerance, allowance / 4).optional()

    # Calls are counted as chains of 4,096 numbers, which keeps their batches small.
    trial.settle(trial.each(experiment, solved_flows(trial), 4096))


@law("order", "steps", cause="declared-order", counts=(2, 4, 8, 16, 32, 64))
def order(trial: Trial, counts: list[int]) -> None:
    """Halving the step shrinks the error at the declared order.

    Why: stages taken at the wrong time cost an order, and show only if the field changes.
    Targets: the nonlinear field, with {counts[0]} to {counts[5]} steps.
    Tolerance: {convergence.SLACK} on the order at the finest steps, once it has settled.
    """
    flow = solved_flows(trial)[-1]
    start = flow.draw(trial, 4)
    ends = [trial.run(flow.field, start, time=TIME, steps=steps)[0] for steps in counts]
    convergence.expect_converges(trial, ends)


LAWS = [motion, density, order, calls.no_memory]
