"""Optax: momentum, and noisy gradient descent held at one temperature."""

from typing import Any

import optax

from samplerspec import sampler
from samplerspec.adapters.jax_glue import iterate, vectorized


def _descend(optimizer: Any, target: Any, x: Any, steps: int) -> Any:
    def step(carried: Any) -> Any:
        x, state = carried
        updates, state = optimizer.update(target.grad(x), state)
        return optax.apply_updates(x, updates), state

    return iterate(step, (x, optimizer.init(x)), steps)[0]


@sampler("momentum")
@vectorized
def optax_sgd(target: Any, x: Any, *, steps: int, step_size: float, momentum: float) -> Any:
    return _descend(optax.sgd(step_size, momentum), target, x, steps)


@sampler("overdamped", scheme="euler-maruyama", order=1)
@vectorized
def optax_noisy_sgd(
    target: Any, x: Any, *, steps: int, seed: Any, step_size: float, kT: float, friction: float
) -> Any:
    """`eta` is the variance of the noise on the gradient, and `gamma=0` stops it from decaying."""
    rate = step_size / friction
    return _descend(optax.noisy_sgd(rate, eta=2 * kT / rate, gamma=0, key=seed), target, x, steps)
