"""Judging a sampler with an accept test: on its own target, at longer steps, and on another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from samplerspec.audit.document import Finding, Severity
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.chain import Chain, bind
from samplerspec.audit.samplers.hooks import Hook, Hooks, orientation
from samplerspec.audit.samplers.invariance import TOLERANCE, Invariance
from samplerspec.audit.samplers.readings import EVERYWHERE, FORMS, Reading, log_density, readings
from samplerspec.audit.samplers.routine import Routine, Unbound, settings, spoken
from samplerspec.audit.samplers.values import leaves, numeric, same
from samplerspec.evidence.seeds import generator
from samplerspec.targets.shapes import Skewed
from samplerspec.targets.target import Target

_MOST_READINGS = 6
_REFUSALS = (Unbound, ArithmeticError, ValueError, IndexError)


def judge_metropolis(routine: Routine, hooks: Hooks, thorough: bool) -> Finding:
    """`thorough` is false for a driver whose kernel has been judged already."""
    _refuse_what_is_not_stationary(routine)
    chains = bind(routine, hooks)
    chain = chains[0]
    _refuse_hidden_state(chain)
    hook = next(h for h in hooks.energies + hooks.gradients if h.start.shape == chain.shape)
    hooks = Hooks([h for h in hooks.energies if _is_target(h, chain)], hooks.gradients)
    dim = chain.size // np.size(hook.call.result) if hook in hooks.energies else chain.size
    visited = np.concatenate([chain.states(chain.run(chain.start, seed=s)) for s in range(3)] + [chain.start[None]])
    own = readings(routine, hooks, chain.inputs, chain.start[:dim], visited, chain.whole)
    failure, form = None, None
    for reading in islice(own, _MOST_READINGS):
        for chain in chains:
            found = judge_chain(chain, reading, thorough)
            if found.severity != "error":
                generic = thorough and not failure and _takes_any_target(chain, hooks, reading)
                elsewhere = generic and _on_another_target(chain, hooks, reading.form, reading.pool)
                return elsewhere if elsewhere and elsewhere.severity == "error" else found
            failure, form = failure or found, reading.form
    if not failure and dim > 2 and not chain.whole and (form := _confining_form(hooks, chain.start[:dim])):
        failure = _on_another_target(chain, hooks, form, visited.reshape(-1, dim))
    if not failure:
        raise Unbound("its target could be neither drawn from exactly nor swapped")
    if failure.severity == "error" and _is_half_a_posterior(hooks):
        message = f"{failure.message}; that is right only if its prior enters in another way"
        return replace(failure, severity="warning", message=message)
    return failure


def _refuse_what_is_not_stationary(routine: Routine) -> None:
    import ast

    for part in routine.parts:
        changed = [
            ast.unparse(node)
            for loop in ast.walk(part.node)
            if isinstance(loop, ast.For | ast.While)
            for node in ast.walk(loop)
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
        ]
        cooled = any(names.TEMPERATURE(name) and name not in ("t", "temp") for name in changed)
        if cooled or names.NOT_STATIONARY.within(ast.unparse(part.node)):
            raise Unbound("it anneals or adapts, so it has no one law to keep")


def _refuse_hidden_state(chain: Chain) -> None:
    for name, value in chain.routine.arguments.items():
        array = numeric(value)
        if name in (*chain.starts, *chain.caches) or array is None or array.shape != chain.shape:
            continue
        if names.MOMENTUM(name) or (array.ndim and name in chain.routine.feedback):
            raise Unbound(f"it carries {name} from call to call, whose law is unknown")
    runs = [chain.run(chain.start, seed=seed) for seed in range(12)]
    flags = [v for r in runs if isinstance(r.outputs["result"], tuple) for v in r.outputs["result"] if isinstance(v, bool | np.bool_)]
    if flags and not all(flags) and not any(same(chain.states(run), chain.start) for run in runs):
        if not any(same(leaf, chain.states(runs[0])) for p, leaf in leaves(runs[0].outputs) if p[0] != "result"):
            raise Unbound("it returns its proposal, and leaves the choice to its caller")
    traces = [chain.run(chain.start, seed=seed, record=True).calls for seed in (1, 2)]
    if len(traces[0]) == len(traces[1]) and all(
        all(map(same, a.arguments.values(), b.arguments.values())) for a, b in zip(*traces, strict=True)
    ) and not chain.whole:
        raise Unbound("its random numbers cannot be varied")


def _is_target(hook: Hook, chain: Chain) -> bool:
    """A kinetic energy, say, is never evaluated at the start."""
    if hook.start.shape != chain.shape:
        return False
    points = hook.points(chain.run(chain.start, seed=1, record=True))
    return bool(chain.caches) or any(same(point, chain.start) for point in points)


def _is_half_a_posterior(hooks: Hooks) -> bool:
    likelihood, prior = (
        any(hint(hook.name) for hook in hooks.energies) for hint in (names.LIKELIHOOD, names.PRIOR)
    )
    return likelihood != prior and len(hooks.energies) == 1


def judge_chain(chain: Chain, reading: Reading, thorough: bool = True) -> Finding:
    def says(severity: Severity, rule: str, message: str) -> Finding:
        return chain.routine.definition.says(severity, f"sampler.{rule}", message)

    tried, moves, passed = [], False, True
    for setting, test, movement in _settings(chain, reading, thorough):
        moves |= movement > 0.01
        if movement <= 0.01:
            continue
        try:
            verdict = test.verdict()
            if verdict == "fail" and (fenced := test.fenced_in()) is not None:
                # The sampler itself may bound its states, which is a prior and not a fault.
                if Invariance(test.chain, fenced, reading.bounds).verdict() != "fail":
                    verdict = "inconclusive"
        except _REFUSALS:
            continue
        if verdict == "fail":
            message = f"does not keep {reading.title} {setting}: from exact draws, {test.discrepancy()}"
            hint = "; no state is ever repeated, as a rejected step must be" * (movement > 0.999)
            return says("error", "invariance", message + hint)
        tried.append(setting)
        passed &= verdict == "pass"
    if not moves:
        return says("error", "mixing", f"never moves on {reading.title}: its recorded states stay the same")
    if not tried:
        raise Unbound("it raises or diverges when started from exact draws")
    bound = f"to {TOLERANCE:.0%}" if passed else "as far as the budget could tell"
    return says("note", "passed", f"keeps {reading.title} {bound}, {' and '.join(tried)}")


def _settings(chain: Chain, reading: Reading, thorough: bool) -> Iterator[tuple[str, Invariance, float]]:
    """The author's own, and then steps at which the accept test has more work to do."""
    test = Invariance(chain, reading.pool, reading.bounds)
    try:
        last = test.movement()
    except _REFUSALS as error:
        raise Unbound(f"it fails when started from exact draws ({error})") from None
    yield "at the author's settings", test, last
    step = _step_of(chain)
    if step is None:
        if last <= 0.01:
            raise Unbound("it hardly moves, and no step was found to shorten")
        return
    if not thorough and last > 0.01:
        return
    ladder: list[tuple[str, Invariance, float]] = []
    with suppress(*_REFUSALS):
        for factor in 1.6 ** np.arange(1, 13) if last > 0.1 else 0.3 ** np.arange(1, 8):
            value = float(chain.inputs[step] * factor)
            changed = replace(chain, changes={**chain.changes, step: value})
            test = Invariance(changed, reading.pool, reading.bounds)
            movement = test.movement()
            ladder += [(f"at {spoken(step)} = {value:.3g}", test, movement)] * (movement > 0.1)
            if movement < 0.3 if factor > 1 else movement > 0.3:
                break
    goals = [goal for goal in (0.7, 0.35) if ladder and (goal < last or last <= 0.1)]
    chosen = [min(reversed(ladder[:4] if ladder[-1][2] == 1 else ladder), key=lambda rung: abs(rung[2] - goal)) for goal in goals]
    yield from {rung[0]: rung for rung in chosen}.values()


