"""Read the cause of a kernel's fault from how its error moves with mass, step and dimension."""

from dataclasses import replace

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.parts import setups
from samplerspec.laws.parts.calls import diagnose_calls
from samplerspec.laws.parts.invariance import expect_kept, many
from samplerspec.laws.parts.tuning import Setting, forgetful, pilot_chains, rank


def diagnose(trial: Trial) -> str | None:
    target = setups.correlated(trial.dim(3))
    chains = 4 * pilot_chains(trial, target.dim)
    before, after = replace(rank(trial, target)[0][1], steps=many(trial)).scores(trial, chains)
    if np.allclose(abs(before), abs(after), atol=1e-5) or np.allclose(
        *(np.sum(z * z, axis=1) for z in (before, after))
    ):
        return "never-moves" if np.allclose(before, after, atol=1e-5) else "frozen-direction"
    if cause := diagnose_calls(trial):
        return cause

    def biased(mass: float | None) -> bool:
        settings = [Setting(target, h, many(trial), mass=mass) for h in (0.65, 1.2, 0.25)]
        return trial.breaks(lambda trial: expect_kept(trial, settings, 2 * trial.tolerance))

    if trial.takes("mass") and biased(None) and not biased(1.0):
        return "mass-mishandled"
    return _by_step_size(trial)


def _by_step_size(trial: Trial) -> str | None:
    """A wrong temperature is the same at every step. A wrong accept rule's error is not."""
    found = forgetful(trial, trial.dim(4), 400)
    if found is None:
        return None
    _, best = found
    chains = -(-int(6 / trial.tolerance**2) // trial.group) * trial.group
    settings = [
        replace(best, steps=3 * best.steps),
        replace(best, steps=6 * best.steps, step_size=best.step_size * 0.6),
    ]
    noise = (2 / chains / best.target.dim) ** 0.5
    ends = [setting.scores(trial, chains)[1] for setting in settings]
    large, small = (float(np.mean(z * z)) - 1 for z in ends)
    shifted = any(abs(z.mean()) > 5 * noise for z in ends)
    if max(abs(large), abs(small)) < 5 * noise and not shifted:
        return None
    if not shifted and abs(large - small) < 4 * noise + 0.03 * abs(large):
        return "wrong-temperature" if trial.takes("step_size") else None
    start = best.target.draw(trial.rng, 4 * pilot_chains(trial, 4))
    rejects = np.any(
        replace(best, steps=1, step_size=2 * best.step_size).advance(trial, start) == start
    )
    return "accept-rule" if rejects else None
