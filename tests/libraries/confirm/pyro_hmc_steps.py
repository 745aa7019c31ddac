"""Pyro's HMC can take one leapfrog step fewer than `num_steps`.

It stores step_size × num_steps, and later divides by step_size and rounds down.
"""

import torch
from pyro.infer import HMC

evaluations = []


def potential(point):
    evaluations.append(point)
    return point["x"].square().sum() / 2


kernel = HMC(potential_fn=potential, step_size=0.7, num_steps=3, adapt_step_size=False)
kernel.initial_params = {"x": torch.ones(2)}
kernel.setup(warmup_steps=0)
evaluations.clear()
kernel.sample(kernel.initial_params)
print(f"asked for 3 steps of 0.7, it takes {len(evaluations)}")
assert len(evaluations) == 2
