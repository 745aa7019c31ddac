"""Keeps the canonical law of a small system's internal motion, and restores it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy  # its submodules load on first use

from samplerspec.arrays import Array
from samplerspec.checks.data import Budget
from samplerspec.checks.trial import Trial
from samplerspec.checks.wording import percent
from samplerspec.errors import Undecided
from samplerspec.evidence.ledger import Stream
from samplerspec.evidence.observations import Observation, mean, variance
from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.thermostat import diagnose
from samplerspec.laws.shared import calls
from samplerspec.measure import setups
from samplerspec.measure.bath import HOT, LONGEST, Bath
from samplerspec.measure.endurance import LongRun
from samplerspec.measure.normality import standard_normal

laws = Book("thermostat", diagnose)

_POSITIONS, _MOMENTA = 0, 1
_RINGS = "raise warmup, or draw the thermostat's own state from equilibrium"
_WEAK = "couple it more strongly, or pass `rate` on to it"
_USUAL_TIME = 2.0  # a longer relaxation is paid for with a wider bound
_LEAST_FORGOTTEN = 0.1  # of its start, for a run to say where a thermostat would settle
_WORK = 10_000  # system-steps × t², for one experiment: twice what it takes to fail an error of 2 t
_UNCOUPLED = 0.005  # of a start's excess energy: what the step's own error could take off


def _expect_temperature(
    bath: Bath, key: str, part: int, time: float, tolerance: float, shown: float = 1.0
) -> None:
    """Pass on two coarse steps if both read right. Otherwise extrapolate to a step of zero.

    A run from the right temperature shows only the share `shown` of a thermostat's error.
    """
    trial, kT = bath.trial, bath.kT
    step, margin = tolerance**0.5, kT * tolerance * shown
    time *= trial.steps(bath.steps(time, step)) / bath.steps(time, step)
    wording = "runs at {key} = {measured}, but was asked for {expected}"
    dim = bath.molecule.dim

    def squares(time: float, finer: int, systems: int) -> Array:
        scores = bath.run(systems, time, finer * bath.steps(time, step))[part]
        return np.asarray(kT * np.mean(scores**2, axis=1))

    def direct(time: float, systems: int) -> Iterator[Observation]:
        yield mean(key, squares(time, 2, systems), kT, margin).bounding(1 / shown)
        yield mean(f"{key} at twice the step", squares(time, 1, systems), kT, 2 * margin)

    def extrapolated(time: float, systems: int) -> Iterator[Observation]:
        limit = (4 * squares(time, 4, systems) - squares(time, 1, systems)) / 3
        yield mean(key, limit, kT, margin, margin / 5).bounding(1 / shown).saying(wording)

    def batches(experiment: Callable[[float, int], Iterator[Observation]], wait: float) -> Stream:
        first = max(round((128 if trial.slow else 1024) * time / wait), 32)
        work = _WORK / trial.tolerance**2
        if wait > time and bath.remembers:  # such runs are long, and ringing never gets decided
            work /= 4
        budget = min(300 / (tolerance * shown) ** 2, work / (5 * bath.steps(wait, step)))
        return trial.repeat(partial(experiment, wait), dim, Budget(first=first, most=budget))

    if trial.shortcut(batches(direct, time)):
        return
    if part == _POSITIONS and not bath.remembers:  # a wrong force rings, and that is the fault
        trial.settle([batches(extrapolated, time)])
    else:
        trial.outlast((batches(extrapolated, wait) for wait in bath.waits(time)), _RINGS)


@laws.law()
def position_temperature(trial: Trial) -> None:
    """The bonds are at kT, as the momenta are.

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

    if not trial.shortcut(
        trial.repeat(hamiltonian, molecule.dim, Budget(first=64, most=20 / trial.tolerance**2))
    ):
        _expect_temperature(
            Bath(trial, molecule, rate=0.3), "position kT", _POSITIONS, 1.5, 1.5 * trial.tolerance
        )


@laws.law(cause="wrong-temperature", headline=True)
def temperature(trial: Trial) -> None:
    """Once the thermostat has taken hold, the internal kinetic energy is at kT.

    Why: miscounted degrees of freedom are an error of 1/N, which a large system hides.
    Targets: four bonded particles of unequal mass, for as long as a hot start takes to cool; then
    two, unless t is widened or the coupling is weak.
    Tolerance: t, and 3 t for two particles, times the share of its start that a run forgets. A weak
    coupling widens that, to 10% at most. First-order bias is extrapolated away, and a fifth of the
    tolerance is allowance for the rest.
    """
    molecules = setups.molecules(trial)
    bath = Bath(trial, molecules[-1])
    time = bath.relaxation or LONGEST
    samples = bath.forgotten(time, 192 if trial.slow else 2048)
    shown = float(np.fmin(samples.mean() - 2 * samples.std() / len(samples) ** 0.5, 1))
    if shown < _LEAST_FORGOTTEN:
        raise Undecided(
            f"in a time of {time:g} it forgets under {percent(_LEAST_FORGOTTEN)} of its start, "
            f"which does not show where it would settle; {_WEAK}"
        )
    tolerance = min(
        trial.tolerance * max(time / _USUAL_TIME, 1) ** 0.5 / min(shown * 2, 1), trial.cap
    )
    _expect_temperature(bath, "kinetic kT", _MOMENTA, time, tolerance, shown)
    if bath.relaxation is None:
        trial.notes.append(f"the coupling is weak: a run forgets {percent(shown)} of its start")
    elif not trial.failed and not trial.slow:
        pair, key = Bath(trial, molecules[0]), f"kinetic kT of {molecules[0].name}"
        _expect_temperature(pair, key, _MOMENTA, time, min(3 * tolerance, trial.cap), shown)


