"""NumPyro's ESS accepts a point whose potential is NaN, where AIES rejects it."""

import jax
from numpyro.infer import AIES, ESS


def share_outside(kind):
    """Of 200 exact draws of a gamma distribution, those that one step takes below zero."""
    kernel = kind(potential_fn=lambda x: (x - 2 * jax.numpy.log(x)).sum())
    x = jax.random.gamma(jax.random.key(0), 3.0, (200, 1))
    start = kernel.init(jax.random.split(jax.random.key(1), 200), 0, x)
    return (kernel.sample(start, (), {}).z < 0).mean()


ess, aies = share_outside(ESS), share_outside(AIES)
print(f"outside the support after one step: {ess:.0%} with ESS, {aies:.0%} with AIES")
assert ess > 0.05 and aies == 0
