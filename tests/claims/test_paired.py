"""The paired-run instruments on plain functions, and the pilots on samplers."""

import numpy as np
import pytest

from claims.scattered import build
from samplerspec import sampler
from samplerspec.measure import paired, pilots
from samplerspec.measure.jacobian import jacobian

MAP = np.array([[0.9, 0.1], [-0.2, 0.7]])


def noisy_map(states, seed):
    return MAP @ states + np.random.default_rng(seed).standard_normal(states.shape)


def test_the_response_is_the_map_without_its_noise():
    response = paired.response(noisy_map, np.full((2, 3), 0.1), seed=1)
    assert response == pytest.approx(np.dstack([MAP] * 3))


def test_the_jacobian_has_a_row_for_each_output():
    assert jacobian(lambda points: points @ MAP.T, np.ones(2), 1e-4) == pytest.approx(MAP)


def test_only_noise_that_follows_the_seed_replays():
    rng = np.random.default_rng(0)
    assert paired.replays(noisy_map, np.zeros((2, 3)), seed=1)
    assert not paired.replays(lambda x, _: rng.normal(x), np.zeros((2, 3)), seed=1)


def test_numbers_move_together_only_if_a_call_shifts_them_all():
    rng = np.random.default_rng(0)
    own, shared = rng.standard_normal((16, 256)), rng.standard_normal((16, 1))
    assert not paired.move_together(own, least=0)
    assert paired.move_together(own + shared, least=0)
    assert not paired.move_together(own + shared, least=100)


@pytest.mark.parametrize("kind", ["overdamped", "underdamped"])
def test_the_gradients_variance_is_bounded_closely(kind):
    assert 9 < pilots.gradient_variance(build(kind, additive=3, gradient_noise=True)) < 11


def test_it_is_still_bounded_where_seeds_do_not_replay():
    noisy, rng = build("overdamped", additive=3), np.random.default_rng(0)

    @sampler("overdamped", gradient_noise=True)
    def unseeded(target, x, *, steps, seed, step_size):
        given = {"steps": steps, "step_size": step_size, "kT": 1.0, "friction": 1.0}
        return noisy(target, x, seed=rng.integers(2**31), **given)

    assert 9 < pilots.gradient_variance(unseeded) < 20