def _step_of(chain: Chain) -> str | None:
    """An input that is named like a step, and that scales the proposals but not the target."""

    def trace(changes: dict[str, float]) -> list[object]:
        run = replace(chain, changes={**chain.changes, **changes}).run(chain.start, seed=1, record=True)
        return [value for call in run.calls[:8] for value in (call.result, *call.arguments.values())]

    knobs = {n: v for n, v in settings(chain.inputs).items() if n not in (*chain.changes, *chain.starts)}
    for name in sorted(knobs, key=lambda name: not names.STEP(name)):
        if chain.whole or not (names.STEP(name) or names.WIDTH(name)):
            continue
        with suppress(Exception):
            if not all(map(same, trace({}), trace({name: knobs[name] * 1.01}))) and _spares_target(chain, name):
                return name
    return None


def _spares_target(chain: Chain, name: str) -> bool:
    runs = [
        replace(chain, changes={**chain.changes, **change}).run(chain.start, seed=1, record=True)
        for change in ({}, {name: chain.inputs[name] * 1.5})
    ]
    at_start = [
        [call.result for call in run.calls if any(same(v, chain.start) for v in call.arguments.values())
         and np.size(numeric(call.result)) == 1 and not names.WIDTH(call.label) and (names.LOG_DENSITY(call.label) or names.ENERGY(call.label) or names.DENSITY(call.label))][:1]
        for run in runs
    ]
    return same(*at_start) and ":" not in name or same(*at_start) and not any(
        spoken(name) in call.key.co_names for call in runs[0].calls if hasattr(call.key, "co_names") and numeric(call.result) is not None and len(call.arguments) == 1
    )


