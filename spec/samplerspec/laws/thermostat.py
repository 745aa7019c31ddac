"""Keeps the canonical law of a small system's internal motion, and restores it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.thermostat import diagnose
from samplerspec.laws.parts import calls, setups
from samplerspec.laws.parts.bath import LONGEST, Bath
from samplerspec.laws.parts.normality import standard_normal

laws = Book("thermostat", diagnose)

_POSITIONS, _MOMENTA = 0, 1


def _expect_temperature(bath: Bath, key: str, part: int, time: float, tolerance: float) -> None:
    """Pass on two coarse steps if both read right. Otherwise extrapolate to a step of zero."""
    trial, kT = bath.trial, bath.kT
    coarse = bath.steps(time, tolerance**0.5)
    time, coarse = time * trial.steps(coarse) / coarse, trial.steps(coarse)
    wording = "runs at {key} = {measured}, but was asked for {expected}"

    def squares(systems: int, steps: int) -> Array:
        return np.asarray(kT * np.mean(bath.run(systems, time, steps)[part] ** 2, axis=1))

    def direct(systems: int) -> Iterator[Observation]:
        yield mean(key, squares(systems, 2 * coarse), kT, kT * tolerance)
        yield mean(f"{key} at twice the step", squares(systems, coarse), kT, 2 * kT * tolerance)

    def extrapolated(systems: int) -> Iterator[Observation]:
        limit = (4 * squares(systems, 4 * coarse) - squares(systems, coarse)) / 3
        yield mean(key, limit, kT, kT * tolerance, kT * tolerance / 5).saying(wording)

    first, budget = 128 if trial.slow else 1024, 300 / tolerance**2
    if not trial.ledger.shortcut(
        trial.repeat(direct, bath.molecule.dim, first=first, budget=budget)
    ):
        trial.measure(extrapolated, bath.molecule.dim, first=first, budget=budget)


@laws.law(cause="wrong-temperature", headline=True)
def temperature(trial: Trial) -> None:
    """Once the thermostat has taken hold, the internal kinetic energy is at kT.

    Why: miscounted degrees of freedom are an error of 1/N, which a large system hides.
    Targets: four bonded particles of unequal mass, for as long as a hot start takes to cool; then
    two, unless t is widened.
    Tolerance: t, and 3 t for two particles. First-order bias is extrapolated away, and a fifth of
    the tolerance is allowance for the rest.
    """
    molecules = setups.molecules(trial)
    bath = Bath(trial, molecules[-1])
    _expect_temperature(bath, "kinetic kT", _MOMENTA, bath.relaxation or 1.0, trial.tolerance)
    if trial.ledger.verdict == "fail":
        return
    if bath.relaxation is None:
        trial.notes.append("the coupling is weak, so this does not bound where it would settle")
    elif not trial.slow:
        pair, key = Bath(trial, molecules[0]), f"kinetic kT of {molecules[0].name}"
        _expect_temperature(pair, key, _MOMENTA, bath.relaxation, 3 * trial.tolerance)


@laws.law()
def position_temperature(trial: Trial) -> None:
    """The bonds are at kT too.

    Why: a thermostat sets the momenta, so a force that is scaled wrongly shows only in positions.
    Targets: four bonded particles, weakly coupled. If a moment follows Hamilton's equations, the
    positions share the momenta's temperature. If not, they get a quarter of a vibration to show.
    Tolerance: t/2 on each rate, or else 1.5 t on kT, of which a fifth is allowance.
    """
    molecule = setups.molecules(trial)[-1]

    def hamiltonian(systems: int) -> Iterator[Observation]:
        for term, ratios in Bath(trial, molecule, rate=0.01).rates(systems).items():
            yield mean(
                f"the {term} over its true value",
                ratios,
                1.0,
                trial.tolerance / 2,
                trial.tolerance / 5,
            )

    if not trial.ledger.shortcut(
        trial.repeat(hamiltonian, molecule.dim, first=64, budget=20 / trial.tolerance**2)
    ):
        _expect_temperature(
            Bath(trial, molecule, rate=0.3), "position kT", _POSITIONS, 1.5, 1.5 * trial.tolerance
        )


@laws.law()
def canonical(trial: Trial) -> None:
    """Momenta, bond lengths and the spread of the kinetic energy stay canonical.

    Why: velocity rescaling can hold the mean and lose the fluctuations, and what is done to the
    centre of mass matters most with two particles.
    Targets: two and three bonded particles, at h × fastest rate = 0.05, or 0.15 where t is widened.
    Tolerance: 8 t beyond an allowance of 1.5 (h × fastest rate)^order; twice that on spread.
    """
    step = 0.15 if trial.slow else 0.05
    margin, allowance = 8 * trial.tolerance, 1.5 * step ** (trial.traits.order or 1)

    def experiment(bath: Bath, systems: int) -> Iterator[Observation]:
        time = 2 * (bath.relaxation or 1.0)
        bonds, momenta = bath.run(systems, time, bath.steps(time, step))
        where = f"of {bath.molecule.name}"
        yield from standard_normal(f"of the momenta {where}", momenta, margin, allowance)
        kinetic = scipy.special.ndtri(
            np.clip(
                scipy.special.gammainc(bath.modes / 2, np.sum(momenta**2, axis=1) / 2),
                1e-16,
                1 - 1e-16,
            )
        )
        # Differences leave out the mean, which is the temperature's business.
        spread = np.diff(kinetic)[::2]
        key = f"the kinetic energy's relative variance {where}"
        yield variance(key, spread * 0.5**0.5, 1.0, 2 * (allowance + margin), allowance)
        yield from standard_normal(f"of the bonds {where}", bonds, margin, allowance)

    cases = zip(setups.molecules(trial), (2.3, 1.3), strict=False)
    baths = [Bath(trial, molecule, 0.6, rate) for molecule, rate in cases]
    trial.ledger.settle(
        trial.repeat(partial(experiment, b), b.molecule.dim, budget=400 / margin**2) for b in baths
    )


@laws.law()
def restoring(trial: Trial) -> None:
    """From a start that is too hot or too cold, the temperature comes back.

    Why: doing nothing keeps the canonical law perfectly.
    Targets: four bonded particles, started at 3 kT and at kT/3, for a time of 64 or less.
    Tolerance: 45% of kT, of which 25% is allowance: a global thermostat keeps some of its start.
    One that does not get there fails only if, by 64, it has not cooled the hot start by a tenth.
    """
    bath = Bath(trial, setups.molecules(trial)[-1])

    def heat_after(time: float, systems: int, heat: float) -> Array:
        return np.asarray(
            np.mean(bath.run(systems, time, bath.steps(time, 0.12), heat)[1] ** 2, axis=1)
        )

    def restored(time: float, systems: int) -> Iterator[Observation]:
        for start, heat in [("hot", 3.0), ("cold", 1 / 3)]:
            key = f"the kinetic temperature over kT after a {start} start"
            yield mean(key, heat_after(time, systems, heat), 1.0, 0.45, 0.25)

    def cooling(systems: int) -> Iterator[Observation]:
        key = f"the kinetic temperature over kT, {LONGEST:g} time units after a start at 3,"
        yield mean(key, heat_after(LONGEST, systems, 3.0), 2.7, 0.15).one_sided("at most")

    # A deterministic thermostat overshoots and rings, so only the longest run can fail.
    dim, time = bath.molecule.dim, min(5 * (bath.relaxation or LONGEST), LONGEST)
    if not trial.ledger.shortcut(trial.repeat(partial(restored, time), dim, first=32, budget=1024)):
        trial.measure(cooling, dim, first=32, budget=20_000)


laws.law(cause="state-leaks")(calls.no_memory)
laws.law(cause="shared-noise")(calls.independent_noise)
