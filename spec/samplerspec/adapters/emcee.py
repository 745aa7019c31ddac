"""emcee: its moves, each on many small ensembles, where a fault in a move shows most."""

from typing import Any

import emcee
import numpy as np
from emcee import moves

from samplerspec import Sampler, sampler

_WALKERS = 16


def _sample(move: Any, target: Any, x: Any, steps: int, seed: int) -> Any:
    ensemble = emcee.EnsembleSampler(
        *x.shape, lambda x: -target.energy(x), moves=move, vectorize=True
    )
    start = emcee.State(x, random_state=np.random.RandomState(seed).get_state())
    # The check refuses walkers that share a start, which is how the suite looks for shared noise.
    return ensemble.run_mcmc(start, steps, store=False, skip_initial_state_check=True).coords


def _ensemble(name: str, move: Any, max_dim: int | None = None) -> Sampler:
    @sampler("mcmc", name=name, group_size=_WALKERS, batched=False, max_dim=max_dim)
    def advance(target: Any, x: Any, *, steps: int, seed: int) -> Any:
        return _sample(move(), target, x, steps, seed)

    return advance


emcee_stretch = _ensemble("emcee_stretch", moves.StretchMove)
emcee_walk = _ensemble("emcee_walk", moves.WalkMove)
emcee_kde = _ensemble("emcee_kde", moves.KDEMove, max_dim=4)  # fitted to only eight walkers
emcee_de = _ensemble("emcee_de", moves.DEMove)
emcee_de_snooker = _ensemble("emcee_de_snooker", moves.DESnookerMove)


@sampler("mcmc", scheme="rwm", reversible=True)
def emcee_gaussian(target: Any, x: Any, *, steps: int, seed: int, step_size: float) -> Any:
    """These walkers do not interact, so one ensemble holds every chain."""
    return _sample(moves.GaussianMove(step_size**2), target, x, steps, seed)
