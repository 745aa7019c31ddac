"""Read the cause of a flow's fault from whether its density is off by one factor everywhere."""

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.diagnosis.parameters import close
from samplerspec.measure.flows import TIME, solved_flows


def diagnose(trial: Trial) -> str | None:
    ratios = []
    for flow in solved_flows(trial):
        start = flow.draw(trial, 8)
        runs = [
            trial.run(flow.field, start, time=TIME, steps=50)
            for _ in range(30 if trial.takes("seed") else 1)
        ]
        if not np.allclose(runs[0][0], flow.end(start), atol=0.03):
            return None
        ratios.append(float(np.mean([delta for _, delta in runs]) / flow.delta(start).mean()))
    within = 0.25 if trial.takes("seed") else 0.03  # a probe's noise, or else the step's error
    if not close(ratios[0], ratios[1], within) or close(ratios[0], 1, within):
        return None
    return "trace-sign" if ratios[0] < 0 else "trace-scale"
