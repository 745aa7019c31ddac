"""Judging an integrator by the matrix that it applies to a harmonic oscillator."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.hooks import Hook, named_orientation, orientation
from samplerspec.audit.samplers.routine import Routine, Unbound, settings
from samplerspec.audit.samplers.values import leaves, like, numeric, same

_STEPS = 5


@dataclass(frozen=True)
class Flow:
    routine: Routine
    gradient: Hook
    inputs: Mapping[str, Any]
    state: tuple[str, str]  # the inputs that are q and p
    changes: Mapping[str, Any]
    outputs: tuple[Any, ...] = ()

    def ends(self, q: float, p: float, spring: float = 0.0) -> dict[Any, float]:
        """The last value of every output that is shaped like the state and alike in all of it."""
        size, changes = self.gradient.start.size, dict(self.changes)
        for name, value in zip(self.state, (q, p), strict=True):
            changes[name] = like(self.inputs[name], np.full(size, value))
        for name in self.routine.feedback.keys() - set(self.state):  # a force that is carried over
            changes[name] = like(self.inputs[name], np.full(size, spring * q))
        run = self.routine.run(
            changes, swaps=self.gradient.replaced(lambda x: spring * x), limit=20_000
        )
        found = {}
        for path, array in leaves(run.outputs if run.finished else None):
            columns = (
                list(array.T) if size == 1 and array.ndim == 2 and array.shape[1] <= 4 else [array]
            )
            for index, column in enumerate(columns):
                last = column.ravel()[-size:]
                if (
                    column.size
                    and column.size % size == 0
                    and np.allclose(last, last[0], rtol=1e-9, atol=0)
                ):
                    found[path, index] = float(last[0])
        return found

    def matrix(self, spring: float) -> Array:
        columns = [self.ends(*start, spring) for start in ((1, 0), (0, 1))]
        return np.array([[column[output] for column in columns] for output in self.outputs])


def _flows(routine: Routine, gradient: Hook) -> Iterator[Flow]:
    """Bindings under which, without a force, p stays as it is and q moves in proportion to it."""
    inputs = routine.inputs({gradient.key})
    counts = {
        n: _STEPS
        for n, v in settings(inputs).items()
        if type(inputs[n]) is int
        and v > _STEPS
        and names.COUNT(n)
        and v not in gradient.start.shape
    }
    states = [
        n
        for n, v in inputs.items()
        if (a := numeric(v)) is not None
        and a.size == gradient.start.size
        and n not in counts
        and not names.STEP(n)
        and not n.startswith("global:")
    ]
    for q, p in permutations(states[:6], 2):
        flow = Flow(routine, gradient, inputs, (q, p), counts)
        try:
            rest, first, second = flow.ends(0.7, 0), flow.ends(0.7, 0.3), flow.ends(0.2, 0.6)
        except Exception:
            continue
        common = [key for key in first if key in rest and key in second]
        positions = [
            k
            for k in common
            if np.isclose(rest[k], 0.7)
            and not np.isclose(first[k], 0.7)
            and np.isclose(2 * (first[k] - 0.7), second[k] - 0.2)
        ]
        momenta = [
            k
            for k in common
            if rest[k] == 0
            and np.allclose(np.abs([first[k], second[k]]), [0.3, 0.6], rtol=1e-12)
            and k not in positions
        ]
        for momentum in momenta if positions else ():
            bound = replace(flow, outputs=(positions[0], momentum))
            if bound.matrix(1e-3)[1, 0]:  # or it is only the argument, left as it was
                yield bound


def judge_integrator(routine: Routine, gradient: Hook) -> Finding:
    flow = next(_flows(routine, gradient), None)
    if flow is None:
        raise Unbound("no pair of inputs and outputs was found to be position and momentum")
    for name in routine.feedback.keys() - set(flow.state):
        if not same(routine.arguments[name], gradient(routine.arguments[flow.state[0]])):
            raise Unbound(f"it carries {name} from call to call")
    masses = {
        n: v * 1.7
        for n, v in settings(flow.inputs).items()
        if names.MASS(n) and n not in flow.changes and v == 1
    }
    found = _judge(flow)
    if found.severity != "error" and masses:
        heavier = _judge(replace(flow, changes={**flow.changes, **masses}))
        if heavier.severity == "error":
            return replace(heavier, message=f"{heavier.message} (with a mass of 1.7)")
    return found


def _judge(flow: Flow) -> Finding:
    says, gradient = flow.routine.definition.says, flow.gradient
    free = flow.matrix(0.0)
    time, flip = free[0, 1], np.diag([1, np.sign(free[1, 1])])  # HMC's integrators negate p
    weak = 1e-7 / time**2
    pull = -(flip @ flow.matrix(weak))[1, 0] / (weak * time)  # the kicks over the drifts
    sign = orientation(gradient)
    if sign * pull < 0 and sign == named_orientation(gradient):
        right = "subtracted from" if sign > 0 else "added to"
        message = f"climbs its energy: {gradient.name} should be {right} the momentum"
        return says("error", "sampler.sign", message)
    matrix = flip @ flow.matrix(0.5 / (time**2 * pull))
    volume = float(np.linalg.det(matrix))
    called = [part.name for part in flow.routine.parts]
    leapfrog = any(map(names.LEAPFROG, called))
    staggered = names.STAGGERED.within(flow.routine.bench.text) or "half" in "".join(flow.state)
    if not np.isclose(volume, 1, atol=1e-9):
        message = f"does not keep phase volume: on an oscillator det J is {volume:.6g}, not 1"
        return says("error" if leapfrog else "note", "sampler.volume", message)
    if any(map(names.INTEGRATOR, called)) and not _explained(abs(pull), flow):
        message = (
            f"has kicks that last {abs(pull):.3g} times as long as its drifts, not equally long"
        )
        return says("warning" if staggered else "error", "sampler.motion", message)
    if np.isclose(matrix[0, 0], matrix[1, 1], atol=1e-9):
        return says("note", "sampler.passed", "keeps phase volume and is reversible")
    message = "keeps phase volume, but is not reversible and is of first order"
    if leapfrog and not staggered:
        mend = "a leapfrog begins and ends with half a step"
        return says("error", "sampler.reversibility", f"{message}; {mend}")
    return says("note", "sampler.passed", message)


def _explained(ratio: float, flow: Flow) -> bool:
    """By a mass or another constant, under any name or none."""
    given = {**flow.inputs, **flow.changes}
    unrelated = [n for n in given if n in flow.state or names.STEP(n) or names.COUNT(n)]
    arrays = [numeric(v) for n, v in given.items() if n not in unrelated or names.MASS(n)]
    constants = [float(a.flat[0]) for a in arrays if a is not None and a.size]
    literals = [
        n.value for n in ast.walk(flow.routine.definition.node) if isinstance(n, ast.Constant)
    ]
    constants += [c for c in literals if isinstance(c, int | float) and c not in (0.5, 2)]
    factors = [1.0, *(abs(c) ** way for c in constants if c for way in (1, -1))]
    return any(np.isclose(ratio, a * b, rtol=1e-3) for a in factors for b in factors)
