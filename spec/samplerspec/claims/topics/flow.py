"""Continuous flows: the log density changes at minus the trace of the velocity's Jacobian."""

from functools import partial
from math import log

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.accuracy import agree, slack, stray
from samplerspec.claims.claim import Seen, claim, reference
from samplerspec.claims.fairness import WIDEST_BOUND, skip_if_undecided
from samplerspec.claims.phase_space import scattered, volume_factor
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import Observation, equal, mean
from samplerspec.targets.fields import Field, linear_field
from samplerspec.targets.product import Product
from samplerspec.targets.shapes import Skewed
from samplerspec.theory import transport

SPIRAL = np.array([[-1.0, 2.0], [-2.0, -1.0]])
ROTATION = (SPIRAL - SPIRAL.T) / 2
STEPS = 32
CALLS = 48
WIDEST = WIDEST_BOUND * abs(SPIRAL.trace())  # error in a log density that a pass may leave open
MORE_PROBES = "average more probes, or draw them for each point"


def allowance(trial: Trial) -> float:
    """For unit time in a field as fast as the spiral. A grid of its own may be Euler's, of 16."""
    return stray(trial, 1 / STEPS, 1.0, rate=2) if trial.takes("steps") else 6 / 16


def log_density(
    trial: Trial, key: str, field: Field, start: Array, expected: float, less: float = 0.0
) -> Observation:
    """The change of log density over unit time, `less` a known part of it."""

    def change(chains: int) -> float:
        _, delta = trial.run(field, np.tile(start, (chains, 1)), time=1.0, steps=STEPS)
        return float(delta.mean()) - less

    if not trial.takes("seed"):
        return equal(key, change(1), expected, slack(trial), allowance(trial))
    # One probe may serve a whole batch, so only calls are independent. Their scatter is the
    # adapter's own and may be skewed, so it sets both the bound reached and part of the allowance.
    changes = [change(2 if trial.slow else 64) for _ in range(CALLS)]
    scatter, error = float(np.std(changes)), allowance(trial) + slack(trial)
    tolerance = min(2 * error + 2.5 * scatter, WIDEST)
    return mean(key, changes, expected, tolerance, error + scatter / 2)


@claim("flow.log-density-trace", kind="flow", on="flows.continuous_flow")
def log_density_trace(trial: Trial) -> None:
    dim = trial.dim(2)
    matrix = scattered(dim * dim, 1 / dim**0.5).reshape(dim, dim) - 0.7 / dim * np.eye(dim)
    sheared, rippled = linear_field(matrix), linear_field(0 * matrix, ripple=1.2 / dim)

    def is_minus_log_det(reach: float) -> Seen:
        start = scattered(dim, reach)
        for field, exact in [
            (sheared, -log(transport.linear_area(matrix, 1.0))),
            (rippled, float(transport.rippled_log_density(rippled.ripple, start, 1.0))),
        ]:
            yield log_density(trial, f"{field.name}: change + ln det J", field, start, 0, exact)

    if trial.takes("seed"):
        trial.expect(*is_minus_log_det(reach=0.5))
        skip_if_undecided(trial, MORE_PROBES)
    else:
        for_all(trial, 5, reach=between(0.3, 3))(is_minus_log_det)


def spiral() -> dict[str, float]:
    area = transport.linear_area(SPIRAL, 1.0)
    return {"log-density-gain": -log(area), "area-factor": area, "rotation-trace": ROTATION.trace()}


@claim("flow.linear.log-density", spiral, kind="flow", on="flows.continuous_flow")
def linear_log_density(trial: Trial) -> None:
    dim, exact = trial.dim(2), spiral()
    if dim < 2:
        raise NotApplicable("the spiral needs two dimensions")
    field, rotation = (linear_field(np.pad(part, (0, dim - 2))) for part in (SPIRAL, ROTATION))
    start = scattered(dim, 1.0)
    images, _ = trial.run(field, np.eye(dim), time=1.0, steps=STEPS)
    area = exact["area-factor"]
    trial.expect(
        log_density(trial, "log-density-gain", field, start, exact["log-density-gain"]),
        equal("area-factor", np.linalg.det(images), area, slack(trial), area * allowance(trial)),
        log_density(trial, "rotation-trace", rotation, start, exact["rotation-trace"]),
    )
    skip_if_undecided(trial, MORE_PROBES)


def misread_spiral() -> dict[str, float]:
    determinant = float(np.prod(np.linalg.eigvals(SPIRAL)).real)
    return {"determinant": determinant, "log-determinant": log(determinant)}


@claim("flow.linear.determinant-of-field", misread_spiral)
def determinant_of_field(trial: Trial) -> None:
    drop = -reference("mistakes.mechanics.field_as_map")(linear_field(SPIRAL), scattered(2, 1.0))
    measured = {"determinant": np.exp(drop), "log-determinant": drop}
    trial.expect(*agree(measured, misread_spiral(), trial.rounding))


@claim("flow.probe-trace")
def probe_trace(trial: Trial) -> None:
    random_signs, estimate = reference("flows.random_signs"), reference("flows.probe_trace")

    def observe(dim: int, probes: int) -> Seen:
        matrix = scattered(dim * dim, 1.0).reshape(dim, dim) + np.eye(dim)
        trace, spread = matrix.trace(), transport.probe_variance(matrix)
        most = np.abs(np.triu(matrix + matrix.T, 1)).sum()
        seen = estimate(matrix, random_signs(trial.seed(), (probes, dim)))
        bounds = trace - most, trace + most
        yield mean(f"trace in {dim} dimensions", seen, trace, 0.05 * spread**0.5, bounds=bounds)
        squares, bounds = (seen - trace) ** 2, (0, most**2)
        yield mean(f"variance in {dim} dimensions", squares, spread, 0.1 * spread, bounds=bounds)

    for dim in 3, 5:
        trial.measure(partial(observe, dim), budget=Budget(most=4e6))


@claim("flow.additive-coupling")
def additive_coupling(trial: Trial) -> None:
    couple, leapfrog = reference("flows.additive_coupling"), reference("integrators.leapfrog")

    @for_all(trial, 10, dim=[1, 2, 5], size=between(0.1, 2), reach=between(0.3, 3))
    def is_a_shear(dim: int, size: float, reach: float) -> Seen:
        weights, start = scattered(dim * dim, size).reshape(dim, dim), scattered(2 * dim, reach)

        def layer(states: Array, sign: float = 1.0) -> Array:
            kept, moved = np.hsplit(states, 2)
            return np.hstack([kept, couple(kept, moved, lambda x: sign * np.tanh(x @ weights))])

        yield equal("det J", volume_factor(layer, start), 1, 1e-7)
        yield equal("miss after undoing it", layer(layer(start), -1) - start, 0)

        target, (q, p) = Product("skewed well", Skewed(), dim), np.split(start, 2)
        stepped = leapfrog(target, q, p, steps=1, step_size=size)
        p = couple(q, p, lambda q: -size / 2 * target.grad(q))
        q = couple(p, q, lambda p: size * p)
        p = couple(q, p, lambda q: -size / 2 * target.grad(q))
        yield equal("three layers − leapfrog", np.subtract((q, p), stepped), 0)
