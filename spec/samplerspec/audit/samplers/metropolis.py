"""Judging a sampler with an accept test: on its own target, at longer steps, and on another."""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers import names, scripts
from samplerspec.audit.samplers.chain import Chain, bind
from samplerspec.audit.samplers.hooks import Hook, Hooks, orientation
from samplerspec.audit.samplers.invariance import TOLERANCE
from samplerspec.audit.samplers.ladder import REFUSALS, STUCK, rungs
from samplerspec.audit.samplers.partial import has_more_target, is_half_a_posterior
from samplerspec.audit.samplers.readings import EVERYWHERE, FORMS, Reading, log_density, readings
from samplerspec.audit.samplers.routine import Routine, Run, Unbound, settings
from samplerspec.audit.samplers.values import leaves, like, numeric, same
from samplerspec.evidence.seeds import generator
from samplerspec.targets.product import Product
from samplerspec.targets.shapes import Skewed

_MOST_READINGS = 10


def judge_metropolis(routine: Routine, hooks: Hooks, thorough: bool) -> Finding:
    """`thorough` is false for a driver whose kernel has been judged already."""
    _refuse_what_is_not_stationary(routine)
    chains = bind(routine, hooks)
    chain = chains[0]
    runs = [chain.run(chain.start, seed=seed, record=True) for seed in range(12)]
    _refuse_hidden_state(chain, runs)
    hooks = Hooks([h for h in hooks.energies if _is_target(h, chain, runs)], hooks.gradients)
    if not hooks.keys:
        raise Unbound("it calls no energy, density or gradient of its state")
    if all(_drops_rejections(each, runs) for each in chains):
        message = (
            "records only the accepted states; a rejected step must record the old state again"
        )
        return routine.definition.says("error", "sampler.invariance", message)
    found = _on_own_target(chains, hooks, runs, thorough)
    if found.severity == "error" and has_more_target(chain, hooks, runs):
        message = (
            f"{found.message}; that is right only if the rest of its target enters another way"
        )
        return replace(found, severity="warning", message=message)
    return found


def _on_own_target(chains: list[Chain], hooks: Hooks, runs: list[Run], thorough: bool) -> Finding:
    first = chains[0]
    dim = first.size // np.size(hooks.energies[0].call.result) if hooks.energies else first.size
    start = first.start[:dim]
    visited = np.concatenate([first.start[None], *map(first.states, runs)]).reshape(-1, dim)
    failure = None
    for reading in islice(readings(first, hooks, start, visited), _MOST_READINGS):
        for chain in chains:
            try:
                found = judge_chain(chain, reading, thorough)
            except Unbound:
                if failure:
                    continue  # a reading under which it cannot even run excuses nothing
                raise
            if found.severity != "error":
                generic = thorough and not failure and _takes_any_target(chain, hooks, reading)
                elsewhere = generic and _on_another_target(chain, hooks, reading.form, reading.pool)
                return elsewhere if elsewhere and elsewhere.severity == "error" else found
            failure = failure or found
    if not failure and dim > 1 and not first.whole and (form := _confining_form(hooks, start)):
        failure = _on_another_target(first, hooks, form, visited, thorough)
    if failure:
        return failure
    raise Unbound("its target could be neither drawn from exactly nor swapped")


def _drops_rejections(chain: Chain, runs: list[Run]) -> bool:
    """Its chain never repeats, is as long as luck has it, and comes with no weights."""
    tables = [chain.states(run) for run in runs]
    if len({len(table) for table in tables}) < 3:
        return False
    weighted = all(
        any(
            a.shape == (len(table),) and not same(a, table) and not (a % 1).any()
            for _, a in leaves(run.outputs)
        )
        for table, run in zip(tables, runs, strict=True)
    )
    return not weighted and all(np.diff(table, axis=0).any(axis=1).all() for table in tables)


def _refuse_what_is_not_stationary(routine: Routine) -> None:
    functions = {part.name for part in routine.parts}
    arrays = [
        n for n, v in routine.inputs(set()).items() if (a := numeric(v)) is not None and a.size > 4
    ]
    varies = any(names.TEMPERATURE(name.removesuffix("s")) for name in arrays)
    for part in routine.parts:
        loops = [node for node in ast.walk(part.node) if isinstance(node, ast.For | ast.While)]
        changed = {name for loop in loops for name in scripts.written(loop)} - {"t", "temp"}
        varies |= any(map(names.TEMPERATURE, changed)) or scripts.depends_on_time(
            part.node, functions
        )
        rescaled = [
            ast.unparse(n.target)
            for n in ast.walk(part.node)
            if isinstance(n, ast.AugAssign) and isinstance(n.op, ast.Mult | ast.Div)
        ]
        varies |= any(names.STEP(name) or names.WIDTH(name) for name in rescaled)
        identifiers = [part.name, *(getattr(n, "id", "") for n in ast.walk(part.node))]
        if varies or any(map(names.NOT_STATIONARY, identifiers)):
            raise Unbound("it anneals or adapts, so it has no one law to keep")


def _trace(run: Run) -> Array:
    arguments = (numeric(value) for call in run.calls for value in call.arguments.values())
    return np.concatenate([[], *(array.ravel() for array in arguments if array is not None)])


