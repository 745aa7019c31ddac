"""PyMC's CategoricalGibbsMetropolis samples the wrong law with `proposal="proportional"`."""

import numpy as np
import pymc as pm
import pytensor

pytensor.config.cxx = ""  # nothing here is worth compiling
DUE = np.array([0.6, 0.3, 0.1])


def shares(proposal):
    """How often a chain of 5,000 steps is at each level of one categorical variable."""
    with pm.Model():
        method = pm.CategoricalGibbsMetropolis([pm.Categorical("x", DUE)], proposal=proposal, rng=1)
    point, counts = {"x": np.array(0)}, np.zeros(len(DUE))
    for _ in range(5000):
        point, _ = method.step(point)
        counts[point["x"]] += 1
    return counts / counts.sum()


proportional, uniform = shares("proportional"), shares("uniform")
print(f"due {DUE}: {proportional} with proportional proposals, {uniform} with uniform ones")
assert abs(proportional - DUE).max() > 0.05 and abs(uniform - DUE).max() < 0.03
