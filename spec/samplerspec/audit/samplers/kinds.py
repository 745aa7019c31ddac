"""Telling from its behaviour what kind of sampler a routine is."""

import numpy as np

from samplerspec.audit.annotations import Declaration
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import law, names, scripts
from samplerspec.audit.samplers.brownian import judge_increments
from samplerspec.audit.samplers.chain import declared_chains
from samplerspec.audit.samplers.diffusion import judge_noising, judge_reversal
from samplerspec.audit.samplers.hooks import Hook, Hooks, hooks_of
from samplerspec.audit.samplers.integrator import judge_integrator
from samplerspec.audit.samplers.langevin import judge_langevin
from samplerspec.audit.samplers.metropolis import judge_chain, judge_metropolis
from samplerspec.audit.samplers.readings import EVERYWHERE, Reading, log_density
from samplerspec.audit.samplers.record import UNFAULTED
from samplerspec.audit.samplers.response import check_direction
from samplerspec.audit.samplers.routine import NO_TARGET, Routine, Unbound
from samplerspec.audit.samplers.watch import Call

Verdict = tuple[str, Finding]
"""A kind, and what was found."""


def judge(routine: Routine, inner: list[Verdict]) -> Verdict | None:
    """`inner` holds the verdicts on what it calls. None means that nothing is left to judge."""
    if any(
        kind != "integrator" and (kind != "metropolis" or found.rule not in UNFAULTED)
        for kind, found in inner
    ):
        return None
    random = any(scripts.draws(part.node) for part in routine.parts)
    if not random and (inner or not routine.callees):
        return None
    hooks = hooks_of(routine)
    gradient = hooks.gradients[0] if len(hooks.gradients) == 1 else None
    if any(scripts.tosses_a_coin(part.node) for part in routine.parts):
        return "metropolis", _with_accept_test(routine, hooks, inner)
    if gradient and gradient.conditioned:
        try:
            return "diffusion", judge_reversal(routine, gradient)
        except Unbound:
            if not random:
                raise
    if gradient and random:
        return "langevin", judge_langevin(routine, gradient)
    if gradient:
        return "integrator", judge_integrator(routine, gradient)
    if hooks.gradients:
        raise Unbound("it calls more than one gradient")
    if not random:
        return None
    try:
        return "diffusion", judge_noising(routine)
    except Unbound:
        return "path", judge_increments(routine)


def _with_accept_test(routine: Routine, hooks: Hooks, inner: list[Verdict]) -> Finding:
    if not hooks.energies and not hooks.gradients:
        raise Unbound(NO_TARGET)
    named = any(
        names.SAMPLER(part.name) and not names.LEAPFROG(part.name) for part in routine.parts
    )
    if not hooks.energies and not named and "exp" not in routine.definition.source:
        raise Unbound("it tosses a coin, but calls no energy to toss it by")
    if len(hooks.gradients) == 1 and (uphill := check_direction(routine, hooks.gradients[0])):
        return uphill
    return judge_metropolis(routine, hooks, thorough=all(kind != "metropolis" for kind, _ in inner))


def judge_declared(routine: Routine, declaration: Declaration) -> Finding:
    """A chain whose start and target the author has named."""
    inputs, function = routine.inputs(set()), routine.bench.names.get(declaration.target)
    if declaration.state not in inputs or not callable(function):
        raise Unbound(
            f"it has no parameter {declaration.state}, or {declaration.target} is no function"
        )
    start = inputs[declaration.state]
    target = Hook(Call(declaration.target, declaration.target, function, {0: start}, ()), (0,))
    density = log_density((target,), declaration.form, declaration.kT)
    pool = law.draws(density, np.ravel(start).astype(float), EVERYWHERE, whole=False)
    if pool is None:
        raise Unbound(f"{declaration.target} could not be normalised")
    reading = Reading(declaration.target, pool)
    found = [judge_chain(chain, reading) for chain in declared_chains(routine, declaration.state)]
    if not found:
        raise Unbound("no output has the shape of its states")
    return found[0]
