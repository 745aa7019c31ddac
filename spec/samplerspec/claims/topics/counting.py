"""Counting continuous states by their phase volume, and the temperature that follows."""

from collections.abc import Callable
from functools import partial
from math import log2, pi

import numpy as np

from samplerspec.checks.data import Budget
from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen, claim, reference
from samplerspec.evidence.observations import Observation, equal, share
from samplerspec.theory import phase_volume

CELLS = [2**-9, 2**-8, 2**-7]
GRAIN = 2e-3  # the relative error of counting by cells and levels, for each particle


def exponent(states: Callable[[float], float], at: float) -> float:
    """d ln W / d ln x from a doubling of x. It is E/kT for the energy, and PV/kT for the volume."""
    return log2(states(2 * at) / states(at))


@claim("counting.oscillator.ellipse-area")
def ellipse_area(trial: Trial) -> None:
    states, cell = reference("counting.oscillator_states"), CELLS[0]

    @for_all(trial, 10, energy=between(0.5, 5), mass=between(0.3, 3), omega=between(0.3, 3))
    def is_2_pi_e_over_omega(energy: float, mass: float, omega: float) -> Seen:
        area = states(1, energy, mass, omega, cell) * cell**2
        yield equal("area over 2πE/ω", area / (2 * pi * energy / omega), 1, GRAIN)


@claim("counting.oscillator.mean-energy")
def mean_energy(trial: Trial) -> None:
    count_states = reference("counting.oscillator_states")

    @for_all(trial, 10, n=range(1, 9), energy=between(2, 20), cell=CELLS)
    def is_kt_each(n: int, energy: float, cell: float) -> Seen:
        states = partial(count_states, n, mass=1.5, omega=0.7, cell=cell)
        yield equal("E over N kT", exponent(states, energy) / n, 1, GRAIN)


def gas_law(states: Callable[[float], float], atoms: int) -> Observation:
    """From the states as a function of the cube's side, whose cube is the volume."""
    return equal("PV over N kT", exponent(states, 1.0) / 3 / atoms, 1)


@claim("counting.ideal-gas")
def ideal_gas(trial: Trial) -> None:
    count_states, cell = reference("counting.gas_states"), CELLS[-1]

    @for_all(trial, 8, n=range(1, 5), energy=between(2, 20), mass=between(0.5, 3))
    def obeys_the_gas_laws(n: int, energy: float, mass: float) -> Seen:
        states = partial(count_states, n, mass=mass, cell=cell)
        volume = states(energy, side=2.0) * cell ** (6 * n)
        exact = 8**n * phase_volume.below(energy, [1 / mass] * 3 * n)
        yield equal("phase volume over theory's, an atom", (volume / exact) ** (1 / n), 1, GRAIN)
        yield equal("E over N kT", exponent(partial(states, side=1.0), energy) / n, 1.5, GRAIN)
        yield gas_law(lambda side: states(energy, side=side), n)


def no_energy_in_it() -> dict[str, float]:
    """With no squared term, the volume below an energy is an empty product."""
    return {"inverse-temperature": exponent(lambda energy: phase_volume.below(energy, []), 1.0)}


@claim("counting.ideal-gas.positions-only", no_energy_in_it)
def positions_only(trial: Trial) -> None:
    states = partial(reference("mistakes.mechanics.position_states"), 4, cell=CELLS[-1])
    slope = exponent(partial(states, side=1.0), 1.0)
    trial.expect(
        equal("inverse-temperature", slope, no_energy_in_it()["inverse-temperature"]),
        gas_law(lambda side: states(1.0, side=side), 4),
    )


def outer_shell() -> dict[str, float]:
    return {"shell-fraction": phase_volume.shell_share(300, thickness=0.01)}


@claim("counting.ball-shell", outer_shell)
def ball_shell(trial: Trial) -> None:
    def experiment(points: int) -> Seen:
        radii = reference("counting.ball_radii")(trial.rng, 300, points)
        yield share("shell-fraction", radii > 0.99, outer_shell()["shell-fraction"], 0.003)

    trial.measure(experiment, budget=Budget(most=4e6))


@claim("counting.equipartition")
def equipartition(trial: Trial) -> None:
    cells, boltzmann_mean = reference("counting.cells"), reference("counting.boltzmann_mean")
    x, y = np.meshgrid(*[cells(40, 0.4)] * 2)

    @for_all(trial, 10, kT=between(0.5, 2), stiffness=between(0.5, 2), shear=between(-0.5, 0.5))
    def is_half_kt_a_term(kT: float, stiffness: float, shear: float) -> Seen:
        terms = stiffness * x**2 / 2, (y - shear * x) ** 2 / 2
        means = [boltzmann_mean(term, sum(terms), kT) / kT for term in terms]
        yield equal("mean of a squared term, over kT", means, 0.5, 1e-6)
