"""The two halves of a diffusion model: the noising that keeps a variance, and its reversal."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.hooks import Hook
from samplerspec.audit.samplers.routine import NO_TARGET, Routine, Unbound
from samplerspec.audit.samplers.values import Path, leaves, like, numeric
from samplerspec.audit.samplers.watch import by_slot

_DRAWS = 20_000
_SHARES = (0.5, 0.65, 0.8, 0.9)  # of the way back, short of the end, where steps are coarse
_FEWEST_STEPS, _FEWEST_SAMPLES = 40, 200


def _schedules(inputs: dict[str, Any]) -> Iterator[Array]:
    for name, value in inputs.items():
        array = numeric(value)
        if (
            array is not None
            and array.size
            and names.SCHEDULE(name)
            and (array.size > 4 or "::" not in name)
        ):
            steps = np.diff(array.ravel())
            if array.min() >= 0 and array.max() <= 1 and ((steps >= 0).all() or (steps <= 0).all()):
                yield array.ravel()


def judge_noising(routine: Routine) -> Finding:
    """Its output is a·x + s·ε, and a² + s² must be 1 for a unit variance to stay one."""
    inputs, says = routine.inputs(set()), routine.definition.says
    modelled = any(re.search("eps|model|pred|net", call.label) for call in routine.pilot.calls)
    if names.BACKWARD(routine.definition.name) or modelled:
        raise Unbound("it calls no model that could be watched")
    # A lone beta may as well be an inverse temperature.
    topical = names.DIFFUSION.within(routine.bench.text)
    schedules = [schedule for schedule in _schedules(inputs) if topical or schedule.size > 4]
    for name, value in inputs.items() if schedules else ():
        if numeric(value) is None or isinstance(value, int) or names.SCHEDULE(name):
            continue
        signal, noise = _linear(routine, name, value)
        if not noise.any() or not _follows(signal, schedules):
            continue
        if abs(noise.mean()) > 0.5 * noise.std():
            return says("error", "sampler.noising", f"adds noise of mean {noise.mean():.3g}, not 0")
        if abs(noise.var() / (1 - signal**2) - 1) <= 0.1 + 9 / noise.size**0.5:
            return says("note", "sampler.passed", "keeps a variance of 1 as it adds noise")
        message = (
            f"scales its data by {signal:.3g} and adds noise of variance {noise.var():.3g}, which "
            f"should be {1 - signal**2:.3g}: a variance of 1 becomes {signal**2 + noise.var():.3g}"
        )
        return says("error", "sampler.noising", message)
    raise Unbound(NO_TARGET)


def _follows(signal: float, schedules: list[Array]) -> bool:
    """Whether the data shrink as a schedule of variances says, with or without its root."""
    factors = np.concatenate(
        [f for s in schedules for f in (s, 1 - s, np.cumprod(s), np.cumprod(1 - s))]
    )
    single = [float(s[0]) for s in schedules if s.size == 1 and 0 < s[0] < 1]
    steps = [2 * np.log(signal) / np.log(1 - beta) for beta in single]
    repeated = any(abs(n - round(n)) < 1e-6 for n in steps)
    return repeated or bool(np.isclose(factors, [[signal], [signal**2]], rtol=1e-6, atol=0).any())


def _linear(routine: Routine, name: str, model: Any) -> tuple[float, Array]:
    """The factor a, and draws of s·ε; no draws if no output is of that form in this input."""
    size = np.size(model)

    def ends(x: float, seed: int) -> dict[Path, Array]:
        found = leaves(
            routine.run({name: like(model, np.full(size, x))}, seed=seed).outputs["result"]
        )
        return {path: a.ravel()[-size:] for path, a in found if a.size and a.size % size == 0}

    with suppress(Exception):
        zero, one, three, again = ends(0, 1), ends(1, 1), ends(3, 1), ends(0, 2)
        for path in zero:
            slopes = np.array([one[path] - zero[path], (three[path] - zero[path]) / 3])
            signal = float(slopes[0, 0])
            linear = 1e-9 < signal < 1 - 1e-9 and np.allclose(slopes, signal, atol=1e-12)
            if linear and not np.array_equal(again[path], zero[path]):
                seeds = range(int(np.clip(_DRAWS // size, 2, 600)))
                return signal, np.concatenate([ends(0, seed)[path] for seed in seeds])
    return 0.0, np.zeros(0)


def judge_reversal(routine: Routine, model: Hook) -> Finding:
    """Samples of the law whose score is s have E[(x − mean)·s] = −1 in each coordinate."""
    definition = routine.definition
    if (
        len(model.start.shape) == 0
        or len(model.start) < _FEWEST_SAMPLES
        or "guid" in definition.source
    ):
        raise Unbound("it draws too few samples at once, or is guided")
    levels, steins = [], []

    def spy(*args: Any, **kwargs: Any) -> Any:
        result = model.call.function(*args, **kwargs)
        arguments = by_slot(args, kwargs)
        x = model.point(arguments)
        levels.append(
            [
                float(np.ravel(v)[0])
                for s, v in arguments.items()
                if s not in model.slots and numeric(v) is not None
            ]
        )
        terms = (
            ((x - x.mean(axis=0)) * np.reshape(result, x.shape)).reshape(len(x), -1).mean(axis=1)
        )
        steins.append((terms.mean(), terms.std() / len(x) ** 0.5))
        return result

    finished = routine.run(seed=1, swaps={model.key: spy}).finished
    if (
        not finished
        or len(levels) < _FEWEST_STEPS
        or len({tuple(level) for level in levels}) < len(levels)
    ):
        raise Unbound("it does not take one short step at each noise level")
    scales = _scales(routine, model, levels, steins[0][0])
    at = [int(share * len(levels)) for share in _SHARES]
    ratios = np.array([steins[k] for k in at]) / scales[at, None]
    wrong = ~(np.abs(ratios[:, 0] - 1) <= 0.3 + 6 * np.abs(ratios[:, 1]))
    if wrong.sum() < 2:
        return definition.says(
            "note", "sampler.passed", f"keeps to the spread that {model.name} implies, to 30%"
        )
    k = np.flatnonzero(wrong)[-1]
    learnt = re.search(
        r"(?i)\btrain|\bfit\b|lstsq|epoch",
        " ".join(d.source for d in routine.bench.definitions.values()),
    )
    message = (
        f"leaves the laws that {model.name} describes: {_SHARES[k]:.0%} of the way back, samples "
        f"have {ratios[k, 0]:.3g} times the variance that they should, by Stein's identity"
    )
    return definition.says("warning" if learnt else "error", "sampler.reversal", message)


def _scales(routine: Routine, model: Hook, levels: list[list[float]], first: float) -> Array:
    """What the identity should give: −1 for a score, and the noise level for predicted noise."""
    if abs(first + 1) < 0.3 and (
        names.OF_LOG_DENSITY(model.name) or names.OF_LOG_DENSITY(model.call.label)
    ):
        return -np.ones(len(levels))
    times = np.array([level[0] for level in levels])
    if (
        abs(first - 1) < 0.3
        and re.search("eps|nois|bruit", model.name + model.call.label)
        and not np.any(times % 1)
    ):
        for schedule in _schedules(routine.inputs(set())):
            if len(schedule) >= times.max() and schedule[0] > 0.9 and schedule[-1] < 0.1:
                return np.asarray(
                    np.sqrt(1 - schedule[np.minimum(times, len(schedule) - 1).astype(int)])
                )
    raise Unbound(f"it is not plain whether {model.name} gives a score or the noise")