def _takes_any_target(chain: Chain, hooks: Hooks, reading: Reading) -> bool:
    """It is handed its target and nothing else that could be tailored to it."""
    handed = [value for value in chain.routine.arguments.values() if callable(value)]
    functions = [hook.call.function for hook in hooks.energies + hooks.gradients]
    everywhere = len(hooks.energies) == 1 and reading.bounds == EVERYWHERE and reading.pool.min() < 0
    return everywhere and not chain.whole and "kT" not in reading.title and set(handed) == set(functions)


def _confining_form(hooks: Hooks, start: np.ndarray) -> str | None:
    """The reading of the target under which it falls away in every direction."""
    rays = 1e3 * (1 + np.abs(start).max()) * generator("rays").standard_normal((8, start.size))
    for form in FORMS if len(hooks.energies) == 1 else ():
        at = log_density(tuple(hooks.energies), form)
        if np.isfinite(at(start)) and all(at(start + ray) < at(start) - 15 for ray in [*rays, 1e3 + 0 * start]):
            return form
    return None


def _on_another_target(chain: Chain, hooks: Hooks, form: str, seen: np.ndarray) -> Finding | None:
    """The suite's skewed target, put where the author's lies."""
    signs = [orientation(gradient) for gradient in hooks.gradients]
    warm = any(names.TEMPERATURE(name) and name not in chain.changes and value != 1 for name, value in settings(chain.inputs).items())
    if not all(signs) or len(signs) > 1 or chain.caches or warm or _is_half_a_posterior(hooks):
        return None
    dim, scale = seen.shape[1], float(np.median(seen.std(axis=0))) or 1.0
    target = Target("skewed", Skewed(), dim, float(seen.mean()) + 0.3 * scale, 0.7 * scale, 1.5)
    convert = {"energy": np.positive, "log_density": np.negative, "density": lambda u: np.exp(-u)}[form]
    swaps = hooks.energies[0].replaced(lambda x: convert(target.energy(x.reshape(-1, dim))))
    for gradient, sign in zip(hooks.gradients, signs, strict=True):
        swaps |= gradient.replaced(lambda x: sign * target.grad(x.reshape(-1, dim)))  # noqa: B023
    pool = target.draw(generator("pool"), min(100_000, 4_000_000 // dim))
    reading = Reading(f"a skewed target put in the place of {hooks.energies[0].name}", pool)
    with suppress(Unbound):
        found = judge_chain(replace(chain, swaps=swaps), reading, thorough=dim > 2)
        return None if found.rule == "sampler.mixing" else found
    return None
