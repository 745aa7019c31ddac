"""The tilted double well U = 2(x² − 1)² + x/2, where only the product ζD sets the temperature."""

from functools import cache, partial

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import EULER, Sampled, Seen, claim, overdamped
from samplerspec.claims.landscapes import judge_motion
from samplerspec.claims.long_runs import snapshots
from samplerspec.claims.rerun import as_precisely, as_written, rerun
from samplerspec.evidence.observations import equal
from samplerspec.measure.landscape import Landscape
from samplerspec.targets.shapes import DoubleWell
from samplerspec.theory.grid import Density, Function, advance, cells
from samplerspec.theory.landscape import Looks, Motion

SHAPE = DoubleWell(height=2.0, tilt=0.5)
OBSERVABLES: dict[str, Function] = {"left": lambda x: x < 0, "x2": np.square}
WELLS = {
    f"zeta{zeta:g}-d{diffusion:g}": Landscape(SHAPE, 2.2, kT=zeta * diffusion, friction=zeta)
    for zeta, diffusion in ((1.0, 1.0), (2.0, 0.5), (1.0, 0.5))
}
CHAINS, STEP, FIRST_LOOK, BETWEEN_LOOKS, LOOKS = 5000, 0.002, 25_001, 250, 100


def boltzmann_values() -> dict[str, float]:
    values: dict[str, float] = {}
    for kT in (1, 0.5):
        law = Density.boltzmann(SHAPE, cells(-4, 4, 0.005), kT)
        values |= {f"{name}-kt{kT}": law.mean(of) for name, of in OBSERVABLES.items()}
    return values


@claim("double-well.boltzmann", boltzmann_values)
def boltzmann(trial: Trial) -> None:
    """The weights e^(−U/kT) against the density at which drift and diffusion cancel."""
    exact = boltzmann_values()
    for kT in (1, 0.5):
        law = Landscape(SHAPE, 3.0, kT).motion().equilibrium()
        for name, of in OBSERVABLES.items():
            key = f"{name}-kt{kT}"
            trial.expect(equal(f"{key} at zero flux", law.mean(of), exact[key], rounding=1e-5))


def looks(motion: Motion) -> Looks:
    """The text's run: from anywhere in [−2, 2], a hundred snapshots after a long wait."""
    start, step = motion.stepped(STEP, start=(-2, 2))
    between = np.linalg.matrix_power(step, BETWEEN_LOOKS)
    waited = advance(start.mass, between, (FIRST_LOOK - 1) // BETWEEN_LOOKS)
    return Looks(Density(start.x, waited), between, LOOKS)


def pooled(setting: str, motion: Motion) -> dict[str, float]:
    law = looks(motion).pooled()
    return {f"{name}-{setting}": law.mean(of) for name, of in OBSERVABLES.items()}


@cache
def langevin_values() -> dict[str, Sampled]:
    values = {}
    for setting, well in WELLS.items():
        seen = looks(well.motion())
        for name, of in OBSERVABLES.items():
            error = (seen.variance(of) / CHAINS) ** 0.5
            values[f"{name}-{setting}"] = Sampled(seen.pooled().mean(of), error)
    return values


@overdamped("double-well.langevin", langevin_values, needs=("kT", "friction"))
def langevin(trial: Trial) -> None:
    for setting, well in WELLS.items():
        judge_motion(trial, well, partial(pooled, setting), step_size=STEP, precision=0.012)
        if as_written(trial, EULER):
            rerun(trial, partial(time_averages, trial, setting), CHAINS)


def time_averages(trial: Trial, setting: str, chains: int) -> Seen:
    waits = [FIRST_LOOK] + [BETWEEN_LOOKS] * (LOOKS - 1)
    x = snapshots(trial, WELLS[setting], trial.rng.uniform(-2, 2, chains), STEP, waits)
    for name, of in OBSERVABLES.items():
        key, averages = f"{name}-{setting}", of(x).mean(axis=0)
        yield as_precisely(f"{key}, every step taken", averages, langevin_values()[key])
