"""Explicit Euler inflates area and energy. Leapfrog and symplectic Euler keep the area.

Any integrator runs these experiments. It is held to the exact figures of the scheme that it
declares, and to unit area and a bounded energy if it declares itself symplectic. Otherwise one
step is held to the exact flow, and its long runs are only reported, since nothing obliges an
integrator to keep either.
"""

from collections.abc import Callable, Mapping
from functools import partial
from math import log

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Curves, Trial
from samplerspec.claims.accuracy import agree, judge_area, judge_step, require_scheme, slack, stray
from samplerspec.claims.claim import Seen, integrator
from samplerspec.claims.mechanics import STRIDE, advance, anharmonic, own_matrix, phase_map
from samplerspec.claims.phase_space import path, scattered, volume_factor
from samplerspec.claims.rerun import as_written
from samplerspec.errors import NotApplicable
from samplerspec.evidence.observations import at_most, equal, reported
from samplerspec.targets.product import Product
from samplerspec.theory.oscillator import RELEASED, after, energy, step_matrix, visited

EULER = ("euler", "euler-maruyama")
LEAPFROG = ("leapfrog", "BAB")
SYMPLECTIC_EULER = "integrators.symplectic_euler"
LONG = 100_000

Figures = Mapping[str, float]


def judge(
    trial: Trial,
    measured: Figures,
    figures: Callable[[Array], Figures],
    step_size: float,
    rounding: float,
) -> None:
    """Record figures that `figures` derives from the matrix of one step."""
    exact = figures(step_matrix(trial.traits.scheme, step_size))
    if trial.traits.scheme:
        trial.expect(*agree(measured, exact, rounding))
        return
    judge_step(trial, step_size)
    if trial.traits.symplectic:  # its error does not grow with time
        trial.expect(*agree(measured, exact, rounding, stray(trial, step_size, time=0)))
    else:
        trial.expect(*(reported(key, value, exact[key]) for key, value in measured.items()))


def printed(figures: Callable[[Array], Figures], scheme: str, step_size: float) -> Figures:
    matrix = step_matrix(scheme, step_size)
    return {**figures(matrix), "determinant": float(np.linalg.det(matrix))}


def energies(matrix: Array) -> Figures:
    return {f"energy-{steps}": float(energy(after(matrix, steps))) for steps in (100, 1000)}


def plot_energy(trial: Trial, states: Array, stride: int) -> None:
    steps = stride * np.arange(states.shape[1])
    title = f"The oscillator's energy over {steps[-1]} steps of 0.1"
    trial.plot(title, "steps", "energy", {"measured": (steps, energy(states), "line")})


