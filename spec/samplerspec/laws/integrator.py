"""dq = M⁻¹p dt, dp = −∇U dt."""

from collections.abc import Iterator

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, equal
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.integrator import diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import setups
from samplerspec.measure.convergence import expect_converges
from samplerspec.measure.mechanics import Mechanics
from samplerspec.theory import linear

laws = Book("integrator", diagnose)

_STEPS = between(0.05, 0.8)  # in units of the fastest time scale
_COUNTS = [1, 2, 5]


@laws.law()
def motion(trial: Trial) -> None:
    """Small steps follow Hamilton's equations, over a moment and over many steps.

    Why: every other law of an integrator also holds for one that moves wrongly, or not at all.
    Targets: the double well for the rates, and a correlated Gaussian for 500 steps.
    Tolerance: 2 (h × fastest rate), all of it allowance, at h × fastest rate = 0.002.
    """
    well = Mechanics(trial, setups.double_well)
    for term, ratio in well.rates(0.002).items():
        trial.expect(equal(f"the {term} over its true value", ratio, 1, trial.rounding, 0.004))
    spring = Mechanics(trial, setups.correlated)
    error = _departure(spring, None, 500, 0.002)
    trial.expect(equal("the relative error after 500 steps", error, 0, trial.rounding, 0.004))


def _departure(system: Mechanics, scheme: str | None, steps: int, step: float) -> float:
    """How far a run on a Gaussian ends from where theory puts it, relative to the state's size."""
    start = system.draw(4)
    hessian, h = system.target.hessian, system.step_size(step)
    law = linear.underdamped(scheme, hessian, h, friction=0.0, mass=system.mass).repeated(steps)
    exact = (start - system.rest) @ law.matrix.T
    end = system.run(start, steps, step) - system.rest
    return float(np.linalg.norm(end - exact) / np.linalg.norm(exact))


@laws.law("scheme", cause="declared-scheme")
def scheme(trial: Trial) -> None:
    """A declared scheme takes exactly that scheme's steps.

    Why: schemes of one order differ only at large steps, and there they differ a lot.
    Targets: a correlated Gaussian, at h × fastest rate from 0.05 to 0.8.
    Tolerance: rounding.
    """
    system = Mechanics(trial, setups.correlated)

    @for_all(trial, step=_STEPS, steps=_COUNTS)
    def same_steps(step: float, steps: int) -> Iterator[Observation]:
        error = _departure(system, trial.traits.scheme, steps, step)
        yield equal("the relative distance from the scheme", error, 0, system.precision)


def _jacobian(system: Mechanics, steps: int, step: float) -> Array:
    """By central differences, whose own error is about the square of the nudge."""
    nudge = system.precision**0.5
    point, basis = system.draw(1, fixed=True), np.eye(len(system.rest))
    ahead, behind = np.split(system.run(point + nudge * np.vstack([basis, -basis]), steps, step), 2)
    return np.asarray((ahead - behind).T / (2 * nudge))


@laws.law("symplectic", cause="not-symplectic")
def volume(trial: Trial) -> None:
    """A symplectic integrator keeps phase volume, and the symplectic form itself.

    Why: HMC's accept rule has no Jacobian in it.
    Targets: a skewed one, at h × fastest rate from 0.05 to 0.8.
    Tolerance: 5 × 10⁻⁵ for finite differences, or 5 × 10⁻³ in float32.
    """
    system = Mechanics(trial, setups.skewed)
    form = np.kron([[0, 1], [-1, 0]], np.eye(system.target.dim))

    @for_all(trial, step=_STEPS, steps=_COUNTS)
    def kept(step: float, steps: int) -> Iterator[Observation]:
        with trial.may_refuse("a large step" if step > 0.3 else None):
            jacobian, rounding = _jacobian(system, steps, step), 50 * system.precision
            yield equal("det J", np.linalg.det(jacobian), 1, rounding)
            yield equal("JᵀΩJ − Ω", jacobian.T @ form @ jacobian - form, 0, rounding)


@laws.law("reversible", cause="not-reversible")
def reversibility(trial: Trial) -> None:
    """A reversible integrator retraces its path when the momenta are flipped.

    Why: HMC's accept rule has no ratio of proposal densities in it.
    Targets: the double well, at h × fastest rate from 0.05 to 0.8.
    Tolerance: 10⁻⁵, or 10⁻³ in float32.
    """
    system = Mechanics(trial, setups.double_well)
    flip = np.repeat([1, -1], system.target.dim)

    @for_all(trial, step=_STEPS, steps=_COUNTS)
    def returns(step: float, steps: int) -> Iterator[Observation]:
        with trial.may_refuse("a large step" if step > 0.3 else None):
            start = system.draw(4, fixed=True)
            back = flip * system.run(flip * system.run(start, steps, step), steps, step)
            yield equal("the miss on the way back", back - start, 0, 10 * system.precision)


@laws.law("symplectic", cause="not-symplectic")
def bounded_energy(trial: Trial) -> None:
    """A symplectic integrator's energy error does not grow with time.

    Why: it is what the declaration is for, and a slow leak shows only in a long run.
    Targets: a correlated Gaussian, for 1,500 steps at h × fastest rate = 0.25.
    Tolerance: 2 × 0.25^order of the energy, all of it allowance.
    """
    system = Mechanics(trial, setups.correlated)
    state = start = system.draw(4)
    history = [1.0]
    for _ in range(15):
        state = system.run(state, 100, 0.25)
        history.append(float(system.energy(state).sum() / system.energy(start).sum()))
    allowance = 2 * 0.25 ** (trial.traits.order or 1)
    trial.expect(equal("the energy over its start", history, 1, 10 * system.precision, allowance))
    trial.plot("Energy", "steps", "H / H₀", {"measured": (100 * np.arange(16), history, "line")})


@laws.law(cause="declared-order")
def order(trial: Trial) -> None:
    """Halving the step shrinks the error at the declared order, or else at first order.

    Why: a slip in one coefficient leaves a method that converges, but slowly.
    Targets: a skewed one, at h × fastest rate from 1/2 down to 1/64.
    Tolerance: 0.3 on the order.
    """
    system = Mechanics(trial, setups.skewed)
    start = system.draw(8)
    ends = [system.run(start, 4 * 2**n, 0.5 / 2**n) for n in range(6)]
    expect_converges(trial, ends)


laws.law(cause="state-leaks")(calls.no_memory)
