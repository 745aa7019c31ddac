"""emcee's DESnookerMove does not keep a Gaussian."""

import emcee
import numpy as np


def relative_variance(move):
    """Ten exact ensembles of 16 walkers in 5 dimensions, over 300 steps each."""
    random = np.random.RandomState(0)
    squares = []
    for seed in range(10):
        sampler = emcee.EnsembleSampler(
            16, 5, lambda x: -np.sum(x**2, axis=1) / 2, moves=move, vectorize=True
        )
        state = np.random.RandomState(seed + 1).get_state()
        sampler.run_mcmc(emcee.State(random.randn(16, 5), random_state=state), 300)
        squares.append(np.mean(sampler.get_chain(discard=100) ** 2))
    return np.mean(squares)


stretch = relative_variance(emcee.moves.StretchMove())
snooker = relative_variance(emcee.moves.DESnookerMove())
print(f"variance over the true one: stretch {stretch:.2f}, snooker {snooker:.2f}")
assert abs(stretch - 1) < 0.1 and snooker < 0.85
