"""PyMC's Slice accepts a point whose log density is NaN, where Metropolis rejects it."""

import numpy as np
import pymc as pm
import pytensor

pytensor.config.cxx = ""  # nothing here is worth compiling


def share_outside(kind):
    """Of 300 exact draws of a gamma distribution, those that one step takes below zero."""
    with pm.Model():
        x = pm.Flat("x", shape=1, initval=np.ones(1))
        pm.Potential("gamma", 2 * pm.math.log(x) - x)
        method = kind(tune=False, rng=1)
    starts = np.random.default_rng(0).gamma(3.0, size=(300, 1))
    return np.mean([method.step({"x": start})[0]["x"] < 0 for start in starts])


with np.errstate(invalid="ignore"):
    sliced, metropolis = share_outside(pm.Slice), share_outside(pm.Metropolis)
print(f"outside after one step: {sliced:.0%} with Slice, {metropolis:.0%} with Metropolis")
assert sliced > 0.01 and metropolis == 0
