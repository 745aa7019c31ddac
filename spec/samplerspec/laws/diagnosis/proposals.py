"""Read the cause of a kernel's fault off its steered proposal and acceptance."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.laws.diagnosis.calls import ignores_target
from samplerspec.laws.diagnosis.factors import explains, factor, louder, off_by
from samplerspec.laws.diagnosis.parameters import close
from samplerspec.laws.shared.calls import no_memory
from samplerspec.measure.exact.balance import Proposal
from samplerspec.measure.exact.kernel import Moves
from samplerspec.measure.exact.orbits import Orbits
from samplerspec.measure.exact.rules import affine_of, rule_of
from samplerspec.measure.exact.verdicts import threshold
from samplerspec.theory.linear import Transition, mass_matrix
from samplerspec.theory.proposals import Rule, half_square

_NEEDS = {"rwm": ["step_size"], "mala": ["step_size"], "hmc": ["step_size", "leapfrog_steps"]}
_MOVES = 4  # two to find the weights of a log ratio's two terms, and two to check them
_PROBES = 24  # chains of one batch, which show if they share a decision
_SLIGHT = 0.1  # no misuse of the mass changes a variance by so little


def explain(trial: Trial, proposal: Proposal) -> str | None:
    """The cause, for a kernel that has failed and whose reading is off. What is off is noted."""
    if ignores_target(trial):
        return "target-ignored"
    try:
        scheme = trial.traits.scheme
        if scheme in _NEEDS and all(map(trial.takes, _NEEDS[scheme])):
            rule = rule_of(trial, proposal.kernel.setting, scheme)
            if _departs(trial, proposal, rule):
                return _of_proposal(trial, proposal, rule)
        return _of_acceptance(trial, proposal)
    except Unreadable:
        return None


def _law(rule: Rule, like: Proposal, force: float = 1.0) -> Transition:
    grad = like.kernel.setting.target.grad
    return affine_of(rule, lambda x: force * grad(x), like).transition


def _departs(trial: Trial, proposal: Proposal, rule: Rule) -> bool:
    errors = proposal.affine.departures(_law(rule, proposal))
    return max(map(abs, errors.values())) > threshold(trial)


def _of_proposal(trial: Trial, proposal: Proposal, rule: Rule) -> str | None:
    seen, due, setting = proposal.affine.transition, _law(rule, proposal), proposal.kernel.setting
    if proposal.affine.departures(due)["mean of the noise"] > threshold(trial):
        return "noise-has-mean" if np.allclose(seen.matrix, due.matrix) else None
    variance = factor(partial(louder, due), seen)
    if variance and close(variance, 1, _SLIGHT) and rule.scheme != "rwm":
        return _of_noise(trial, rule, variance)
    halved = Proposal.read(trial, replace(setting, step_size=setting.step_size / 2))
    if np.allclose(halved.affine.transition.noise, seen.noise):
        return "step-ignored"
    for cause, misuse in _misuses(rule, len(due.matrix)):
        if explains(_law(misuse, proposal), seen, due):
            return cause
    if np.any(rule.mass != 1):
        unit = Proposal.read(trial, replace(setting, mass=1.0))
        if not _departs(trial, unit, replace(rule, mass=1.0)):
            return "mass-mishandled"
    if variance and rule.scheme != "rwm":
        return _of_noise(trial, rule, variance)
    if force := factor(partial(_law, rule, proposal), seen):
        trial.notes.append(f"the force in the proposal is {off_by(force)}")
        return "force-sign" if force < 0 else "force-off-by-factor"
    first, second = _stretch(rule, proposal), _stretch(rule, halved)
    if first and second and close(first, second, 1e-3):
        trial.notes.append(f"the step is {off_by(first)}")
        return "step-off-by-factor"
    return None


def _stretch(rule: Rule, seen: Proposal) -> float | None:
    """The factor on the step with which the rule would propose what was seen."""

    def law(times: float) -> Transition:
        return _law(replace(rule, step_size=abs(times) * seen.kernel.setting.step_size), seen)

    return abs(factor(law, seen.affine.transition) or 0) or None


def _misuses(rule: Rule, dim: int) -> Iterator[tuple[str, Rule]]:
    if rule.scheme == "rwm":
        yield "variance-as-sd", replace(rule, step_size=rule.step_size**2)
    if rule.scheme == "hmc":
        yield "mass-ignored", replace(rule, mass=1.0)
        yield "mass-inverted", replace(rule, mass=np.linalg.inv(mass_matrix(rule.mass, dim)))
        for extra in (-1, 1):
            yield "step-count", replace(rule, leapfrog_steps=rule.leapfrog_steps + extra)


def _of_noise(trial: Trial, rule: Rule, variance: float) -> str:
    drawn = "momenta" if rule.scheme == "hmc" else "noise"
    trial.notes.append(f"the variance of the {drawn} is {off_by(variance)}")
    if rule.scheme == "hmc":
        return "wrong-temperature"
    if close(variance, 2 * rule.step_size, 1e-3):
        return "variance-as-sd"
    in_step = close(variance, rule.step_size, 1e-3)
    return "noise-scales-with-step" if in_step else "noise-off-by-factor"


def _of_acceptance(trial: Trial, proposal: Proposal) -> str:
    """The log ratio should weigh the fall in energy and the Hastings term by 1 each."""
    affine, walks, within = proposal.affine, proposal.walks, threshold(trial)
    if proposal.off_centre:
        trial.notes.append(f"the proposal is off centre by {abs(affine.offset).max():.3g}")
        return "noise-has-mean"
    moves = proposal.fresh_moves(_MOVES)
    found = proposal.kernel.log_acceptance(moves, guess=moves.log_ratio)
    proposal.kernel.require_threshold(moves.of([-1]), found[-1], _PROBES)
    energy, hastings = _weights(moves, found, walks, within)
    for rule in _same_drift(trial, proposal):
        variance = factor(partial(louder, _law(rule, proposal)), affine.transition)
        if variance and close(hastings, variance, 10 * within) and close(energy, 1, within):
            return _of_mass(trial, proposal, variance) or _of_noise(trial, rule, variance)
        if rule.scheme == "hmc" and _closes_wrongly(proposal, rule, moves, found, within):
            trial.notes.append("the last kick of its trajectory is not half a step long")
            return "not-reversible"
    if np.isfinite(energy):
        term = "" if walks else f" and the Hastings term by {hastings:.5g}"
        trial.notes.append(f"its log ratio weighs the fall in energy by {energy:.5g}{term}")
    elif trial.breaks(no_memory):
        return "state-leaks"
    if energy > 0 and close(hastings, 1, 10 * within) and not close(energy, 1, within):
        return "wrong-temperature"
    return _of_mass(trial, proposal, hastings) or "accept-rule"


def _weights(moves: Moves, found: Array, walks: bool, within: float) -> tuple[float, float]:
    """Both are NaN if no two weights give the log acceptances that were `found`."""
    terms = np.column_stack([moves.fall] if walks else [moves.fall, moves.hastings])
    weights, _, rank, _ = np.linalg.lstsq(terms, found, rcond=1e-3)
    if rank < len(weights) or abs(terms @ weights - found).max() > within:
        return np.nan, np.nan
    return float(weights[0]), 1.0 if walks else float(weights[1])


def _closes_wrongly(
    proposal: Proposal, rule: Rule, moves: Moves, found: Array, within: float
) -> bool:
    """Whether the acceptances are those of a trajectory whose last half kick is lost or doubled."""
    if np.sum(found < -within) < 2:  # any formula agrees on moves that are sure
        return False
    grad = proposal.kernel.setting.target.grad
    rotation = proposal.affine.kicks @ np.linalg.inv(affine_of(rule, grad, proposal).kicks)
    last = -proposal.way_back(moves.x, moves.y) @ rotation
    for extra in (-1, 1):
        kinetic = half_square(moves.z) - half_square(last + extra * rule.half_kick(grad, moves.y))
        if np.allclose(found, np.minimum(moves.fall + kinetic, 0), atol=within):
            return True
    return False


def _of_mass(trial: Trial, proposal: Proposal, weight: float) -> str | None:
    """The mass is to blame if a `weight` is far from 1, and the kernel balances at unit mass."""
    setting = proposal.kernel.setting
    if close(weight, 1, _SLIGHT) or np.all(setting.given(trial)["mass"] == 1):
        return None
    unit = Proposal.read(trial, replace(setting, mass=1.0))
    return "mass-mishandled" if unit.imbalance(_MOVES) <= threshold(trial) else None


def _same_drift(trial: Trial, proposal: Proposal) -> Iterator[Rule]:
    """The rules whose drift it has, in the usual conventions for MALA's step."""
    setting = proposal.kernel.setting
    h = setting.step_size
    langevin = [Rule("mala", step) for step in (h, h / 2, h * h / 2)]
    for rule in [*langevin, rule_of(trial, setting, "hmc")]:
        if np.allclose(_law(rule, proposal).matrix, proposal.affine.pulls.T, atol=threshold(trial)):
            yield rule


def explain_miss(trial: Trial, orbits: Orbits) -> str:
    """The cause, for NUTS that does not end on the orbit of its start and its normals."""
    if variance := orbits.momentum_variance():
        return _of_noise(trial, orbits.rule, variance)
    return "declared-scheme"
