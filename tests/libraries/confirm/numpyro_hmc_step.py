"""NumPyro's HMC, given a step size and a number of steps, steps by 2π over that number."""

import jax
from numpyro.infer import HMC


def step_taken(**options):
    """With no force and unit mass, each coordinate moves by a normal of sd 5 × the step."""
    options |= {"step_size": 0.01, "num_steps": 5, "adapt_step_size": False}
    kernel = HMC(potential_fn=lambda x: 0 * x.sum(), **options)
    start = kernel.init(jax.random.key(0), 0, jax.numpy.zeros(10_000))
    return kernel.sample(start, (), {}).z.std() / 5


default, mended = step_taken(), step_taken(trajectory_length=None)
print(f"asked for 0.01, it steps by {default:.3f}, or {mended:.4f} with trajectory_length=None")
assert default > 1 and abs(mended - 0.01) < 0.001
