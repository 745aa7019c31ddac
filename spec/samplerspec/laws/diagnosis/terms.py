"""Read off a steered Langevin run which term of its equation is slightly off, and by how much."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import Unreadable
from samplerspec.laws.diagnosis.factors import factor, louder, off_by
from samplerspec.laws.diagnosis.parameters import close
from samplerspec.measure import setups
from samplerspec.measure.exact import linear
from samplerspec.measure.exact.affine import Affine
from samplerspec.measure.rates import Langevin
from samplerspec.theory.linear import Transition

_SLIGHT = 0.15  # a larger factor may be a parameter that is misused, which one run cannot tell
_STEPS = 2


def slight_cause(
    system: Langevin, seen: Affine, stiffness: Array, steps: int, step_size: float
) -> str | None:
    """The cause, if one term times a factor near 1 gives what was `seen`. The factor is noted."""
    trial = system.trial

    def law(force: float = 1.0, step: float = 1.0, friction: float = 1.0) -> Transition:
        changed = replace(system, friction=friction * system.friction)
        one = changed.step(trial.traits.scheme, force * stiffness, step * step_size)
        return one.repeated(steps)

    terms: list[tuple[str, str, Callable[[float], Transition]]] = [
        ("noise-off-by-factor", "the noise's variance", partial(louder, law())),
        ("force-off-by-factor", "the force", lambda times: law(force=times)),
        ("step-off-by-factor", "the step", lambda times: law(step=times)),
    ]
    if system.inertial:

        def drag(times: float) -> Transition:
            return louder(law(friction=times), 1 / times)

        terms.append(("noise-for-another-friction", "the drag", drag))
    for cause, term, predict in terms:
        times = factor(predict, seen.transition)
        if times and close(times, 1, _SLIGHT):
            trial.notes.append(f"{term} is {off_by(times)}")
            return cause
    # A splitting that has fewer normals than thermal steps may have merged them, but not like this.
    needed = str(trial.traits.scheme).count("O") * steps * len(stiffness)
    if len(seen.kicks) < needed and np.allclose(seen.transition.matrix, law().matrix):
        return None if factor(partial(louder, law()), seen.transition) else "shared-noise"
    return None


def small_step_cause(system: Langevin) -> str | None:
    """The same from a run of its own, at a step so small that no scheme need be known."""
    target = setups.plain(system.trial.dim(1))
    step_size = linear.small_step(system, target) / 10  # since nothing is extrapolated away
    try:
        seen = linear.read_run(system, target, _STEPS, step_size)
    except Unreadable:
        return None
    return slight_cause(system, seen, setups.stiffness(target), _STEPS, step_size)
