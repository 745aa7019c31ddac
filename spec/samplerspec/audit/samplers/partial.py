"""Whether the functions that a chain calls are only a part of its target."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.chain import Chain
from samplerspec.audit.samplers.hooks import Hooks
from samplerspec.audit.samplers.routine import Run
from samplerspec.evidence.seeds import generator

_PAIRS = 100


def has_more_target(chain: Chain, hooks: Hooks, runs: list[Run]) -> bool:
    # A proposal that keeps the prior looks just like one whose Hastings factor was forgotten.
    if is_half_a_posterior(hooks) or any(
        names.PRIOR_IN_PROPOSAL(part.name) or names.PRIOR_IN_PROPOSAL.within(part.context)
        for part in chain.routine.parts
    ):
        return True
    if hooks.energies and not hooks.gradients and not chain.caches:
        with suppress(Exception):
            return _weighs_inline(chain, hooks, np.concatenate([chain.states(r) for r in runs]))
    return False


def is_half_a_posterior(hooks: Hooks) -> bool:
    called = [f"{hook.name} {hook.call.label}" for hook in hooks.energies]
    return len(called) == 1 and names.LIKELIHOOD.within(called[0]) != names.PRIOR.within(called[0])


def _weighs_inline(chain: Chain, hooks: Hooks, visited: Array) -> bool:
    """As with a prior or an umbrella that is written into the accept test.

    A random walk needs no Hastings factor. So if on a flat target it takes a step from one place
    and refuses the same step from another, short of any wall, something else weighs the places.
    """
    taken, refused = [], []
    for seed, starts in enumerate(generator("pairs").choice(visited, (_PAIRS, 2))):
        (a, took_a), (b, took_b) = (_on_the_flat(chain, hooks, x, seed) for x in starts)
        if not np.allclose(a - starts[0], b - starts[1]):
            return False
        for proposal, took, other in ((a, took_a, took_b), (b, took_b, took_a)):
            taken.append(np.where(took, proposal, np.nan))
            refused += [proposal] * bool((other & ~took).any())
    low, high = np.fmin.reduce(taken), np.fmax.reduce(taken)
    return any(((low < proposal) & (proposal < high)).all() for proposal in refused)


def _on_the_flat(chain: Chain, hooks: Hooks, x: Array, seed: int) -> tuple[Array, Array]:
    """The first proposal from `x`, and which of its coordinates were taken."""
    ones = np.ones(np.shape(hooks.energies[0].call.result))
    swaps = {k: f for hook in hooks.energies for k, f in hook.replaced(lambda _: ones).items()}
    run = replace(chain, swaps=swaps).run(x, seed=seed, record=True)
    proposal = next(p.ravel() for p in hooks.energies[0].points(run) if (p.ravel() != x).any())
    return proposal, np.isin(proposal, chain.states(run))
