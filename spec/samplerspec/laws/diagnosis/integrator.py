"""Read the cause of an integrator's fault from how its rates move with the mass and the step."""

from samplerspec.checks.trial import Trial
from samplerspec.laws.diagnosis.parameters import RIGHT, Values, close, miscounted, misused
from samplerspec.measure import setups
from samplerspec.measure.mechanics import Mechanics


def diagnose(trial: Trial) -> str | None:

    well = setups.double_well(trial.dim(3))

    def rates(mass: float | None, step: float = 0.002) -> Values:
        return Mechanics(trial, well, mass).rates(step)

    def true(given: Values) -> Values:
        step = given.get("step", 1.0)
        return {"velocity": step / given["mass"], "force": step * given.get("force", 1.0)}

    def right(ratios: Values) -> bool:
        return all(close(ratio, 1, RIGHT) for ratio in ratios.values())

    seen = [(given, rates(given["mass"])) for given in (trial.given(mass=m) for m in (1.8, 0.6))]
    given, ratios = seen[0]
    if ratios["velocity"] and close(
        rates(given["mass"], 0.004)["velocity"], ratios["velocity"] / 2
    ):
        return "step-ignored"
    split = Mechanics(trial, well, given["mass"]).rates(0.002, steps=4)
    if not all(close(split[term], ratio, 0.02) for term, ratio in ratios.items()):
        return miscounted(ratios["velocity"], split["velocity"])
    if cause := misused(seen, true, list(filter(trial.takes, ["mass"]))):
        return cause
    return "mass-mishandled" if right(rates(1.0)) and not right(rates(None)) else None
