"""BlackJAX's sghmc samples at 1.11, whatever its temperature and however small its step.

It redraws the momenta at temperature 1, and ten explicit Euler steps heat them by 10/9.
"""

import blackjax
import jax

sghmc = blackjax.sghmc(lambda x, _: -x)


@jax.jit
def variance(temperature):
    def step(x, key):
        return sghmc.step(key, x, None, 0.01, temperature), None

    keys = jax.random.split(jax.random.key(0), 1000)
    return jax.lax.scan(step, jax.numpy.zeros(10_000), keys)[0].var()


for temperature in (0.25, 1.0, 4.0):
    print(f"asked for {temperature}, a unit Gaussian has variance {variance(temperature):.2f}")
    assert abs(variance(temperature) - 10 / 9) < 0.07
