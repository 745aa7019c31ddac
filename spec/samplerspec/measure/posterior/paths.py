"""The rank of an exact start among its chain's later states, and ranks that should match it."""

import numpy as np

from samplerspec.arrays import Array
from samplerspec.measure.posterior.quantities import Quantities
from samplerspec.measure.posterior.ranks import ranks
from samplerspec.measure.posterior.runs import Runs
from samplerspec.targets.batches import Batch, stack, take

HOPS = 4
"""How many later states a start is ranked among."""


def ranked_paths(
    runs: Runs, quantities: Quantities, steps: int, chains: int, twice: bool
) -> tuple[Array, Array, Batch] | None:
    """The ranks of exact starts, those of starts that the kernel has moved, and the data.

    If `twice`, the moved start has a path of its own, in the same calls: so the two agree in law
    even where the chains of a call share a random scan or step size. Otherwise it is the first
    state of the exact start's path.
    """
    theta, data = runs.draw(chains)
    if twice:
        moved = runs.advance(theta, data, HOPS * steps)
        starts = {name: np.concatenate([theta[name], moved[name]]) for name in theta}
        both = take(data, np.arange(2 * chains) % chains)
        path = _path(runs, starts, both, steps, HOPS)
    else:
        both, path = data, _path(runs, theta, data, steps, HOPS + 1)
    if runs.trial.failed:
        return None
    x = quantities.of(path, both)
    exact, drawn = (x[:chains], x[chains:]) if twice else (x[:, :-1], x[:, 1:])
    return ranks(exact[:, :1], exact[:, 1:]), ranks(drawn[:, :1], drawn[:, 1:]), data


def _path(runs: Runs, start: Batch, data: Batch, steps: int, hops: int) -> Batch:
    path = [start]
    for _ in range(hops):
        path.append(runs.advance(path[-1], data, steps))
    return stack(path, axis=1)
