"""The temperature of a Langevin update, from its measured noise and not from its formula.

Einstein's relation gives it with or without inertia: kT is how fast a free particle spreads, over
how far a force carries it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from samplerspec.arrays import Array
from samplerspec.audit.samplers.response import Probe
from samplerspec.audit.samplers.routine import Unbound, spoken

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

    @property
    def coarseness(self) -> float:
        """With inertia, right schemes differ at first order in the friction of one step."""
        return 1 - self.kept if self.kept else 0.0

    def reads(self, kT: float) -> bool:
        allowed = _MARGIN + 5 * self.error + self.coarseness
        return abs(log(self.kT / kT)) <= allowed


class Powers(NamedTuple):
    kT: float
    mobility: float


def measure(
    probe: Probe, draws: int = _DRAWS, changes: Mapping[str, Any] | None = None
) -> Thermometer:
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
        moves = np.diff(probe.path(lambda _: 0.0, steps, len(noises), changes), axis=0)[
            :, pushed > 0
        ]
        count = min(len(moves), len(scale))
        noises.append(
            (
                (moves[1:count] - kept * moves[: count - 1])
                / (1 - kept)
                / np.sqrt(scale[1:count, None])
            )[1:]
        )
    noise = np.concatenate(noises)
    centred = [each - noise.mean() for each in noises]
    # Some right schemes share a random number between neighbouring steps.
    spread = noise.var() + 2 * np.mean(np.concatenate([c[1:] * c[:-1] for c in centred]))
    halves = [
        np.concatenate([np.array_split(c, 2)[half] for c in centred]).var() for half in (0, 1)
    ]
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


def powers(probe: Probe, knobs: Mapping[str, float]) -> dict[str, Powers]:
    """With which power of each setting the temperature grows, and with which the mobility."""
    base, found = measure(probe, 300), {}
    for name, value in knobs.items():
        if spoken(name).isdigit():
            continue  # a count that is written into the code
        for stretch in (_STRETCH, 1 / _STRETCH):
            try:
                other = measure(probe, 300, {name: value * stretch})
            except Exception:
                continue
            if other.noise.shape == base.noise.shape:
                ratios = other.kT / base.kT, other.mobility / base.mobility
                found[name] = Powers(log(ratios[0], stretch), log(ratios[1], stretch))
            break
    return found
