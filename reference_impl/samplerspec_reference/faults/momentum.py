"""Faults in heavy ball: mostly other rules that go by the name of momentum."""

import numpy as np

from samplerspec_reference.faults.twin import Leak, Twin, fixed, one_fewer, times
from samplerspec_reference.types import Array, Target


def heavy_ball(
    target: Target,
    x: Array,
    *,
    steps: int,
    step_size: float,
    momentum: float,
    looks_ahead: bool = False,
    dampened: bool = False,
    leak: Leak | None = None,
) -> Array:
    leak = leak or Leak()
    v, pull = leak.recall(np.zeros_like(x)), step_size * (1 - momentum if dampened else 1)
    for _ in range(steps):
        v = momentum * v - pull * target.grad(x + momentum * v if looks_ahead else x)
        x = x + v
    leak.keep(v)
    return x


twin = Twin("momentum", "heavy_ball", heavy_ball)

FAULTS = [
    twin.fault("nesterov", "momentum-rule", looks_ahead=True),
    twin.fault(
        "dampened", "momentum-rule", "step-off-by-factor", "force-off-by-factor", dampened=True
    ),
    twin.fault("momentum_ignored", "momentum-rule", momentum=fixed(0.9)),
    twin.fault("momentum_as_friction", "momentum-rule", momentum=lambda mu: 1 - mu),
    twin.fault("step_halved", "step-off-by-factor", "force-off-by-factor", step_size=times(0.5)),
    twin.fault("climbs", "force-sign", "diverges", step_size=times(-1.0)),
    twin.fault("step_short", "step-count", steps=one_fewer),
    twin.fault("keeps_last_velocity", "state-leaks", leak=Leak()),
]
