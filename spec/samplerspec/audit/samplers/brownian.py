"""A random path whose drift is written into its update: only its noise can be judged."""

from math import log

import numpy as np

from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.routine import NO_TARGET, Routine, Unbound, settings, spoken
from samplerspec.audit.samplers.values import Path, leaves

_SEEDS = 3


def judge_increments(routine: Routine) -> Finding:
    """Over one short step, some variable's noise must grow like the root of the step."""
    definition, knobs = routine.definition, settings(routine.inputs(set()))
    steps = [name for name in knobs if names.TIME_STEP(name)]
    described = names.LANGEVIN.within(f"{definition.name} {definition.source} {definition.context}")
    if len(steps) != 1 or not described:
        raise Unbound(NO_TARGET)
    step = steps[0]
    long, short = (_first_noise(routine, step, knobs[step] * factor) for factor in (1, 0.5))
    powers = [log(long[path] / short[path], 2) for path in long.keys() & short.keys()]
    # A position that integrates a noisy velocity has the power 3/2, and tells nothing.
    if any(abs(power - 0.5) < 0.1 for power in powers):
        message = (
            f"has noise that grows like the root of {spoken(step)}; its temperature was not judged"
        )
        return definition.says("note", "sampler.passed", message)
    if not any(abs(power - 1) < 0.02 for power in powers):
        raise Unbound(NO_TARGET)
    message = f"has noise that grows like {spoken(step)}, but should grow like its square root"
    return definition.says("error", "sampler.noise", message)


def _first_noise(routine: Routine, step: str, size: float) -> dict[Path, float]:
    """For each recorded path, how far two seeds part on the first step at which they do."""
    runs = [routine.run({step: size}, seed=seed, limit=1e6) for seed in range(_SEEDS)]
    first, *others = (dict(leaves(run.outputs["result"])) for run in runs)
    found = {}
    for path, array in first.items():
        gaps = np.abs([other[path] - array for other in others]).sum(axis=0).ravel()
        if array.size > 1 and gaps.any() and not gaps[0]:  # it has a fixed start, so it is a path
            found[path] = float(gaps[np.flatnonzero(gaps)[0]])
    return found
