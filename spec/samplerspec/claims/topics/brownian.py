"""Brownian motion: the limit of the lattice walk, and why its noise grows like a square root."""

from math import exp, sqrt

import numpy as np

from samplerspec.checks.properties import between, for_all
from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Seen, claim, overdamped, reference
from samplerspec.claims.spreading import free_spread, free_steps
from samplerspec.claims.topics.walk import averaged, walk
from samplerspec.evidence.observations import equal, mean


@claim("brownian.lattice-limit")
def lattice_limit(trial: Trial) -> None:
    """The heat equation damps the wave cos kx by exp(−D k² t). Here k = t = 1."""

    @for_all(trial, examples=8, ticks=range(4, 21), diffusion=between(0.1, 1))
    def error_shrinks_with_the_tick(ticks: int, diffusion: float) -> Seen:
        spacing, sites = sqrt(4 * diffusion / ticks), np.arange(-ticks, ticks + 1)
        x, mass = spacing * sites, averaged(ticks, len(sites)).sum(axis=1)[sites]
        yield equal("variance of a step over a²", mass @ x**2 / ticks / spacing**2, 0.5)
        # The next term of ln cos²(a/2) makes this D²/6.
        error = abs(mass @ np.cos(x) / exp(-diffusion) - 1) * ticks / diffusion**2
        yield equal("relative error × ticks/D²", error, 1 / 6, allowance=0.02)

    def run(walkers: int) -> Seen:
        ticks, diffusion = 256, 0.7
        brownian_motion = reference("walks.brownian_motion")
        ends = {
            "coins": sqrt(4 * diffusion / ticks) * walk(trial, walkers, ticks)[0],
            "normal steps": brownian_motion(trial.rng, walkers, 4, time=1, diffusion=diffusion),
        }
        for name, x in ends.items():
            left = exp(-diffusion)
            yield mean(f"wave left by {name}", np.cos(x), left, 0.02, 1 / ticks, bounds=(-1, 1))

    trial.measure(run)


@overdamped("brownian.variance-linear")
def variance_linear(trial: Trial) -> None:
    bath = trial.given(kT=1.5, friction=2.5)
    diffusion = bath["kT"] / bath["friction"]
    for time, finer, aside in (0.5, 1, ""), (0.5, 2, ", at half the step"), (2.0, 2, ""):
        key = f"variance at time {time}{aside}"
        free_spread(trial, key, 2 * diffusion * time, time=time, squared=True, finer=finer, **bath)


@overdamped("brownian.noise-times-step-vanishes", needs=("kT",))
def noise_times_step(trial: Trial) -> None:
    """Noise h·z is the temperature h/2, and over a unit of time its variances add up to h."""
    for finer in 1, 2:
        h = 1 / (finer * free_steps(trial))
        key = f"variance at step {h:.3g}"
        free_spread(trial, key, h, time=1, squared=True, finer=finer, kT=h / 2)
