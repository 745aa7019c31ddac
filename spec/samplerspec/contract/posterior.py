"""Calls an adapter of a user's model, and holds it to that model's names and shapes."""

from typing import Any

from samplerspec.contract.call import guarded
from samplerspec.contract.sampler import Sampler
from samplerspec.errors import AdapterError
from samplerspec.evidence.seeds import later_seed
from samplerspec.targets.batches import Batch, Malformed, count, read, stack, take
from samplerspec.targets.joint import Joint


def call_on_model(
    sampler: Sampler, joint: Joint, theta: Batch | None, data: Batch, seed: int, **given: int
) -> Batch:
    """The parameters that the adapter returns for each data set. A fit is given no `theta`."""
    draws = (given["draws"],) if "draws" in given else ()

    def invoke(rows: Any, leading: tuple[int, ...], seed: int) -> Batch:
        start = [] if theta is None else [take(theta, rows)]
        returned = guarded(sampler, *start, joint.as_simulated(data, rows), seed=seed, **given)
        try:
            return read(returned, (*leading, *draws), joint.shapes)
        except Malformed as error:
            raise AdapterError(
                f"the adapter does not match the model's parameters: it {error}"
            ) from error

    if sampler.traits.batched:
        return invoke(slice(None), (count(data),), seed)
    return stack([invoke(row, (), later_seed(seed, row)) for row in range(count(data))])