@laws.law()
def canonical(trial: Trial) -> None:
    """Momenta, bond lengths and the spread of the kinetic energy stay canonical.

    Why: velocity rescaling can hold the mean and lose the fluctuations, and what is done to the
    centre of mass matters most with two particles.
    Targets: two and three bonded particles, at h × fastest rate = 0.05, or 0.15 where t is widened.
    Tolerance: 8 t beyond an allowance of 1.5 (h × fastest rate)^order; 16 t, at most 50%, on
    the spread.
    """
    step = 0.15 if trial.slow else 0.05
    margin, allowance = 8 * trial.tolerance, 1.5 * step ** (trial.traits.order or 1)

    def experiment(bath: Bath, time: float, systems: int) -> Iterator[Observation]:
        bonds, momenta = bath.run(systems, time, bath.steps(time, step))
        where = f"of {bath.molecule.name}"
        yield from standard_normal(f"of the momenta {where}", momenta, margin, allowance)
        below = scipy.special.gammainc(bath.modes / 2, np.sum(momenta**2, axis=1) / 2)
        kinetic = scipy.special.ndtri(np.clip(below, 1e-16, 1 - 1e-16))
        # Differences leave out the mean, which is the temperature's business.
        spread = np.diff(kinetic)[::2]
        key = f"the kinetic energy's relative variance {where}"
        yield variance(key, spread * 0.5**0.5, 1.0, allowance + min(2 * margin, 0.5), allowance)
        yield from standard_normal(f"of the bonds {where}", bonds, margin, allowance)

    for molecule, rate in zip(setups.molecules(trial), (2.3, 1.3), strict=False):
        bath = Bath(trial, molecule, 0.6, rate)
        time = 2 * (bath.relaxation or 1.0)
        time *= trial.steps(bath.steps(time, step)) / bath.steps(time, step)
        runs = (partial(experiment, bath, wait) for wait in bath.waits(time))
        trial.outlast(
            (trial.repeat(run, molecule.dim, Budget(most=400 / margin**2)) for run in runs), _RINGS
        )
        if trial.failed:
            return


@laws.law()
def restoring(trial: Trial) -> None:
    """From a start that is too hot or too cold, the temperature comes back.

    Why: doing nothing keeps the canonical law perfectly.
    Targets: four bonded particles, started at 3 kT and at kT/3, for a time of 64 or less.
    Tolerance: 45% of kT, of which 25% is allowance: a global thermostat keeps some of its start.
    A weak one must close a tenth of each start's gap in energy to pass, and 0.5% not to fail.
    """
    bath, starts = Bath(trial, setups.molecules(trial)[-1]), {"hot": HOT, "cold": 1 / HOT}

    def restored(time: float, systems: int) -> Iterator[Observation]:
        for start, heat in starts.items():
            momenta = bath.run(systems, time, bath.steps(time, 0.12), heat)[_MOMENTA]
            key = f"the kinetic temperature over kT after a {start} start"
            yield mean(key, np.mean(momenta**2, axis=1), 1.0, 0.45, 0.25)

    def closing(least: float, tolerance: float, systems: int) -> Iterator[Observation]:
        for start, heat in starts.items():
            key = f"the share of a {start} start's gap in energy that is closed by time {LONGEST:g}"
            closed = bath.closed(systems, LONGEST, heat)
            yield mean(key, closed, least, tolerance).one_sided("at least")

    # A deterministic thermostat overshoots and rings, so only the longest run can fail.
    dim, time = bath.molecule.dim, min(5 * (bath.relaxation or LONGEST), LONGEST)
    for experiment in (
        partial(restored, time),
        partial(closing, 2 * _LEAST_FORGOTTEN, _LEAST_FORGOTTEN),
    ):
        if trial.shortcut(trial.repeat(experiment, dim, Budget(first=32, most=1024))):
            return
    trial.measure(partial(closing, _UNCOUPLED, _UNCOUPLED), dim, Budget(first=32, most=1024))
    raise Undecided(f"still relaxing at a time of {LONGEST:g}; {_WEAK}")


@laws.law()
def long_run(trial: Trial) -> None:
    """The momenta are still at kT after one call of 5,000 steps.

    Why: a schedule may decay, and a store of noise may run out.
    Targets: four bonded particles, at h × fastest rate = 0.05. One system a call gets 3,000 steps.
    Tolerance: 25% on the variance, or 75% where t is widened, beyond an allowance of 15%.
    """
    bath = Bath(trial, setups.molecules(trial)[-1])

    def advance(states: Array, steps: int) -> Array:
        q, p = states
        return np.array(bath.advance(q, p, steps * 0.05 / bath.fastest, steps))

    run = LongRun(
        trial,
        draw=lambda systems: np.array(bath.draw(systems)),
        advance=advance,
        scores=lambda states: bath.internal(states[_MOMENTA]) / bath.kT**0.5,
        steps=5000,
        dim=bath.modes,
        allowance=0.15,
    )
    trial.settle([run.batches()])
    run.name_cause()


laws.law(cause="state-leaks")(calls.no_memory)
laws.law(cause="shared-noise")(calls.independent_noise)
