"""Settings beyond the author's, whose short steps may hide a wrong accept test."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType

import numpy as np

from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.chain import Chain
from samplerspec.audit.samplers.invariance import Invariance
from samplerspec.audit.samplers.readings import Reading
from samplerspec.audit.samplers.routine import Unbound, globals_of, settings, spoken
from samplerspec.audit.samplers.values import same
from samplerspec.audit.samplers.watch import Call

REFUSALS = (Unbound, ArithmeticError, ValueError, IndexError)
STUCK = 0.01


@dataclass(frozen=True)
class Rung:
    title: str
    test: Invariance
    movement: float


def _rung(chain: Chain, reading: Reading, changes: dict[str, float]) -> Rung:
    test = Invariance(chain.changed(changes), reading.pool, reading.bounds)
    title = ", ".join(f"{spoken(name)} = {value:.3g}" for name, value in changes.items())
    return Rung(f"at {title}" if changes else "at the author's settings", test, test.movement())


def rungs(chain: Chain, reading: Reading, thorough: bool) -> Iterator[Rung]:
    try:
        own = _rung(chain, reading, {})
    except REFUSALS as error:
        raise Unbound(f"it fails when started from exact draws ({error})") from None
    yield own
    step = _step_of(chain)
    if step is None:
        if own.movement <= STUCK:
            raise Unbound("it hardly moves, and no step was found to shorten")
    elif own.movement <= 0.1:
        yield from _nearest(_climb(chain, reading, step, 0.3, {}), [0.5])
    elif thorough:
        # Over a long trajectory the error of its two ends averages out.
        if length := _trajectory_of(chain):
            yield from _nearest(_climb(chain, reading, step, 1.6, {length: 1}), [0.7])
        goals = [goal for goal in (0.7, 0.35) if goal < own.movement]
        yield from _nearest(_climb(chain, reading, step, 1.6, {}), goals)


def _climb(
    chain: Chain, reading: Reading, step: str, ratio: float, fixed: dict[str, float]
) -> list[Rung]:
    """Ever longer or shorter steps, until about a third of them are accepted."""
    ladder: list[Rung] = []
    with suppress(*REFUSALS):
        for factor in ratio ** np.arange(1, 13):
            rung = _rung(chain, reading, {**fixed, step: float(chain.inputs[step] * factor)})
            ladder += [rung] * (rung.movement > 0.1)
            if (rung.movement < 0.3) == (ratio > 1):
                return ladder
    return ladder if any(rung.movement < 0.8 for rung in ladder) else ladder[:3]


def _nearest(ladder: list[Rung], goals: list[float]) -> list[Rung]:
    chosen = [
        min(reversed(ladder), key=lambda r: abs(r.movement - goal)) for goal in goals if ladder
    ]
    return list({rung.title: rung for rung in chosen}.values())


def _calls(chain: Chain, changes: dict[str, float]) -> list[Call]:
    return chain.changed(changes).run(chain.start, seed=1, record=True).calls


def _step_of(chain: Chain) -> str | None:
    """An input that is named like a step, and that scales the proposals but not the target."""
    knobs = {} if chain.whole else settings(chain.inputs)
    free = [name for name in knobs if name not in (*chain.changes, *chain.starts)]
    for name in [*filter(names.STEP, free), *filter(names.WIDTH, free)]:
        with suppress(Exception):
            before, after = _calls(chain, {}), _calls(chain, {name: knobs[name] * 1.01})
            pairs = list(zip(before[:8], after, strict=False))
            moved = not all(
                all(map(same, a.arguments.values(), b.arguments.values())) for a, b in pairs
            )
            if (moved or not before) and not _in_target(name, chain, before):
                return name
    return None


def _in_target(name: str, chain: Chain, calls: list[Call]) -> bool:
    """Whether the target reads it too, or is handed it."""
    for call in (call for call in calls if chain.targets & {call.key, *call.callers}):
        read = globals_of(call.key) if isinstance(call.key, CodeType) else set()
        shared = name != spoken(name) or "." in name
        if shared and spoken(name).rpartition(".")[2] in read:
            return True
        if any(value is chain.inputs[name] for value in call.arguments.values()):
            return True
    return False


def _trajectory_of(chain: Chain) -> str | None:
    """A count that lengthens each step, and not the chain."""
    for name, value in settings(chain.inputs).items():
        if names.TRAJECTORY(name) and value > 1 and value % 1 == 0:
            with suppress(Exception):
                runs = [c.run(chain.start, seed=1) for c in (chain, chain.changed({name: 1}))]
                if (
                    runs[1].work < runs[0].work
                    and len({len(chain.states(run)) for run in runs}) == 1
                ):
                    return name
    return None
