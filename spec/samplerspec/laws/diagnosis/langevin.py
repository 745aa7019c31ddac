"""Read the cause of a Langevin fault from how its rates move with the parameters."""

from dataclasses import replace

import numpy as np

from samplerspec.checks.trial import Trial
from samplerspec.laws.diagnosis.parameters import Values, close, miscounted, misused
from samplerspec.laws.shared.short_times import independent_coordinates
from samplerspec.measure import setups
from samplerspec.measure.rates import Langevin, Rates

_CUT, _NEAR = 0.02, 1e-2  # a force that falls this short, but not this near the mode, is clipped
_OFF = 1.2  # tolerances: about five standard errors of the noise as it is read here


def diagnose(trial: Trial) -> str | None:
    if trial.dim(2) > 1 and trial.breaks(independent_coordinates):
        return "shared-noise"  # and every error bar below would be too narrow
    system, dim = Langevin.warm(trial), setups.wide(trial)
    chains, lag = max(int(40 / trial.tolerance**2) // dim, 8), trial.steps(1)
    base = Rates(system)

    def noise(rates: Rates, lag: int = lag, chains: int = chains) -> float:
        return float(rates.noise(chains, dim, (lag, 3 * lag)).mean())

    def reading(rates: Rates) -> tuple[Values, Values]:
        bath = rates.system
        given = {"kT": bath.kT, "friction": bath.friction, "mass": float(bath.mass)}
        return given, {term: ratio for term, (ratio, _) in rates.drift.items()} | {
            "noise": noise(rates)
        }

    seen = [reading(base), reading(Rates(Langevin.cold(trial)))]
    ratios = seen[0][1]
    drifts = [ratio for _, at in seen for term, ratio in at.items() if term != "noise"]
    over_four = Rates(system, steps=4).drift["force"][0]
    if abs(over_four - ratios["force"]) > 0.1 * abs(over_four) and abs(over_four) < 10:
        return miscounted(ratios["force"], over_four)
    if 0 < ratios["force"] < 1 - _CUT and close(
        Rates(system, reach=_NEAR).drift["force"][0], 1, _CUT / 2
    ):
        return "gradient-clipped"
    longer = Rates(system)
    longer.step_size *= 2
    if close(longer.drift["force"][0], ratios["force"] / 2):
        return "step-ignored"

    def rates(given: Values) -> Values:
        kT, friction, mass = given["kT"], given["friction"], given["mass"]
        force, step = given.get("force", 1.0), given.get("step", 1.0)
        true = {"force": force / friction, "noise": kT / friction}
        if system.inertial:
            true = {
                "force": force,
                "velocity": 1 / mass,
                "drag": friction / mass,
                "noise": friction * kT,
            }
        return {term: step * rate for term, rate in true.items()}

    takes = [name for name in ("kT", "friction", "mass") if trial.takes(name)]
    if cause := misused(seen, rates, takes):
        return cause
    if not all(close(ratio, 1, 0.01) for ratio in drifts):
        return _unit_mass_is_right(system)
    if ratios["noise"] == 0:
        return "no-noise"
    kicks = base.kicks(chains // 8, dim, lag)[-1]
    if abs(kicks.mean()) > 7 * kicks.std() / kicks.size**0.5:
        return "noise-has-mean"

    def power(rates: Rates, lag: int = lag) -> int:
        """Of two, by which the noise ratio changes when something is doubled."""
        return int(
            np.nan_to_num(np.round(np.log2(noise(rates, lag, chains // 8) / ratios["noise"])))
        )

    if power(base, 2 * lag) > 0:
        return "shared-noise"
    if close(ratios["noise"], system.step(None, 0.0, base.step_size).noise[-1, -1]):
        return "variance-as-sd"
    if in_step := power(longer):
        return "noise-scales-with-step" if in_step == 1 else None
    for name in takes:
        doubled = Rates(replace(system, **{name: 2 * getattr(system, name)}))
        doubled.step_size = base.step_size
        if exponent := power(doubled):
            if name == "kT":
                return "variance-as-sd" if exponent == 1 else None
            return "mass-mishandled" if name == "mass" else "noise-for-another-friction"
    warm, cold = (at["noise"] - 1 for _, at in seen)
    if warm * cold > 0 and abs(warm + cold) / 2 > _OFF * trial.tolerance:
        return "noise-off-by-factor"
    return None


def _unit_mass_is_right(system: Langevin) -> str | None:
    unit = Rates(replace(system, mass=1.0))
    right = all(close(ratio, 1, 0.01) for ratio, _ in unit.drift.values())
    return "mass-mishandled" if right and system.mass != 1 else None
