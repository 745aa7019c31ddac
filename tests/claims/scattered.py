"""Langevin samplers with more randomness than their thermal noise, right and wrong."""

import numpy as np

from samplerspec import sampler


def build(
    kind,
    *,
    relative=0.0,
    additive=0.0,
    jitter=0.0,
    shared=False,
    memory=0.0,
    heat=1.0,
    pull=1.0,
    late_heat=1.0,
    **traits,
):
    """Euler steps, with the momentum first if there is one.

    The gradient is `pull` times the true one, with `relative` and `additive` noise, and the step
    is off by up to `jitter`; all three are `shared` by the chains of a call, or not. The thermal
    noise is AR(1) with the coefficient `memory`. It is `heat` times as hot as was asked, and
    `late_heat` times that from step 1,500.
    """

    def kicks(target, shape, steps, seed, step_size):
        """For each step: its length, its gradient as a function, and its unit noise."""
        rng = np.random.default_rng(seed)
        each = () if shared else shape
        chain = () if shared else (*shape[:-1], 1)
        z = rng.standard_normal(shape) * np.sqrt((1 - memory) / (1 + memory))

        def gradient(x):
            slope = pull * target.grad(x)
            if relative:
                slope = slope * (1 + relative * rng.standard_normal(each))
            return slope + additive * rng.standard_normal(each) if additive else slope

        for step in range(steps):
            h = step_size * (1 + jitter * rng.uniform(-1, 1, chain)) if jitter else step_size
            z = memory * z + (1 - memory) * rng.standard_normal(shape)
            yield h, gradient, z * (heat if step < 1500 else heat * late_heat) ** 0.5

    def overdamped(target, x, *, steps, seed, step_size, kT, friction):
        for h, gradient, z in kicks(target, x.shape, steps, seed, step_size / friction):
            x = x - h * gradient(x) + np.sqrt(2 * kT * h) * z
        return x

    def underdamped(target, q, p, *, steps, seed, step_size, kT, friction, mass):
        for h, gradient, z in kicks(target, q.shape, steps, seed, step_size):
            p = p - h * (gradient(q) + friction / mass * p) + np.sqrt(2 * friction * kT * h) * z
            q = q + h / mass * p
        return q, p

    return sampler(kind, **traits)(overdamped if kind == "overdamped" else underdamped)
