"""The temperature of a Langevin update, from its measured noise and not from its formula.

Einstein's relation gives it with or without inertia: kT is how fast a free particle spreads, over
how far a force carries it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log, sqrt
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit import intent
from samplerspec.audit.document import Finding, Severity
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.hooks import Hook
from samplerspec.audit.samplers.readings import stated_temperatures, temperatures
from samplerspec.audit.samplers.response import Probe, check_direction
from samplerspec.audit.samplers.routine import Routine, Unbound, settings, spoken

_DRAWS = 30_000
_STRETCH = 1.7  # by which each setting is changed in turn
_MARGIN = 0.12


@dataclass(frozen=True)
class Thermometer:
    kT: float
    error: float  # relative
    kept: float  # the share of its velocity that survives a step
    mobility: float
    noise: Array  # each step's, in units of its own mobility; the columns are coordinates

    def reads(self, kT: float) -> bool:
        # With inertia, schemes differ at first order in the friction of one step.
        allowed = _MARGIN + 5 * self.error + (1 - self.kept if self.kept else 0)
        return abs(log(self.kT / kT)) <= allowed


def _measure(probe: Probe, draws: int, changes: Mapping[str, Any] | None = None) -> Thermometer:
    size = probe.gradient.start.size
    steps = int(np.clip(draws // size, 16, 400))
    kick = probe.response(lambda n: float(n == 2), 16, changes)
    if kick is None or len(kick) < 5 or not kick[2].any():
        raise Unbound("too few of its steps could be followed")
    uniform = np.allclose(kick[2], kick[2, 0], rtol=1e-4)
    pushed = np.ones(size) if uniform else np.eye(1, size)[0]  # else a mass or a preconditioner
    if not uniform:
        kick = probe.response(lambda n: pushed * (n == 2), 16, changes)
    steady = probe.response(lambda _: pushed, steps, changes)
    if kick is None or steady is None:
        raise Unbound("its steps depend on the force in a way that is not linear")
    kept, mobility = _decay(kick[2:, 0])
    scale = np.full(len(steady), abs(mobility)) if kept else np.abs(steady[:, 0])
    noises: list[Array] = []
    while sum(noise.size for noise in noises) < draws and len(noises) < 400:
        moves = np.diff(probe.path(lambda _: 0.0, steps, len(noises), changes), axis=0)[:, pushed > 0]
        count = min(len(moves), len(scale))
        noises.append(((moves[1:count] - kept * moves[: count - 1]) / (1 - kept) / np.sqrt(scale[1:count, None]))[1:])
    noise = np.concatenate(noises)
    centred = [each - noise.mean() for each in noises]
    # Some right schemes share a random number between neighbouring steps.
    spread = noise.var() + 2 * np.mean(np.concatenate([c[1:] * c[:-1] for c in centred]))
    halves = [np.concatenate([np.array_split(c, 2)[half] for c in centred]).var() for half in (0, 1)]
    if not 0 < spread < np.inf or not min(halves):
        raise Unbound("it adds no noise")
    error = sqrt(6 / noise.size) * max(noise.var() / spread, 1)
    if abs(log(halves[0] / halves[1])) > 0.1 + 8 * error:
        raise Unbound("its temperature changes as it runs")
    return Thermometer(spread / 2, error, kept, abs(mobility), noise)


def _decay(kick: Array) -> tuple[float, float]:
    """The velocity that a step keeps, and the whole distance that one kick carries."""
    if np.abs(kick[1:]).max() <= 1e-5 * abs(kick[0]):
        return 0.0, float(kick[0])
    kept = float(kick[2] / kick[1])
    geometric = np.allclose(kick[2:], kept * kick[1:-1], rtol=1e-4, atol=1e-6 * abs(kick[0]))
    if not (geometric and kick[1] / kick[0] > 0 and 0 < kept < 1 - 1e-6):
        raise Unbound("its update is not that of a particle with friction and noise")
    return kept, float(kick[0] + kick[1] / (1 - kept))


def _powers(probe: Probe, knobs: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    """With which power of each setting the temperature grows, and with which the mobility."""
    base, found = _measure(probe, 300), {}
    for name, value in knobs.items():
        for stretch in (_STRETCH, 1 / _STRETCH):
            try:
                other = _measure(probe, 300, {name: value * stretch})
            except Exception:
                continue
            if other.noise.shape == base.noise.shape:
                ratios = other.kT / base.kT, other.mobility / base.mobility
                found[name] = (log(ratios[0], stretch), log(ratios[1], stretch))
            break
    return found


def judge_langevin(routine: Routine, gradient: Hook) -> Finding:
    probe, definition = Probe(routine, gradient), routine.definition
    reading = _measure(probe, _DRAWS)
    claimed = names.LANGEVIN.within(routine.bench.text) or names.LANGEVIN(definition.name)
    if claimed and (uphill := check_direction(routine, gradient, sampling=True)):
        return uphill
    knobs = settings(routine.inputs({gradient.key}))
    powers = _powers(probe, {n: v for n, v in knobs.items() if not spoken(n).isdigit()})
    fault = _noise_fault(reading, powers) or _temperature_fault(routine, gradient, reading, knobs, powers)
    if fault is None:
        message = f"runs at kT = {reading.kT:.3g}, as it should; having no accept test, it keeps a bias that shrinks with the step"
        return definition.says("note", "sampler.passed", message)
    severity, message = fault
    excused = not claimed or intent.deliberate(definition.source)
    return definition.says("note" if excused else severity, "sampler.temperature", message)


def _noise_fault(reading: Thermometer, powers: Mapping[str, tuple[float, float]]) -> tuple[Severity, str] | None:
    noise = reading.noise
    offset = float(noise.mean() / noise.std())
    # A steady force written into the update shifts the steps too, but by much less.
    if abs(offset) > 0.5 + 6 / sqrt(noise.size):
        return "error", f"adds noise whose mean is {offset:.2g} times its standard deviation, but should be 0; is it uniform where it should be normal?"
    if noise.shape[1] > 1 and len(noise) > 5 and np.allclose(noise[:, 0], noise[:, 1], rtol=1e-4):
        return "error", "adds one and the same random number to every coordinate; each needs its own"
    return None


def _temperature_fault(
    routine: Routine,
    gradient: Hook,
    reading: Thermometer,
    knobs: Mapping[str, float],
    powers: Mapping[str, tuple[float, float]],
) -> tuple[Severity, str] | None:
    runs = f"runs at kT = {reading.kT:.3g}"
    slack = 0.2 + (1 - reading.kept if reading.kept else 0)
    heats = {name: power for name, (power, _) in powers.items() if abs(power) > slack}
    dials = {n: v for n, v in knobs.items() if (n in heats and names.TEMPERATURE(n)) or names.SURELY_TEMPERATURE(n) or names.BOLTZMANN(n)}
    mechanical = [n for n in heats if names.FRICTION(n) or names.MASS(n)]
    steps = [n for n in heats if n not in (*dials, *mechanical) and powers[n][1] > 0.4 and (names.STEP(n) or len(heats) == 1)]
    free = [n for n in heats if n not in (*dials, *mechanical, *steps)]
    # A step that enters the noise, but not by its root, is wrong whatever else sets the noise.
    for step in steps:
        if not free or (abs(heats[step] - 1) < 0.05 and names.TIME_STEP(step)):
            in_noise = abs(heats[step] + powers[step][1]) > 0.1 or reading.kept or dials
            cause = f"{runs}, which changes with {spoken(step)} to the power {heats[step]:.2g}"
            return "error" if in_noise else "note", f"{cause}; the noise should grow like the square root of the step"
    expected = temperatures(dials)
    if not expected or any(spoken(name) in gradient.reads for name in dials):
        expected = [*expected, 1.0]
    if not dials and not names.OF_LOG_DENSITY(gradient.name):
        expected += stated_temperatures(routine.bench.text)
    # The author's function may be an acceleration or a drift, with a mass or a friction inside.
    inside = [v for n, v in settings(routine.inputs(set())).items() if (names.MASS(n) or names.FRICTION(n)) and spoken(n) in gradient.reads]
    expected += [kT / v for kT in expected for v in (*inside, np.prod(inside))]
    right = any(map(reading.reads, expected))
    if free or gradient.conditioned:
        settings_ = ", ".join(map(spoken, free)) or "its schedule"
        return None if right else ("note", f"{runs}, set by {settings_}: it samples exp(−U/kT), and exp(−U) only if kT = 1")
    if not right:
        slip = any(reading.reads(kT * factor) for kT in expected for factor in (0.25, 0.5, 2, 4))
        sure = dials or names.OF_LOG_DENSITY(gradient.name) or (slip and not mechanical and names.GRADIENT(gradient.name) and "drift" not in gradient.name)
        advice = f"; the noise should be {sqrt(expected[0] / reading.kT):.3g} times as large"
        return "error" if sure else "note", f"{runs}, but should run at {expected[0]:.3g}{advice}" if sure else runs
    for name, value in dials.items():
        power, due = powers.get(name, (1.0,))[0], -1 if names.INVERSE(name) else 1
        if name in powers and not names.BOLTZMANN(name) and abs(power - due) > slack and spoken(name) not in gradient.reads and not names.OF_LOG_DENSITY(gradient.name):
            return "error", f"is right at {spoken(name)} = {value:g} alone: its temperature goes with the power {power:.2g} of it, not {due}"
    for name in mechanical if dials and not inside and not names.FORCE(gradient.name) or dials and "accel" not in gradient.name and not inside else ():
        return "error", f"is right at {spoken(name)} = {knobs[name]:g} alone: its temperature goes with the power {heats[name]:.2g} of it, but should not depend on it"
    return None
