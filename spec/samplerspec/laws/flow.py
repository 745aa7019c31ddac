"""dx/dt = f(x, t), with the log density changing by −∫ div f dt."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, equal, mean
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.flow import diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure.convergence import expect_converges
from samplerspec.measure.flows import TIME, SolvedFlow, solved_flows

laws = Book("flow", diagnose)


def _allowance(trial: Trial, steps: int) -> float:
    """Of a relative error. A solver that picks its own steps is taken to use 100."""
    return 2 * TIME / (steps if trial.takes("steps") else 100)


@laws.law()
def motion(trial: Trial) -> None:
    """Points follow the field, which may change with time.

    Why: a density is right only at the point where the flow really ends.
    Targets: a contracting spiral, and a nonlinear field that grows with time, for 400 steps.
    Tolerance: 2 × time/steps of the displacement, all of it allowance.
    """
    for flow in solved_flows(trial):
        start = flow.draw(trial, 8)
        end, _ = trial.run(flow.field, start, time=TIME, steps=400)
        error = np.linalg.norm(end - flow.end(start)) / np.linalg.norm(flow.end(start) - start)
        key = f"the relative error on the {flow.field.name}"
        trial.expect(equal(key, error, 0, trial.rounding, _allowance(trial, 400)))


@laws.law()
def density(trial: Trial) -> None:
    """`delta` is −ln det of the flow's Jacobian, as the change of variables demands.

    Why: a likelihood that is off by a factor still trains.
    Targets: the same two fields. With a seed, `delta` is averaged over calls, since a probe may
    be shared by the chains of one.
    Tolerance: 2 × time/steps, all of it allowance, and 5 t more with a seed.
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
        error, side = np.stack(
            [errors(flow, 2 if trial.slow else 16) for _ in range(calls)], axis=1
        )
        tolerance = allowance + 5 * trial.tolerance
        yield mean(key, 1 + error.mean(axis=1), 1.0, tolerance, allowance)
        mixed_up = np.mean(error * side, axis=1)
        yield mean(
            f"the error that tells chains apart on the {flow.field.name}",
            mixed_up,
            0.0,
            tolerance,
            allowance / 4,
        ).optional()

    # Calls are counted as chains of 4,096 numbers, which keeps their batches small.
    first, budget = 16, 4 / trial.tolerance**2
    trial.settle(
        trial.repeat(partial(experiment, f), 4096, Budget(first=first, most=budget))
        for f in solved_flows(trial)
    )


@laws.law("order", "steps", cause="declared-order")
def order(trial: Trial) -> None:
    """Halving the step shrinks the error at the declared order.

    Why: stages taken at the wrong time cost an order, and show only if the field changes.
    Targets: the nonlinear field, with 2 to 64 steps.
    Tolerance: 0.3 on the order.
    """
    flow = solved_flows(trial)[-1]
    start = flow.draw(trial, 4)
    ends = [trial.run(flow.field, start, time=TIME, steps=2**n)[0] for n in range(1, 7)]
    expect_converges(trial, ends)


laws.law(cause="state-leaks")(calls.no_memory)
