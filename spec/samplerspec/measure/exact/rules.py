"""A steered kernel beside the rule that it declares: the random walk, MALA or HMC."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.evidence.observations import Observation
from samplerspec.measure.exact.affine import Affine
from samplerspec.measure.exact.balance import CANDIDATES, Proposal
from samplerspec.measure.exact.kernel import Kernel, Moves
from samplerspec.measure.exact.verdicts import exactly, threshold
from samplerspec.measure.step_search import Setting
from samplerspec.targets.target import Target
from samplerspec.theory.proposals import Gradient, Rule

_MOVES = 6  # on each target: a fault in a formula shows at nearly every move that can be rejected
_STEEP = 5  # how much more an error in a parameter can show on a steep wall than on a Gaussian
_WORDS = {
    "mean of the noise": "the proposal's offset over its width",
    "drift": "the error in the proposal's drift over its width",
    "variance": "the relative error in the proposal's variance",
}


def rule_of(trial: Trial, setting: Setting, scheme: str) -> Rule:
    """The scheme, with the parameters that the adapter is given in that setting."""
    return Rule(scheme, setting.step_size, setting.leapfrog_steps, setting.given(trial)["mass"])


def affine_of(rule: Rule, grad: Gradient, like: Proposal) -> Affine:
    """What the rule proposes on the Gaussian on which a kernel was read."""

    def move(offsets: Array, z: Array) -> Array:
        return rule.propose(grad, like.centre + offsets, z)[0] - like.centre

    dim = like.kernel.setting.target.dim
    return Affine.read(move, dim, dim)


def follows(trial: Trial, proposal: Proposal, others: list[Target]) -> Iterator[Observation]:
    """The proposal's law and acceptance on a Gaussian, and then on `others` of its dimension."""
    kernel, setting = proposal.kernel, proposal.kernel.setting
    if not (kernel.plain and kernel.gaussian):
        raise Unreadable("it draws more, or other, numbers than its scheme needs")
    rule = rule_of(trial, setting, str(trial.traits.scheme))
    exact = affine_of(rule, setting.target.grad, proposal)
    _require_predicted(proposal)
    for term, error in proposal.affine.departures(exact.transition).items():
        yield exactly(trial, f"{_WORDS[term]} {setting.where(trial)}", error, 0)
    # Any root of the mass will do, so the kernel's normals may be a rotation of the rule's.
    rotation = proposal.affine.kicks @ np.linalg.inv(exact.kicks)
    yield _accepts(trial, kernel, rule, rotation)
    for target in others:
        kernel = Kernel.find(trial, replace(setting, target=target))
        yield _drifts(trial, kernel, rule)
        yield _accepts(trial, kernel, rule, rotation, _STEEP)


def _require_predicted(proposal: Proposal) -> None:
    """That the real runs of the handshake ended at what the reading proposes, or stayed."""
    steered = proposal.kernel.steered
    proposed = proposal(steered.starts, steered.draws.normals)
    if not (
        steered.same(steered.ends, proposed) | steered.same(steered.ends, steered.starts)
    ).all():
        raise Unreadable("its proposal is not linear in its start and its normals")


def _moves(trial: Trial, target: Target, rule: Rule, z: Array, rotation: Array) -> Moves:
    x = target.draw(trial.rng, len(z))
    y, hastings = rule.propose(target.grad, x, z @ rotation)
    return Moves(x, z, y, target.energy(x) - target.energy(y), hastings)


def _drifts(trial: Trial, kernel: Kernel, rule: Rule) -> Observation:
    """With no noise, no choice of root can matter."""
    target = kernel.setting.target
    still = np.zeros((CANDIDATES * _MOVES, target.dim))
    moves = _moves(trial, target, rule, still, np.eye(target.dim)).likely(_MOVES)
    seen = kernel.propose(moves.x, moves.z)
    error = abs(seen - moves.y)[~kernel.steered.same(seen, moves.x)].max(initial=0)
    key = f"the distance from the scheme's proposal without noise {kernel.setting.where(trial)}"
    return exactly(trial, key, error, 0, _STEEP)


def _accepts(
    trial: Trial, kernel: Kernel, rule: Rule, rotation: Array, gain: float = 1.0
) -> Observation:
    """An error counts if two moves show it, and the uniform is used as bisection assumes."""
    target = kernel.setting.target
    drawn = _moves(trial, target, rule, kernel.draw(2 * CANDIDATES * _MOVES), rotation)
    # One move that is sure to be accepted, since only the others can show a wrong ratio.
    sure = np.flatnonzero(drawn.log_ratio >= 0)[:1]
    kept = np.concatenate([sure, np.flatnonzero(drawn.log_ratio < 0)])
    moves = drawn.of(kept).likely(_MOVES)
    due = np.minimum(moves.log_ratio, 0)
    found = kernel.log_acceptance(moves, guess=due)
    errors = (found - due) / moves.size
    second = np.argsort(abs(errors))[-2]
    if abs(errors[second]) > gain * threshold(trial):
        gap = abs(np.exp(found[second]) - np.exp(due[second]))
        kernel.require_one_interval(moves.of([second]), found[second], gap)
    key = f"the relative error in the chance of accepting a move {kernel.setting.where(trial)}"
    return exactly(trial, key, errors[second], 0, gain)