def _refuse_hidden_state(chain: Chain, runs: list[Run]) -> None:
    if all(same(_trace(run), _trace(runs[0])) for run in runs):
        raise Unbound("its random numbers cannot be varied")
    for name, value in chain.routine.arguments.items():
        array = numeric(value)
        if name in (*chain.starts, *chain.caches) or array is None or array.shape != chain.shape:
            continue
        if names.MOMENTUM(name) or (array.ndim and name in chain.routine.feedback):
            other = chain.changed({name: like(value, array + 0.1)})
            if not same(_trace(other.run(chain.start, seed=0, record=True)), _trace(runs[0])):
                raise Unbound(f"it carries {name} from call to call, whose law is unknown")
    results = [run.outputs["result"] for run in runs if isinstance(run.outputs["result"], tuple)]
    refused = any(isinstance(v, bool | np.bool_) and not v for result in results for v in result)
    stays = any(same(chain.states(run), chain.start) for run in runs)
    overwrites = not same(runs[0].outputs.get(chain.starts[0], chain.start), chain.start)
    if refused and not stays and not overwrites and len(chain.states(runs[0])) == 1:
        raise Unbound("it returns its proposal, and leaves the choice to its caller")


def _is_target(hook: Hook, chain: Chain, runs: list[Run]) -> bool:
    """A kinetic energy, say, is never evaluated at a state."""
    states = {row.tobytes() for run in runs for row in [chain.start, *chain.states(run)]}
    return hook.start.size == chain.size and any(
        point.tobytes() in states for run in runs for point in hook.points(run)
    )


def judge_chain(chain: Chain, reading: Reading, thorough: bool = True) -> Finding:
    says = chain.routine.definition.says
    verdicts, moves = {}, False
    for rung in rungs(chain, reading, thorough):
        moves |= rung.movement > STUCK
        with suppress(*REFUSALS):
            if rung.movement > STUCK:
                verdicts[rung.title] = rung.test.verdict()
        if verdicts.get(rung.title) == "fail":
            seen = f"from exact draws, {rung.test.discrepancy()}"
            message = f"does not keep {reading.title} {rung.title}: {seen}"
            return says("error", "sampler.invariance", message)
    if not moves:
        message = f"never moves on {reading.title}: its recorded states stay the same"
        return says("error", "sampler.mixing", message)
    if not verdicts:
        raise Unbound("it raises or diverges when started from exact draws")
    tried = f"tried {'; '.join(verdicts)}"
    if "pass" in verdicts.values():
        return says("note", "sampler.passed", f"keeps {reading.title} to {TOLERANCE:.0%}; {tried}")
    message = f"showed no fault on {reading.title} before the budget ran out; {tried}"
    return says("note", "sampler.inconclusive", message)


def _takes_any_target(chain: Chain, hooks: Hooks, reading: Reading) -> bool:
    """It is handed its target and nothing else that could be tailored to it."""
    handed = [value for value in chain.routine.arguments.values() if callable(value)]
    functions = [hook.call.function for hook in hooks.energies + hooks.gradients]
    everywhere = (
        len(hooks.energies) == 1 and reading.bounds == EVERYWHERE and reading.pool.min() < 0
    )
    return (
        everywhere
        and not chain.whole
        and "kT" not in reading.title
        and set(handed) == set(functions)
    )


def _confining_form(hooks: Hooks, start: Array) -> str | None:
    """The reading of the target under which it falls away in every direction."""
    rays = 1e3 * (1 + np.abs(start).max()) * generator("rays").standard_normal((8, start.size))
    for form in FORMS if len(hooks.energies) == 1 else ():
        at = log_density(tuple(hooks.energies), form)
        if np.isfinite(at(start)) and all(
            at(start + ray) < at(start) - 15 for ray in [*rays, 1e3 + 0 * start]
        ):
            return form
    return None


def _on_another_target(
    chain: Chain, hooks: Hooks, form: str, seen: Array, thorough: bool = False
) -> Finding | None:
    """The suite's skewed target, put where the author's lies."""
    signs = [orientation(gradient) for gradient in hooks.gradients]
    warm = any(
        names.TEMPERATURE(name) and name not in chain.changes and value != 1
        for name, value in settings(chain.inputs).items()
    )
    if not all(signs) or len(signs) > 1 or chain.caches or warm or is_half_a_posterior(hooks):
        return None
    dim, scale = seen.shape[1], float(np.median(seen.std(axis=0))) or 1.0
    target = Product("skewed", Skewed(), dim, float(seen.mean()) + 0.3 * scale, 0.7 * scale, 1.5)
    converts: dict[str, Callable[[Array], Array]] = {
        "energy": np.positive,
        "log_density": np.negative,
        "density": lambda u: np.exp(-u),
    }
    convert = converts[form]
    swaps = hooks.energies[0].replaced(lambda x: convert(target.energy(x.reshape(-1, dim))))
    for gradient, sign in zip(hooks.gradients, signs, strict=True):
        swaps |= gradient.replaced(lambda x: sign * target.grad(x.reshape(-1, dim)))  # noqa: B023
    pool = target.draw(generator("pool"), min(100_000, 4_000_000 // dim))
    reading = Reading(f"a skewed target put in the place of {hooks.energies[0].name}", pool)
    with suppress(Unbound):
        found = judge_chain(replace(chain, swaps=swaps), reading, thorough)
        return None if found.rule == "sampler.mixing" else found
    return None
