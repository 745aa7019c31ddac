"""The tape serves the draws that it can, changes no stream, and leaves nothing behind."""

import math
import sys
from types import ModuleType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplerspec
from samplerspec.checks.trial import Trial
from samplerspec.errors import Unreadable
from samplerspec.measure.steering.branches import outcomes
from samplerspec.measure.steering.names import rebound
from samplerspec.measure.steering.numpy_draws import stand_ins
from samplerspec.measure.steering.steered import NotSteered, Reused, Steered
from samplerspec.measure.steering.tape import Drawn


def steered(move, batched=False):
    """Of an adapter that adds `move(seed, shape)` to its chains."""

    @samplerspec.sampler("mcmc", batched=batched)
    def adapter(target, x, *, steps, seed):
        return x + move(seed, x.shape)

    trial = Trial(adapter, "test", 0, "default")
    return Steered(trial, lambda x, seed: trial.run(None, x, steps=1, seed=seed), np.zeros((6, 2)))


def seeded_globally(seed):
    np.random.seed(seed)
    return np.random


GENERATORS = {
    "default_rng": lambda seed: np.random.default_rng(seed),
    "Generator": lambda seed: np.random.Generator(np.random.Philox(seed)),
    "spawned": lambda seed: np.random.default_rng(seed).spawn(2)[1],
    "RandomState": lambda seed: np.random.RandomState(seed),
    "global": seeded_globally,
}
Z, U = 0.7, 0.4
DRAWS = {
    "standard_normal": (lambda rng: rng.standard_normal(2), Z),
    "normal": (lambda rng: rng.normal(1, [2, 2]), 1 + 2 * Z),
    "one normal": (lambda rng: rng.normal(scale=3), 3 * Z),
    "multivariate": (lambda rng: abs(rng.multivariate_normal([0, 0], 4 * np.eye(2))), 2 * Z),
    "random": (lambda rng: rng.random(2), U),
    "uniform": (lambda rng: rng.uniform(-1, 1, 2), 2 * U - 1),
    "exponential": (lambda rng: rng.exponential(2), -2 * np.log(U)),
    "choice": (lambda rng: rng.choice([10, 20, 30]), 20),
    "weighted choice": (lambda rng: rng.choice([10, 20, 30], p=[0.1, 0.2, 0.7]), 30),
}


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("draw", DRAWS)
def test_a_draw_takes_the_given_number(generator, draw):
    move, due = DRAWS[draw]
    call = steered(lambda seed, shape: move(GENERATORS[generator](seed)))
    end = call(np.zeros((1, 2)), Drawn(np.full((1, 2), Z), np.full((1, 2), U)))
    assert end == pytest.approx(due)


def test_a_name_imported_from_numpy_is_steered_and_then_put_back(monkeypatch):
    module = ModuleType("a_library")
    exec("from numpy.random import default_rng", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    before = dict(vars(np.random))
    call = steered(lambda seed, shape: module.default_rng(seed).standard_normal(shape))
    assert call.draws.normals.shape == (6, 2)
    assert module.default_rng is np.random.default_rng
    assert vars(np.random) == before


def test_an_error_under_the_tape_is_not_the_adapters_and_leaves_no_patch():
    real = np.random.Generator

    def picky(seed, shape):
        rng = np.random.default_rng(seed)
        assert type(rng) is real
        return rng.standard_normal(shape)

    with pytest.raises(Unreadable, match="raises"):
        steered(picky)
    assert np.random.Generator is real
    assert type(np.random.default_rng(0)) is real


def test_a_generator_that_outlives_its_call_draws_as_usual():
    kept = {}

    def keeping(seed, shape):
        kept[seed] = np.random.default_rng(seed)
        return kept[seed].standard_normal(shape)

    steered(keeping)
    seed, rng = kept.popitem()
    assert rng.normal() == np.random.default_rng(seed).standard_normal(3)[-1]


@pytest.mark.parametrize(
    ("move", "error"),
    [
        (lambda rng, seed: rng.standard_t(5, 2), NotSteered),
        (lambda rng, seed: rng.normal(size=2) + 1e-3 * rng.gamma(2), NotSteered),
        (lambda rng, seed: rng.normal(size=2) + np.random.default_rng(seed).random(), Reused),
        (lambda rng, seed: rng.normal(size=2) + np.random.default_rng(1).random(), Reused),
    ],
    ids=["another law", "a little outside noise", "one key twice", "a fixed seed"],
)
def test_the_handshake_refuses_what_the_tape_would_misrepresent(move, error):
    with pytest.raises(error):
        steered(lambda seed, shape: move(np.random.default_rng(seed), seed))


@pytest.mark.parametrize(
    ("move", "alone"),
    [
        (lambda rng, shape: rng.normal(size=shape), False),
        (lambda rng, shape: rng.normal(size=shape[::-1]).T, True),
        (lambda rng, shape: rng.normal(size=shape)[::-1], True),
    ],
    ids=["a row each", "transposed", "another chain's row"],
)
def test_a_batch_is_steered_whole_only_if_each_chain_has_its_row(move, alone):
    call = steered(lambda seed, shape: move(np.random.default_rng(seed), shape), batched=True)
    normals = np.arange(8.0).reshape(4, 2)
    assert call.alone == alone
    assert np.array_equal(call(np.zeros((4, 2)), Drawn(normals, np.empty((4, 0)))), normals)


COMPARISONS = [
    lambda rng, p: rng.random() < p,
    lambda rng, p: np.log(rng.uniform(size=1))[0] <= np.log(p),
    lambda rng, p: math.log(p) > math.log(rng.random()),
    lambda rng, p: rng.exponential() > -np.log(p),
    lambda rng, p: 3 * rng.random() - 1 < 3 * p - 1,
    lambda rng, p: int(rng.random() + p),
    lambda rng, p: rng.choice(2, p=[1 - p, p]),
]


@given(
    st.lists(st.tuples(st.sampled_from(COMPARISONS), st.floats(0.01, 0.99)), min_size=1, max_size=3)
)
def test_enumeration_finds_each_branch_with_its_probability(coins):
    def tosses(seed, shape):
        rng = np.random.default_rng(seed)
        return float(sum(2**i for i, (toss, p) in enumerate(coins) if toss(rng, p)))

    ends, chances = outcomes(steered(tosses), np.zeros(2), np.empty(0), most=8)
    due = [
        math.prod(p if int(end) >> i & 1 else 1 - p for i, (_, p) in enumerate(coins))
        for end in ends[:, 0]
    ]
    assert len(ends) == 2 ** len(coins)
    assert chances == pytest.approx(due, abs=1e-9)


def test_a_uniform_that_is_used_as_a_number_is_not_enumerated():
    call = steered(lambda seed, shape: np.random.default_rng(seed).random())
    with pytest.raises(Unreadable):
        outcomes(call, np.zeros(2), np.empty(0), most=8)


def test_a_module_that_is_first_imported_under_the_tape_keeps_no_stand_in(monkeypatch):
    module = ModuleType("a_lazy_library")
    with rebound(stand_ins()):
        exec("from numpy.random import default_rng", vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        assert module.default_rng is np.random.default_rng
    assert module.default_rng is np.random.default_rng