def run_for_1000_steps(trial: Trial) -> Figures:
    states = path(lambda state: advance(trial, state, 0.1), RELEASED, 1000 // STRIDE)
    plot_energy(trial, states, STRIDE)
    # The figures come from unbroken runs, in which a method can go wrong late.
    ends = {steps: advance(trial, RELEASED, 0.1, steps) for steps in (100, 1000)}
    return {f"energy-{steps}": energy(end).item() for steps, end in ends.items()}


def blowup(matrix: Array) -> Figures:
    gain = float(np.linalg.det(matrix)) - 1
    return {"area-gain": gain, **energies(matrix)}


def euler_values() -> Figures:
    return {"initial-energy": float(energy(RELEASED)), **printed(blowup, "euler", 0.1)}


@integrator("integrator.euler.energy-blowup", euler_values, on="integrators.euler")
def energy_blowup(trial: Trial) -> None:
    matrix = own_matrix(trial, 0.1)
    judge_area(trial, matrix, 0.1)
    judge(trial, {**blowup(matrix), **run_for_1000_steps(trial)}, blowup, 0.1, slack(trial))
    own, circle = visited(matrix, 100), visited(step_matrix("leapfrog", 0.1), 100)
    curves: Curves = {
        "measured": (own[0], own[1], "line"),
        "leapfrog": (circle[0], circle[1], "line"),
    }
    trial.plot("The first 100 steps from (1, 0)", "q", "p", curves, "equal")


@integrator("integrator.euler.growth-law", on="integrators.euler")
def growth_law(trial: Trial) -> None:
    require_scheme(trial, *EULER)

    @for_all(trial, step=between(0.01, 0.8), steps=[1, STRIDE])
    def energy_grows_by_one_factor(step: float, steps: int) -> Seen:
        log_growth = np.log(energy(advance(trial, RELEASED, step, steps)) / energy(RELEASED))
        error = log_growth - steps * log(1 + step**2)
        yield equal("ln(growth / (1 + h²)ⁿ)", error, 0, slack(trial))
        # ln(1 + h²) is within h⁴/2 of h², which is what "about exp(h t)" means.
        excess = abs(log_growth - step**2 * steps) - step**4 * steps / 2
        yield at_most("|ln growth − h t| − h³t/2", excess, slack(trial))


def postponed(thousand_steps: Array) -> Figures:
    start, soon, late = energy(visited(thousand_steps, 100))[[0, 1, -1]]
    return {
        "energy-1000": soon,
        "growth-t10": soon / start,
        "log-growth-t1000": np.log(late / start),
        "energy-100000": late,
    }


def postponed_by(step: Array) -> Figures:
    return postponed(np.linalg.matrix_power(step, 1000))


def postponed_values() -> Figures:
    return postponed_by(step_matrix("euler", 0.01))


@integrator("integrator.euler.smaller-step", postponed_values, on="integrators.euler")
def smaller_step(trial: Trial) -> None:
    """The map is linear, so the integrator's own first 1,000 steps give all 100,000."""
    measured = dict(postponed(own_matrix(trial, 0.01, steps=1000)))
    if as_written(trial, "integrators.euler"):
        measured["energy-100000"] = energy(advance(trial, RELEASED, 0.01, LONG)).item()
    judge(trial, measured, postponed_by, 0.01, 100 * slack(trial))


def band(matrix: Array, steps: int = LONG) -> Figures:
    seen = energy(visited(matrix, steps))
    return {"energy-min": seen.min(), "energy-max": seen.max()}


def measure_band(trial: Trial, chapters_own: str) -> None:
    """The energy's range over the powers of the integrator's own step."""
    matrix = own_matrix(trial, 0.1)
    judge_area(trial, matrix, 0.1)
    # Only a step that keeps area to the last of 16 digits can be raised to so high a power.
    keeps_area = trial.traits.scheme not in (None, *EULER) and trial.traits.dtype == "float64"
    figures = partial(band, steps=LONG if keeps_area else 1000)
    measured = figures(matrix)
    if as_written(trial, chapters_own):
        seen = energy(path(lambda state: advance(trial, state, 0.1, 1), RELEASED, LONG))
        measured = {"energy-min": seen.min(), "energy-max": seen.max()}
    judge(trial, measured, figures, 0.1, 10 * slack(trial))
    plot_energy(trial, visited(matrix, 100), 1)


def leapfrog_values() -> Figures:
    return printed(lambda step: {**energies(step), **band(step)}, "leapfrog", 0.1)


@integrator("integrator.leapfrog.energy-bounded", leapfrog_values, on="integrators.leapfrog")
def leapfrog_energy_bounded(trial: Trial) -> None:
    measure_band(trial, "integrators.leapfrog")
    judge(trial, run_for_1000_steps(trial), energies, 0.1, slack(trial))


shear_values = partial(printed, band, "symplectic-euler", 0.1)


@integrator("integrator.symplectic-euler.energy-bounded", shear_values, on=SYMPLECTIC_EULER)
def symplectic_euler_energy_bounded(trial: Trial) -> None:
    measure_band(trial, SYMPLECTIC_EULER)


@integrator("integrator.leapfrog.shadow-energy", on="integrators.leapfrog")
def shadow_energy(trial: Trial) -> None:
    require_scheme(trial, *LEAPFROG)

    @for_all(trial, step=between(0.05, 1.9), q=between(0.5, 2), p=between(-2, 2))
    def is_conserved(step: float, q: float, p: float) -> Seen:
        positions, momenta = path(lambda state: advance(trial, state, step), (q, p), 1)
        before, later = momenta**2 / (2 * (1 - step**2 / 4)) + positions**2 / 2
        yield equal("shadow energy, after over before", later / before, 1, 10 * slack(trial))


def step_sizes(trial: Trial) -> list[float]:
    """A named scheme takes any step. Another method may have an equation to solve."""
    return between(0.05, 1.2 if trial.traits.scheme else 0.3)


@integrator("integrator.leapfrog.unit-determinant", on="integrators.leapfrog")
def unit_determinant(trial: Trial) -> None:
    if not trial.traits.symplectic and trial.traits.scheme in (None, *EULER):
        raise NotApplicable("the adapter declares neither symplectic nor a scheme made of shears")
    nudge = trial.rounding**0.5

    @for_all(trial, target=anharmonic(trial), step=step_sizes(trial), reach=between(0.3, 3))
    def keeps_volume(target: Product, step: float, reach: float) -> Seen:
        start = scattered(2 * target.dim, reach)
        factor = volume_factor(phase_map(trial, target, step, 1), start, nudge)
        yield equal("det J", factor, 1, 3 * nudge)


@integrator("integrator.leapfrog.reversible", on="integrators.leapfrog")
def reversible(trial: Trial) -> None:
    scheme = trial.traits.scheme
    symmetric = trial.traits.reversible or scheme in LEAPFROG or (scheme and scheme == scheme[::-1])
    if not symmetric and scheme not in EULER:
        raise NotApplicable("the adapter declares neither reversible nor a symmetric scheme")
    flip = np.array([1.0, -1.0])

    def returns(target: Product, step: float, reach: float) -> Seen:
        move, signs = phase_map(trial, target, step, 5), flip.repeat(target.dim)
        start = scattered(2 * target.dim, reach)[None]
        miss = move(move(start) * signs) * signs - start
        yield equal("miss on return", miss, 0, 10 * slack(trial))

    def overshoots(step: float) -> Seen:
        back = advance(trial, flip * advance(trial, RELEASED, step, 1), step, 1)
        yield equal("Euler's q on return, over 1 + h²", back[0] / (1 + step**2), 1, slack(trial))

    if symmetric:
        wells, reaches = anharmonic(trial), between(0.3, 3)
        for_all(trial, target=wells, step=step_sizes(trial), reach=reaches)(returns)
    else:
        for_all(trial, step=step_sizes(trial))(overshoots)
