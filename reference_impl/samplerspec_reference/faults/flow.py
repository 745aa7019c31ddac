"""Faults in continuous flows, and in the change of log density that they carry."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from samplerspec_reference.faults.integrator import State
from samplerspec_reference.faults.twin import Change, Twin, fixed, same, times
from samplerspec_reference.types import Array


class Field(Protocol):
    def __call__(self, x: Array, t: float) -> Array: ...

    def jacobian(self, x: Array, t: float) -> Array: ...


def trace(jacobian: Array) -> Array:
    return np.asarray(np.einsum("cii->c", jacobian))


def midpoint(
    field: Field,
    x: Array,
    *,
    time: float,
    steps: int,
    divergence: Change = trace,
    clock: Change = same,
) -> State:
    h, delta = time / steps, np.zeros(len(x))
    for step in range(steps):
        middle, t = x + h / 2 * field(x, clock(step * h)), clock((step + 0.5) * h)
        x, delta = x + h * field(middle, t), delta - h * divergence(field.jacobian(middle, t))
    return x, delta


def hutchinson(
    field: Field,
    x: Array,
    *,
    time: float,
    steps: int,
    seed: int,
    pool: Callable[..., Array] = np.mean,
    probe: Change = np.sign,
) -> State:
    """Estimates the trace from three probes, made of uniform draws between −1 and 1."""
    v = probe(np.random.default_rng(seed).uniform(-1, 1, (len(x), 3, x.shape[1])))

    def estimate(jacobian: Array) -> Array:
        return pool(((v @ jacobian) * v).sum(-1), axis=1)

    return midpoint(field, x, time=time, steps=steps, divergence=estimate)


exact = Twin("flow", "midpoint", midpoint)
probed = Twin("flow", "hutchinson", hutchinson)

FAULTS = [
    exact.fault("sign_dropped", "trace-sign", divergence=lambda j: -trace(j)),
    exact.fault("mean_for_sum", "trace-scale", divergence=lambda j: trace(j) / j.shape[-1]),
    exact.fault("log_determinant", divergence=lambda j: -np.linalg.slogdet(j)[1]),
    exact.fault("whole_jacobian_summed", divergence=lambda j: j.sum((1, 2))),
    exact.fault("clock_stopped", clock=fixed(0.0)),
    exact.fault("time_ignored", "step-ignored", time=fixed(1.0)),
    exact.fault("time_reversed", "force-sign", time=times(-1.0)),
    exact.boast("as_fourth_order", "declared-order", order=4),
    # BayesFlow
    probed.fault("probes_summed", "trace-scale", pool=np.sum),
    probed.fault("probes_too_small", "trace-scale", probe=same),
    probed.fault(
        "probes_of_zero_and_one", "noise-has-mean", "trace-scale", probe=lambda u: 1.0 * (u > 0)
    ),
]
