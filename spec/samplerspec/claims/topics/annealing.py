"""Annealed Langevin dynamics: fast across a barrier, but behind its target if it is hurried."""

from functools import cache

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.claims.claim import Sampled, Seen, claim, for_adapters, reference
from samplerspec.claims.rerun import as_precisely, proportion, rerun
from samplerspec.claims.spreading import pool, pooled
from samplerspec.evidence.observations import Observation, mean, share
from samplerspec.targets.product import Product
from samplerspec.theory.diffusion import annealed, noised, score
from samplerspec.theory.grid import Density, cells

CHAINS = 10_000
LEVELS = tuple(np.geomspace(5, 0.1, 10).tolist())
RATE = 0.2
STEPS = 100, 10, 1


@cache
def final_law(steps: int, levels: tuple[float, ...] = LEVELS) -> Density:
    return annealed(Density.of(np.ones_like, cells(-6, 6, 0.02)), levels, steps, RATE)


def right_shares() -> dict[str, Sampled]:
    return {f"steps{steps}": proportion(1 - final_law(steps).below(0), CHAINS) for steps in STEPS}


@claim("annealing.right-share", right_shares)
def right_share(trial: Trial) -> None:
    annealed_langevin = reference("diffusion.annealed_langevin")

    def run(chains: int) -> Seen:
        for steps, (key, known) in zip(STEPS, right_shares().items(), strict=True):
            start = trial.rng.uniform(-6, 6, chains)
            x = annealed_langevin(trial.rng, score, start, LEVELS, steps, RATE)
            yield as_precisely(key, x > 0, known)
            size = final_law(steps).mean(np.abs)
            yield mean(f"mean |x| after {steps} a level", np.abs(x), size, 0.05 * size)

    rerun(trial, run, CHAINS)


@for_adapters("annealing.right-share", "overdamped", needs=("scheme",))
def right_share_of_sampler(trial: Trial) -> None:
    """Three of the levels, since an adapter may compile for each.

    The steps are so long that only a named scheme says where they lead.
    """
    levels, steps, dim = LEVELS[:9:3], trial.steps(10), pooled(trial)
    expected = 1 - final_law(steps, levels).below(0)

    def observe(chains: int) -> Observation:
        x = trial.rng.uniform(-6, 6, (chains, dim))
        for sigma in levels:
            target = Product("blurred mixture", noised(1.0, sigma), dim)
            x = trial.run(target, x, steps=steps, step_size=RATE * sigma**2)
        return share("right share", x > 0, expected, 2 * trial.tolerance)

    pool(trial, dim, observe)
