"""The No-U-Turn sampler, in its multinomial and its slice form."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.faults.nuts import DEPTH, no_u_turn, turned
from samplerspec_reference.integrators import leapfrog


@sampler("mcmc", reversible=True)
def biased_nuts(target, x, *, steps, seed, step_size):
    """Multinomial, and favouring each new subtree by its odds against the old tree."""

    def odds(share):
        return share / np.maximum(1 - share, share)

    return no_u_turn(target, x, steps=steps, seed=seed, step_size=step_size, chance=odds)


def slice_subtree(target, end, h, depth, level):
    """2^depth steps on from `end`: the first and last states and the points in the slice."""
    if depth == 0:
        q, p = state = leapfrog(target, *end, steps=1, step_size=h)
        energy = target.energy(q) + p @ p / 2
        return (state, state, [q] * int(energy < level)) if energy < level + 1000 else None
    near = slice_subtree(target, end, h, depth - 1, level)
    far = near and slice_subtree(target, near[1], h, depth - 1, level)
    if not far or turned(near[0], far[1], h):
        return None
    return near[0], far[1], near[2] + far[2]


@sampler("mcmc", batched=False)
def one_chain_nuts(target, x, *, steps, seed, step_size):
    """Hoffman and Gelman's first form, on the global NumPy seed."""
    np.random.seed(seed)
    for _ in range(steps):
        p = np.random.randn(len(x))
        level = target.energy(x) + p @ p / 2 + np.random.exponential()
        ends, points = {-1: (x, p), 1: (x, p)}, [x]
        for depth in range(DEPTH):
            side = 2 * np.random.randint(2) - 1
            tree = slice_subtree(target, ends[side], side * step_size, depth, level)
            if not tree:
                break
            ends[side], points = tree[1], points + tree[2]
            if turned(ends[-1], ends[1], 1):
                break
        x = points[np.random.randint(len(points))]
    return x
