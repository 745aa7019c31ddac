"""Put a run's path together from the model's record, however the adapter batches its calls."""

from dataclasses import replace
from itertools import groupby
from math import hypot, isclose

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import AdapterError, NotApplicable
from samplerspec.evidence.seeds import later_seed
from samplerspec.measure.denoising.paths import LEAST_DIVISOR, Path
from samplerspec.targets.models import Model
from samplerspec.targets.recorder import Query, recorder_of
from samplerspec.theory.denoising import Level

_SAME_LEVEL = 1e-6  # relative: what two ways of computing one level may differ by in float32
_ALIGNED = 0.9  # a correlation that numbers in another order do not reach
_REORDERED = 1 - 1e-9  # and one that sorted fresh draws do not

_Call = tuple[Level, Array]


class Unrecorded(NotApplicable):
    """The model's record does not show the sampler's states. That is no fault of the sampler's."""

    def __init__(self, why: str) -> None:
        super().__init__(f"its steps cannot be read, because {why}")


def starts(trial: Trial, model: Model, numbers: float) -> Array:
    """Standard normal starts that hold about so many numbers."""
    return trial.rng.standard_normal((max(int(numbers) // model.dim, 2), model.dim))


def record(trial: Trial, model: Model, z: Array, steps: int, seed: int | None = None) -> Path:
    """Run the sampler, and put together what it asked the model."""
    seed = seed or trial.seed(len(z))
    queries, end = _listen(trial, model, z, steps, seed)
    if not _may_interleave(trial, queries, z):
        return _path(trial, model, z, steps, queries, end)
    rows, parts = max(queries[0].x.size // model.dim, 1), []
    for first in range(0, len(z), rows):
        part = z[first : first + rows]
        queries, end = _listen(trial, model, part, steps, later_seed(seed, first))
        if _may_interleave(trial, queries, part):
            raise Unrecorded("it runs pieces of its batch at the same time")
        parts.append(_path(trial, model, part, steps, queries, end))
    return _joined(parts)


def _may_interleave(trial: Trial, queries: list[Query], z: Array) -> bool:
    """JAX runs the pieces of a batch at once, so each piece needs a run of its own."""
    return trial.traits.batched and queries[0].deferred and queries[0].x.size < z.size


def _joined(parts: list[Path]) -> Path:
    if any(part.levels != parts[0].levels for part in parts):
        raise Unrecorded("its chains go through different levels")
    by_level = zip(*(part.visits for part in parts), strict=True)
    visits = [[np.concatenate(xs) for xs in zip(*level, strict=False)] for level in by_level]
    z, end = np.concatenate([part.z for part in parts]), np.concatenate([p.end for p in parts])
    return replace(parts[0], z=z, visits=visits, end=end)


def _listen(
    trial: Trial, model: Model, z: Array, steps: int, seed: int
) -> tuple[list[Query], Array]:
    recorder = recorder_of(model)
    recorder.queries.clear()
    try:
        end = trial.run(recorder, z, steps=steps, seed=seed)
    except AdapterError as error:
        trial.run(model, z, steps=steps, seed=seed)  # an error of the adapter's own comes again
        raise Unrecorded(f"with a model that records its arguments it {error}") from error
    finally:
        # Zeros are a probe of shapes, and a question about clean data is no step.
        queries = [query for query in recorder.queries if query.x.any() and query.sigma.any()]
        recorder.queries.clear()
    if not queries:
        raise Unrecorded("it never calls the model that it is given, in this process")
    return queries, end


def _path(
    trial: Trial, model: Model, z: Array, steps: int, queries: list[Query], end: Array
) -> Path:
    calls = [_scaled(query) for query in queries]
    if calls[0][1].size < z.size:
        calls = _side_by_side(_passes(calls, None if trial.traits.batched else len(z)))
    levels, visits = [], []
    for level, group in groupby(_merged(calls), key=lambda call: call[0]):
        levels.append(level)
        visits.append(_batches([x for _, x in group], z))
    _require_order(visits[0][0], z, whole=z.size % queries[0].x.size == 0)

    first = queries[0].x.ravel()[: z.size]
    unscaled = np.allclose(first, z.ravel()[: first.size], rtol=_SAME_LEVEL)
    told = np.array([(query.alpha.flat[0], query.sigma.flat[0]) for query in queries])
    single = trial.traits.dtype == "float32" or any(map(_is_single, (told, queries[-1].x, end)))
    return Path(model, steps, z, levels, visits, end, unscaled, single)


def _is_single(values: Array) -> bool:
    return np.array_equal(values, values.astype(np.float32))


def _scaled(query: Query) -> _Call:
    if np.ptp(query.alpha) > 0 or np.ptp(query.sigma) > 0:
        raise Unrecorded("its chains are at different levels in one call")
    alpha, sigma = float(query.alpha.flat[0]), float(query.sigma.flat[0])
    scale = hypot(alpha, sigma)
    if not (sigma > 0 and alpha / scale > -LEAST_DIVISOR):  # a float32 cos(π/2) is below 0
        raise Unrecorded(f"it asks about alpha = {alpha:g} and sigma = {sigma:g}")
    return Level(max(alpha, 0.0) / scale, sigma / scale), query.x.ravel() / scale


def _merged(calls: list[_Call]) -> list[_Call]:
    """The calls, with neighbouring levels that differ only by rounding made equal."""
    merged = calls[:1]
    for level, x in calls[1:]:
        last = merged[-1][0]
        merged.append((last if isclose(level.snr, last.snr, rel_tol=_SAME_LEVEL) else level, x))
    return merged


def _passes(calls: list[_Call], count: int | None) -> list[list[_Call]]:
    """The calls for each part of the batch, where one part is finished before the next begins."""
    if count:
        length = max(len(calls) // count, 1)
        return [calls[start : start + length] for start in range(0, len(calls), length)]
    top, passes = calls[0][0], [calls[:1]]
    for level, x in calls[1:]:
        if level == top and passes[-1][-1][0] != top:
            passes.append([])
        passes[-1].append((level, x))
    return passes


def _side_by_side(passes: list[list[_Call]]) -> list[_Call]:
    if len({tuple(level for level, _ in calls) for calls in passes}) > 1:
        raise Unrecorded("its chains go through different levels")
    joined = zip(*passes, strict=True)
    return [(parts[0][0], np.concatenate([x for _, x in parts])) for parts in joined]


def _batches(parts: list[Array], z: Array) -> list[Array]:
    """Whole batches from the calls at one level, which may be padded, doubled or cut in pieces."""
    flat = np.concatenate([part[: z.size] for part in parts])
    if flat.size < z.size:
        raise Unrecorded("it shows the model only some of its chains")
    return list(flat[: flat.size - flat.size % z.size].reshape(-1, *z.shape))


def _require_order(first: Array, z: Array, whole: bool) -> None:
    """The first state must line up with z, unless it is plainly a batch of the adapter's own."""
    if not abs(np.corrcoef(first.ravel(), z.ravel())[0, 1]) < _ALIGNED:
        return
    if not whole or np.corrcoef(np.sort(first, None), np.sort(z, None))[0, 1] > _REORDERED:
        raise Unrecorded("it shows the model its numbers in another order")
