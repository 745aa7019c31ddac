"""Judging a Langevin update by its temperature, and by how that answers to each setting."""

import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt

import numpy as np

from samplerspec.audit import intent
from samplerspec.audit.document import Finding, Severity
from samplerspec.audit.samplers import names
from samplerspec.audit.samplers.hooks import Hook
from samplerspec.audit.samplers.response import Probe, check_direction
from samplerspec.audit.samplers.routine import Routine, settings, spoken
from samplerspec.audit.samplers.temperatures import (
    stated_temperatures,
    temperatures,
    temperatures_behind,
)
from samplerspec.audit.samplers.thermometer import Powers, Thermometer, measure, powers
from samplerspec.audit.samplers.values import same

Fault = tuple[Severity, str] | None


def judge_langevin(routine: Routine, gradient: Hook) -> Finding:
    probe, says = Probe(routine, gradient), routine.definition.says
    reading = measure(probe)
    claimed = names.LANGEVIN.within(routine.bench.text) or names.OF_LOG_DENSITY(gradient.name)
    if claimed and (uphill := check_direction(routine, gradient)):
        return uphill
    knobs = settings(routine.inputs({gradient.key}))
    update = _Update(routine, gradient, reading, knobs, powers(probe, knobs))
    fault = (
        update.noise_fault() or update.step_fault() or update.level_fault() or update.dial_fault()
    )
    if fault is None:
        bias = "with no accept test, it keeps a bias that shrinks with the step"
        return says("note", "sampler.passed", f"{update.runs}, as it should; {bias}")
    severity, message = fault
    # Noisy descent that nobody calls Langevin dynamics promises no temperature.
    excused = not (claimed or update.dials) or intent.deliberate(routine.definition.source)
    return says("note" if excused else severity, "sampler.temperature", message)


