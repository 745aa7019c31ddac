"""Faults in how an adapter is wired, which would mislead every other diagnosis."""

from typing import Any

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.errors import AdapterError
from samplerspec.laws.shared.calls import independent_noise, no_memory
from samplerspec.measure.gentle import Gentle

_LABELS = ("name", "dim", "particles", "levels")  # what says nothing of a target's law
_PATIENCE = 200  # steps, in which even a lazy kernel looks at its target


def diagnose_calls(trial: Trial) -> str | None:
    """The id of such a fault, if there is one. It is asked before the kind's own diagnosis."""
    call = Gentle(trial)
    start = call.draw(16)
    ends = call.run(start)
    if not np.isfinite(ends).all():
        return "diverges"
    if start and np.allclose(ends[:, : start[0].size // 16], start[0].reshape(16, -1), 1e-7, 1e-7):
        return None if trial.sampler.kind.may_stay else "never-moves"
    if ignores_target(trial):
        return "target-ignored"
    if start and trial.breaks(no_memory):
        return "state-leaks"
    if start and trial.takes("seed") and trial.breaks(independent_noise):
        return "seed-ignored" if np.array_equal(ends, call.run(start)) else "shared-noise"
    return None


class _Watched:
    """A target that notes being used. It is new to any cache, so JAX traces it again."""

    def __init__(self, target: Any) -> None:
        self.target, self.used = target, False

    def __getattr__(self, name: str) -> Any:
        self.used |= name not in _LABELS
        return getattr(self.target, name)

    def __call__(self, *arguments: Any) -> Any:
        self.used = True
        return self.target(*arguments)

    def __reduce__(self) -> Any:
        self.used = True  # a copy may go where it cannot be watched
        return self.target.__reduce__()


def ignores_target(trial: Trial) -> bool:
    """Whether the adapter gets through a call without its target."""
    gentle = Gentle(trial)
    call, start = gentle.call, gentle.draw(4)
    watched = _Watched(call.target)
    longer = call.given | {"steps": min(_PATIENCE, trial.traits.max_steps)}
    try:
        for given in (call.given, longer):
            trial.run(watched, *start, **given)
            if watched.used:
                return False
    except AdapterError:
        return False
    return True
