"""The No-U-Turn sampler, in its multinomial and its slice form."""

import numpy as np

from samplerspec import sampler
from samplerspec_reference.integrators import leapfrog
from samplerspec_reference.metropolis import accept, half_square

DEPTH = 4


def turned(first, last, direction):
    """Whether the ends (q, p) of a stretch, run forwards or backwards, approach each other."""
    span = direction * (last[0] - first[0])
    return ~(((span * first[1]).sum(-1) >= 0) & ((span * last[1]).sum(-1) >= 0))


def subtree(target, rng, end, h, depth):
    """2^depth steps on from `end`: the first and last states, a pick, the log weight, validity."""
    if depth == 0:
        q, p = leapfrog(target, *end, steps=1, step_size=h)
        state, weight = np.stack([q, p]), -target.energy(q) - half_square(p)
        return state, state, q, weight, np.isfinite(weight)
    first, middle, x, old, valid = subtree(target, rng, end, h, depth - 1)
    _, last, y, new, also = subtree(target, rng, middle, h, depth - 1)
    weight = np.logaddexp(old, new)
    valid = valid & also & ~turned(first, last, h)
    return first, last, accept(rng, x, y, new - weight), weight, valid


@sampler("mcmc", reversible=True)
def multinomial_nuts(target, x, *, steps, seed, step_size):
    """All chains at once; those that have turned drop out."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        p, live = rng.standard_normal(x.shape), np.arange(len(x))
        rear = front = np.stack([x, p])
        weight = -target.energy(x) - half_square(p)
        for depth in range(DEPTH):
            ahead = rng.random((len(live), 1)) < 0.5
            end, h = np.where(ahead, front, rear), np.where(ahead, step_size, -step_size)
            _, end, y, new, valid = subtree(target, rng, end, h, depth)
            x[live] = accept(rng, x[live], y, np.where(valid, new - weight, -np.inf))
            rear, front = np.where(ahead, rear, end), np.where(ahead, end, front)
            on = valid & ~turned(rear, front, 1.0)
            live, rear, front = live[on], rear[:, on], front[:, on]
            weight = np.logaddexp(weight, new)[on]
            if not live.size:
                break
    return x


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