@dataclass(frozen=True)
class _Update:
    routine: Routine
    gradient: Hook
    reading: Thermometer
    knobs: Mapping[str, float]
    powers: Mapping[str, Powers]

    @property
    def runs(self) -> str:
        # An acceleration is a force over a mass, and gives a temperature over that mass.
        units = f" if {self.gradient.name} is taken for the force" * bool(self.hidden)
        return f"runs at kT = {self.reading.kT:.3g}{units}"

    @property
    def slack(self) -> float:
        return 0.2 + self.reading.coarseness

    @cached_property
    def heats(self) -> dict[str, float]:
        """The settings on which the temperature depends, with the power."""
        return {name: p.kT for name, p in self.powers.items() if abs(p.kT) > self.slack}

    @cached_property
    def dials(self) -> dict[str, float]:
        """The settings that stand for a temperature. T may as well be a time, or beta a rate."""
        return {
            name: value
            for name, value in self.knobs.items()
            if names.SURELY_TEMPERATURE(name)
            or (name in self.heats and (names.TEMPERATURE(name) or names.BOLTZMANN(name)))
        }

    @cached_property
    def mechanical(self) -> list[str]:
        return [name for name in self.heats if names.FRICTION(name) or names.MASS(name)]

    @cached_property
    def steps(self) -> list[str]:
        rest = [name for name in self.heats if name not in (*self.dials, *self.mechanical)]
        return [
            name
            for name in rest
            if self.powers[name].mobility > 0.4 and (names.STEP(name) or len(rest) == 1)
        ]

    @cached_property
    def free(self) -> list[str]:
        """Other settings of the noise, with which an author may choose any temperature."""
        return [n for n in self.heats if n not in (*self.dials, *self.mechanical, *self.steps)]

    @cached_property
    def behind(self) -> dict[str, float] | None:
        """The temperatures from which the free settings were computed, if they all were."""
        found = [temperatures_behind(self.routine, name) for name in self.free]
        known = [each for each in found if each is not None]
        return dict(ChainMap(*known)) if len(known) == len(found) else None

    @cached_property
    def hidden(self) -> list[float]:
        """Masses and frictions inside the author's function, which is then no plain force."""
        every = settings(self.routine.inputs(set()))
        named = [name for name in every if names.MASS(name) or names.FRICTION(name)]
        return [every[name] for name in named if self.is_inside(name)]

    def is_inside(self, name: str) -> bool:
        return spoken(name).rpartition(".")[2] in self.gradient.reads

    def noise_fault(self) -> Fault:
        noise = self.reading.noise
        offset = float(noise.mean() / noise.std())
        # A steady force written into the update shifts the steps too, but by much less.
        if abs(offset) > 0.5 + 6 / sqrt(noise.size):
            mean = f"{offset:.2g} times its standard deviation, but should be 0"
            return "error", f"adds noise whose mean is {mean}; is it uniform in place of normal?"
        if (
            noise.shape[1] > 1
            and len(noise) > 5
            and np.allclose(noise[:, 0], noise[:, 1], rtol=1e-4)
        ):
            return "error", "adds one and the same random number to every coordinate"
        return None

    def step_fault(self) -> Fault:
        """A step that enters the noise, but not by its root, is wrong whatever else sets it."""
        for step in self.steps:
            power = self.heats[step]
            if not self.free or (abs(power - 1) < 0.05 and names.TIME_STEP(step)):
                in_noise = abs(power + self.powers[step].mobility) > 0.1
                wrong = in_noise or self.reading.kept or self.dials or self.is_of_a_law
                cause = f"{self.runs}, which goes with {spoken(step)} to the power {power:.2g}"
                return "error" if wrong else "note", f"{cause}; the noise should grow like its root"
        return None

    @property
    def is_of_a_law(self) -> bool:
        """Its gradient is a score, and its noise is not set apart by a number of its own."""
        literals = re.findall(
            r"(?<![\w.])(?:0?\.\d+|\d+e-\d+)", self.routine.definition.source.partition("\n")[2]
        )
        return names.OF_LOG_DENSITY(self.gradient.name) and set(literals) <= {"0.5", "0.0"}

    def expected(self) -> list[float]:
        values = temperatures(self.dials | (self.behind or {}))
        if not values or any(map(self.is_inside, self.dials)):
            values.append(1.0)
        if not self.dials and not names.OF_LOG_DENSITY(self.gradient.name):
            roots = " ".join(re.findall(r"sqrt\([^()]*\)", self.routine.definition.source))
            written = {float(number) for number in re.findall(r"(?<![\w.])\d*\.?\d+", roots)} - {
                0,
                2,
            }
            values += [*stated_temperatures(self.routine.bench.text), *written]
        return values + [kT / v for kT in values for v in (*self.hidden, prod(self.hidden))]

    def level_fault(self) -> Fault:
        expected, name = self.expected(), self.gradient.name
        if any(map(self.reading.reads, expected)):
            return None
        damping = self.reading.coarseness
        undamped = 0 < damping < 0.5 and any(self.reading.reads(kT / damping) for kT in expected)
        if undamped and all(abs(self.powers[name].mobility) > 0.1 for name in self.free):
            cause = f"its noise lacks the factor {sqrt(damping):.3g} that its momentum calls for"
            return "error", f"{self.runs}, but should run at {expected[0]:.3g}: {cause}"
        if (self.free and self.behind is None) or not self.holds_its_level():
            cause = ", ".join(map(spoken, self.free)) or "its schedule"
            return "note", f"{self.runs}, set by {cause}: it samples exp(−U/kT), not exp(−U)"
        slip = any(
            self.reading.reads(kT * factor) for kT in expected for factor in (0.25, 0.5, 2, 4)
        )
        plain = names.GRADIENT(name) and "drift" not in name and not self.mechanical
        if not (self.dials or self.behind or names.OF_LOG_DENSITY(name) or (slip and plain)):
            return "note", self.runs
        advice = f"its noise should be {sqrt(expected[0] / self.reading.kT):.3g} times as large"
        return "error", f"{self.runs}, but should run at {expected[0]:.3g}: {advice}"

    def holds_its_level(self) -> bool:
        """An annealed sampler does for some steps; a minibatch or a reverse diffusion does not."""
        calls = [call for call in self.routine.pilot.calls if call.key == self.gradient.key][:3]
        others = [
            [v for s, v in c.arguments.items() if s not in self.gradient.slots] for c in calls
        ]
        return not self.gradient.conditioned or all(all(map(same, others[0], o)) for o in others)

    def dial_fault(self) -> Fault:
        """Right at the author's ones, and wrong at any other value."""
        dials = [name for name in self.dials if name in self.powers and not self.is_inside(name)]
        due = {name: -1 if names.INVERSE(name) else 1 for name in dials}
        if dials and not self.hidden and "accel" not in self.gradient.name:
            due |= dict.fromkeys(self.mechanical, 0)
        for name, power in due.items() if not self.free else ():
            if abs(self.powers[name].kT - power) > self.slack:
                cause = f"goes with its power {self.powers[name].kT:.2g}, which should be {power}"
                at = f"{spoken(name)} = {self.knobs[name]:g}"
                return "error", f"is right only at {at}: the temperature {cause}"
        return None
