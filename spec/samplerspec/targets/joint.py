"""Draws from a user's model, which is held to its contract at every call."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from samplerspec.arrays import Array
from samplerspec.errors import AdapterError, ModelError
from samplerspec.targets.batches import Batch, Malformed, Shapes, count, read, same, stack, take
from samplerspec.targets.bayesian import Model

# Enough rows that independent ones never all agree by chance, and a prime, so that an array whose
# leading axis is the wrong one is unlikely to have this length.
_PROBES = 67
_PROBES_OF_RARE_EVENTS = 8192
_BARE = "data"  # the name under which data that are one array are kept


class Joint:
    """A model in batches, whether or not it is batched itself. Its faults raise `ModelError`."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self.model = model
        self._shapes: dict[str, Shapes] = {}  # of one draw, as each function first returned it
        self._bare = False
        theta = self._expect_own_noise("prior", lambda own: self.prior(own, _PROBES), rng)
        alike = take(theta, np.zeros(_PROBES, int))
        self._expect_own_noise("simulator", lambda own: self.simulate(own, alike), rng)
        self.shapes = self._shapes["prior"]
        self.dtypes = {name: array.dtype for name, array in theta.items()}
        self._expect_some_noise(rng)
        self.quantities(*self.draw(rng, _PROBES), own_draws=True)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Batch, Batch]:
        """Parameters from the prior, and data from each: so each is an exact posterior draw."""
        theta = self.prior(rng, size)
        return theta, self.simulate(rng, theta)

    def prior(self, rng: np.random.Generator, size: int) -> Batch:
        with _blaming("prior"):
            if self.model.batched:
                return self._read("prior", self.model.prior(rng, size), (size,))
            return stack([self._read("prior", self.model.prior(rng), ()) for _ in range(size)])

    def simulate(self, rng: np.random.Generator, theta: Batch) -> Batch:
        def simulated(rows: Any, leading: tuple[int, ...]) -> Batch:
            data = self.model.simulate(rng, take(theta, rows))
            self._bare = not isinstance(data, Mapping)
            return self._read("simulator", {_BARE: data} if self._bare else data, leading)

        with _blaming("simulator"):
            if self.model.batched:
                return simulated(slice(None), (count(theta),))
            return stack([simulated(row, ()) for row in range(count(theta))])

    def as_simulated(self, data: Batch, rows: Any) -> Any:
        """A copy of those rows of the data, as an array or a dict like the simulator's."""
        return take(data, rows)[_BARE] if self._bare else take(data, rows)

    def quantities(self, theta: Batch, data: Batch, own_draws: bool = False) -> Array:
        """A column for each given quantity. Only on the model's own draws is NaN its fault."""
        functions = self.model.quantities or {}
        columns = np.empty((count(theta), len(functions)))
        for column, (name, function) in zip(columns.T, functions.items(), strict=True):
            with _blaming(f"quantity {name}", own_draws):
                for rows in [slice(None)] if self.model.batched else range(count(theta)):
                    value = function(take(theta, rows), self.as_simulated(data, rows))
                    column[rows] = read({name: value}, column[rows].shape, {name: ()})[name]
                if own_draws and np.isnan(column).any():
                    raise Malformed("returned NaN")
        return columns

    def _read(self, role: str, returned: Any, leading: tuple[int, ...]) -> Batch:
        batch = read(returned, leading, self._shapes.get(role))
        self._shapes[role] = {name: array.shape[len(leading) :] for name, array in batch.items()}
        for name, array in batch.items():
            if not np.isfinite(array).all():
                raise Malformed(f"returned NaN or infinity in {name}")
        return batch

    def _expect_own_noise(
        self, role: str, draw: Callable[[np.random.Generator], Batch], rng: np.random.Generator
    ) -> Batch:
        """Rows that should be independent and alike in law depend on the generator alone."""
        seed = rng.integers(2**63)
        first, again = (draw(np.random.default_rng(seed)) for _ in range(2))
        ignores = f"its {role} ignores its generator"
        if not same(first, again):
            raise ModelError(f"{ignores}: one seed gave two results; draw everything from rng")
        other = draw(rng)
        for name, array in first.items():
            repeated = array == other[name]
            varies = (array != array[0]).any(axis=0) | (other[name] != other[name][0]).any(axis=0)
            if repeated.all() and _is_mixed(array):
                raise ModelError(f"{ignores}: two seeds gave the same {name}; draw it from rng")
            if np.any(~repeated & ~varies):
                raise ModelError(f"its {role} shares one draw of {name} among a whole batch")
        return first

    def _expect_some_noise(self, rng: np.random.Generator) -> None:
        """A fixed seed inside a function of one draw looks like no randomness at all."""
        sizes = (_PROBES, _PROBES_OF_RARE_EVENTS)
        if all(same(self.prior(rng, size), self.prior(rng, size)) for size in sizes):
            raise ModelError("its prior ignores its generator: every draw is the same")
        thetas = (self.prior(rng, size) for size in sizes)
        if all(same(self.simulate(rng, theta), self.simulate(rng, theta)) for theta in thetas):
            raise ModelError("its simulator ignores its generator: two seeds gave the same data")


def _is_mixed(array: Array) -> bool:
    """Whether the rows differ so much that two independent batches could not agree by chance."""
    _, counts = np.unique(array.reshape(len(array), -1), axis=0, return_counts=True)
    return bool(counts.max() < 3 * len(array) / 4)


@contextmanager
def _blaming(role: str, own_draws: bool = True) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        event = str(error) if isinstance(error, Malformed) else _raised(error)
        if own_draws:
            raise ModelError(f"its {role} {event}") from error
        raise AdapterError(f"on the sampler's draws, the model's {role} {event}") from error


def _raised(error: BaseException) -> str:
    """The exception, and the line of the model's function that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename != __file__]
    where = "".join(f" at {Path(frame.filename).name}:{frame.lineno}" for frame in theirs[:1])
    return f"raised {type(error).__name__}{where}: {error}"
