"""The functions of position that a routine calls: its energy or density, and its gradient."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.routine import PILOT, Routine, Run, globals_of
from samplerspec.audit.samplers.values import leaves, like, numeric, same, scalar
from samplerspec.audit.samplers.watch import Call, by_slot, invoke
from samplerspec.evidence.seeds import generator

Slots = tuple[int | str, ...]


@dataclass(frozen=True)
class Hook:
    """A function as a function of the arguments in `slots`, with the rest as in `call`."""

    call: Call
    slots: Slots
    conditioned: bool = False  # other arguments vary too: a time, a noise level, a minibatch

    @property
    def key(self) -> Hashable:
        return self.call.key

    @property
    def name(self) -> str:
        own = getattr(self.call.function, "__name__", "<")
        return (
            own
            if isinstance(self.key, CodeType) and own.isidentifier() and own != "__call__"
            else self.call.label
        )

    @property
    def start(self) -> Array:
        return self.point(self.call.arguments)

    @property
    def reads(self) -> set[str]:
        return (
            globals_of(self.key) | set(self.key.co_varnames)
            if isinstance(self.key, CodeType)
            else set()
        )

    def point(self, arguments: dict[int | str, Any]) -> Array:
        values = [arguments[slot] for slot in self.slots]
        return np.array(values if values[1:] else values[0], dtype=float)

    def points(self, run: Run) -> list[Array]:
        return [self.point(call.arguments) for call in run.calls if call.key == self.key]

    def __call__(self, x: Any) -> Array:
        parts = np.ravel(x) if self.slots[1:] else [x]
        given = self.call.arguments
        placed = {
            slot: like(given[slot], part) for slot, part in zip(self.slots, parts, strict=True)
        }
        return np.asarray(invoke(self.call.function, given | placed), dtype=float)

    def replaced(self, function: Callable[[Array], Any]) -> dict[Hashable, Callable[..., Any]]:
        """A swap that puts a function of the point in its place."""

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            return like(self.call.result, function(self.point(by_slot(args, kwargs))))

        return {self.key: stand_in}


@dataclass(frozen=True)
class Hooks:
    energies: list[Hook]  # or densities or their logarithms
    gradients: list[Hook]

    @property
    def keys(self) -> set[Hashable]:
        return {hook.key for hook in self.energies + self.gradients}


def hooks_of(routine: Routine) -> Hooks:
    calls = [call for run in _varied_runs(routine) for call in run.calls if call.result is not None]
    by_key: dict[Hashable, list[Call]] = {}
    for call in calls:
        by_key.setdefault(call.key, []).append(call)
    hooks = [hook for group in by_key.values() if (hook := _hook(group, routine.steps_once))]
    gradients = [hook for hook in hooks if _is_gradient(routine, hook)]
    named = [h for h in gradients if names.GRADIENT(h.name) or names.GRADIENT(h.call.label)]
    # One step of a reverse diffusion is a function of x and t too, like the model that it calls.
    named = named or [h for h in gradients if h.conditioned and names.NOISE_MODEL(h.name)]
    inside = {hook.key for hook in named or gradients}
    energies = [
        hook
        for hook in hooks
        if hook.key not in {g.key for g in gradients} and not hook.conditioned and _is_energy(hook)
    ]

    def outermost(found: list[Hook], within: set[Hashable]) -> list[Hook]:
        within = within | {hook.key for hook in found}
        return [h for h in found if any(not within & set(c.callers) for c in by_key[h.key])]

    return Hooks(outermost(energies, inside), outermost(named or gradients, set()))


def _varied_runs(routine: Routine) -> list[Run]:
    """The pilot, and more runs in which a single step's positions differ."""
    runs = [routine.pilot]
    if routine.is_brief:
        runs.append(routine.run(seed=2, limit=PILOT, record=True, repeat=True))
    return runs


def _hook(calls: list[Call], steps_once: bool) -> Hook | None:
    first, result = calls[0], numeric(calls[0].result)
    if result is None or any(call.arguments.keys() != first.arguments.keys() for call in calls):
        return None
    varying = [
        s for s, v in first.arguments.items() if not all(same(v, c.arguments[s]) for c in calls)
    ]
    shapes = {
        slot: np.shape(first.arguments[slot])
        for slot in varying
        if numeric(first.arguments[slot]) is not None
    }
    if not varying and steps_once:
        varying = [s for s, v in first.arguments.items() if numeric(v) is not None][:1]
    if not varying or (len(varying) > 1 and len(shapes) < len(varying)):
        return None
    if len(varying) == 1:
        hook = Hook(first, tuple(varying))
    elif result.shape in shapes.values() and (result.ndim or names.GRADIENT(first.label)):
        hook = Hook(
            first, (next(s for s in shapes if shapes[s] == result.shape),), conditioned=True
        )
    elif all(scalar(first.arguments[slot]) is not None for slot in varying):
        hook = Hook(first, tuple(varying))
    else:
        return None
    return hook if hook.conditioned or _is_deterministic(hook) else None


def _is_deterministic(hook: Hook) -> bool:
    """A proposal is a function of position too, but a random one."""
    try:
        values = [hook(hook.start) for _ in range(12)]
        return all(np.allclose(value, hook.call.result, equal_nan=True) for value in values)
    except Exception:
        return False


def _is_energy(hook: Hook) -> bool:
    shape, point = np.shape(hook.call.result), hook.start.shape
    return np.size(hook.call.result) == 1 or shape == point[: len(shape)]


def _is_gradient(routine: Routine, hook: Hook) -> bool:
    """A slight change in a gradient moves the positions; one in an energy decides nothing anew."""
    if np.size(hook.call.result) != hook.start.size:
        return False
    if hook.conditioned or names.GRADIENT(hook.name) or names.GRADIENT(hook.call.label):
        return True
    nudged = hook.replaced(lambda x: hook(x) * (1 + 1e-7))
    runs = [routine.run(seed=3, swaps=s, limit=12, record=True, repeat=True) for s in ({}, nudged)]
    before, after = (hook.points(run) for run in runs)
    if len(before) < 3:
        before, after = ([leaf for _, leaf in leaves(run.outputs["result"])][:1] for run in runs)
    return len(before) == len(after) and not same(before, after)


def orientation(gradient: Hook) -> int:
    """1 if it is ∇U of a confining energy, -1 if it is the force, and 0 if that is not plain."""
    start, rng, signs = gradient.start, generator("orientation"), set()
    for radius in (1e2, 1e3):
        for way in (1, -1) * 3:
            away = (
                way * radius * (1 + np.abs(start).max()) * np.abs(rng.standard_normal(start.shape))
            )
            if way > 0 and start.size > 1:
                away *= rng.choice([-1, 1], start.shape)
            try:
                outward = float(np.sum(away.ravel() * gradient(start + away).ravel()))
            except (ArithmeticError, ValueError):
                continue
            signs |= {int(np.sign(outward))} if np.isfinite(outward) and outward else set()
    return signs.pop() if len(signs) == 1 and not {"sin", "cos"} & gradient.reads else 0


def named_orientation(gradient: Hook) -> int:
    """What its name says. Mechanics may have a potential that repels, so there both must agree."""
    if names.FORCE(gradient.name) or names.OF_LOG_DENSITY(gradient.name):
        return -1
    return int(names.GRADIENT(gradient.name))
