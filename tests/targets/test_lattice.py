"""A lattice's energy, list of states and draws agree, in every array library."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplerspec.errors import NotApplicable
from samplerspec.targets.lattice import Lattice, ising, potts

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
lattices = st.builds(
    Lattice,
    st.just("any"),
    dim=st.integers(1, 4),
    levels=st.integers(2, 5),
    coupling=st.floats(-1, 1),
    field=st.floats(0, 1),
    floor=st.floats(-1000, 1000),
)


@quick
@given(lattices, st.sampled_from([int, np.int8, np.uint8, float, np.float32]))
def test_the_law_is_that_of_the_energy_in_any_type_and_batch(target, dtype):
    states = target.states.astype(dtype)
    energies = target.energy(states[None])[0]
    assert len(np.unique(states, axis=0)) == target.size
    assert np.ptp(np.log(target.law) + energies) < 1e-9
    assert target.energy(states[-1]) == energies[-1]


@quick
@given(lattices, st.sampled_from([-1, 5, 0.5, 2**32]))
def test_what_is_no_state_has_infinite_energy(target, stray):
    x = target.states[:2].astype(type(stray))
    x[0, -1] = stray
    with np.errstate(invalid="ignore"):
        assert target.energy(x).tolist() == [np.inf, target.energies[1]]


def test_draws_follow_the_law():
    target, count = potts(3), 100_000
    shares = np.bincount(target.index(target.draw(np.random.default_rng(0), count))) / count
    assert np.all(abs(shares - target.law) < 5 * np.sqrt(target.law / count))


def test_too_many_states_are_not_listed():
    with pytest.raises(NotApplicable):
        ising(64).draw(np.random.default_rng(0), 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [np.int32, np.float32])
@pytest.mark.parametrize("library", ["jax", "torch"])
def test_the_energy_serves_other_array_libraries(library, dtype):
    module, target = pytest.importorskip(library), potts(3)
    x = np.vstack([target.states, [0, 3, 0]]).astype(dtype)
    batch = module.numpy.asarray(x) if library == "jax" else module.asarray(x)
    mapped = module.vmap(target.energy)
    for energy in target.energy, module.jit(mapped) if library == "jax" else mapped:
        assert np.allclose(energy(batch), [*target.energies, np.inf], atol=1e-5)
