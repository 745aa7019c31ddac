"""Whether a call of many steps is the one step that was read, over and over.

A stale cache or an adaptation shows only there. Each uniform is put just beside its threshold, so
that even a slight change in the accept rule turns a decision, and with it the end of the run.
"""

from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import Unreadable
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.kernel import steer
from samplerspec.measure.steering.steered import resolution
from samplerspec.measure.steering.tape import Drawn, counts

# The factor on later normals after a move and after a stay. HMC may turn round at either.
_HABITS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
_LEAST_LOG_U = -10.0


class NotRepeated(Unreadable):
    """A call of several steps does something that calls of one step do not."""


def require_repeated(proposal: Proposal, steps: int) -> None:
    """Of a kernel that draws nothing but its proposal and the uniform that accepts it."""
    one = proposal.kernel.steered
    if one.alone:
        raise Unreadable("its chains can be steered only one at a time")
    several = steer(one.trial, replace(proposal.kernel.setting, steps=steps))
    for habit in _HABITS:
        tape, due = _step_by_step(proposal, several.starts, steps, habit)
        ends, drawn = several.run(several.starts, tape)
        if one.same(ends, due).all() and all(map(_as_many, drawn, tape)):
            return
    raise NotRepeated("several steps in a call are not one step repeated")


def _step_by_step(
    proposal: Proposal, x: Array, steps: int, habit: tuple[int, int]
) -> tuple[Drawn, Array]:
    """A tape for the whole run, and where calls of one step end on it."""
    kernel, trial = proposal.kernel, proposal.kernel.steered.trial
    signs, normals, uniforms = np.ones((len(x), 1)), [], []
    for _ in range(steps):
        z = kernel.draw(len(x))
        moves = proposal.moves(x, signs * z)
        beside = resolution(trial) * moves.size * trial.rng.choice([-1, 1], len(x))
        log_u = np.clip(np.minimum(moves.log_ratio, 0) + beside, _LEAST_LOG_U, -resolution(trial))
        given = kernel.draws(signs * z, log_u)
        end, drawn = kernel.steered.run(x, given)
        normals.append(signs * given.normals)
        # A uniform may be drawn only when it is needed.
        unused = np.arange(given.uniforms.shape[1]) >= counts(drawn.uniforms)[:, None]
        uniforms.append(np.where(unused, np.nan, given.uniforms))
        signs = signs * np.where(kernel.steered.same(end, x), habit[1], habit[0])[:, None]
        x = end
    spaced = np.hstack(uniforms)
    packed = np.take_along_axis(spaced, np.isnan(spaced).argsort(axis=1, kind="stable"), axis=1)
    return Drawn(np.hstack(normals), packed), x


def _as_many(drawn: Array, given: Array) -> bool:
    return np.array_equal(counts(drawn), counts(given))
