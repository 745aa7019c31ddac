"""Diffrax: its solvers, on Langevin's equations, Hamilton's equations and a flow."""

from typing import Any

import diffrax
import jax
import lineax

from samplerspec import Sampler, sampler
from samplerspec.adapters.jax_glue import vectorized


def _solve(solver: Any, terms: Any, start: Any, steps: Any, h: Any) -> Any:
    """Step by hand, since `diffeqsolve` takes an end time, and rounding could add a step."""

    def step(n: Any, carried: Any) -> Any:
        y, _, _, state, _ = solver.step(
            terms, n * h, (n + 1) * h, carried[0], None, carried[1], False
        )
        return y, state

    return jax.lax.fori_loop(0, steps, step, (start, solver.init(terms, 0 * h, h, start, None)))[0]


def _overdamped(solver: Any, **traits: Any) -> Sampler:
    @sampler("overdamped", name=f"diffrax_{solver.__name__.lower()}", **traits)
    @vectorized
    def solve(
        target: Any, x: Any, *, steps: int, seed: Any, step_size: float, kT: float, friction: float
    ) -> Any:
        path = diffrax.UnsafeBrownianPath(x.shape, seed)
        noise = lineax.DiagonalLinearOperator(jax.numpy.full_like(x, (2 * kT / friction) ** 0.5))
        drift = diffrax.ODETerm(lambda t, x, _: -target.grad(x) / friction)
        terms = diffrax.MultiTerm(drift, diffrax.ControlTerm(lambda t, x, _: noise, path))
        return _solve(solver(), terms, x, steps, step_size)

    return solve


def _underdamped(solver: Any, levy_area: Any, order: int) -> Sampler:
    """Diffrax has dv = −γv dt − u∇f dt + √(2γu) dB, which leaves exp(−f − v²/2u) invariant."""

    @sampler("underdamped", name=f"diffrax_{solver.__name__.lower()}", order=order, mass="diagonal")
    @vectorized
    def solve(
        target: Any,
        q: Any,
        p: Any,
        *,
        steps: int,
        seed: Any,
        step_size: float,
        kT: float,
        friction: float,
        mass: Any,
    ) -> Any:
        gamma, u = friction / mass, kT / mass
        path = diffrax.UnsafeBrownianPath(q.shape, seed, levy_area)
        terms = diffrax.MultiTerm(
            diffrax.UnderdampedLangevinDriftTerm(gamma, u, lambda q, _: target.grad(q) / kT),
            diffrax.UnderdampedLangevinDiffusionTerm(gamma, u, path),
        )
        q, v = _solve(solver(), terms, (q, p / mass), steps, step_size)
        return q, mass * v

    return solve


diffrax_euler = _overdamped(diffrax.Euler, scheme="euler-maruyama", order=1)
diffrax_heun = _overdamped(diffrax.Heun, order=2)  # weak order 2, since the noise is additive
diffrax_align = _underdamped(diffrax.ALIGN, diffrax.SpaceTimeLevyArea, order=2)
diffrax_should = _underdamped(diffrax.ShOULD, diffrax.SpaceTimeTimeLevyArea, order=3)
diffrax_quicsort = _underdamped(diffrax.QUICSORT, diffrax.SpaceTimeTimeLevyArea, order=3)


@sampler("integrator", scheme="symplectic-euler", order=1, symplectic=True, mass="diagonal")
@vectorized
def diffrax_semi_implicit_euler(
    target: Any, q: Any, p: Any, *, steps: int, step_size: float, mass: Any
) -> Any:
    """The solver moves the first of its pair first, so the momentum goes there."""
    kick = diffrax.ODETerm(lambda t, q, _: -target.grad(q))
    drift = diffrax.ODETerm(lambda t, p, _: p / mass)
    p, q = _solve(diffrax.SemiImplicitEuler(), (kick, drift), (p, q), steps, step_size)
    return q, p


@sampler("flow", order=5)
@vectorized
def diffrax_tsit5(field: Any, x: Any, *, time: float, steps: int) -> Any:
    term = diffrax.ODETerm(lambda t, y, _: (field(y[0], t), -field.divergence(y[0], t)))
    return _solve(diffrax.Tsit5(), term, (x, jax.numpy.zeros((), x.dtype)), steps, time / steps)
