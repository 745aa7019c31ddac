"""One check of one sampler, run the same way by every front."""

import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from samplerspec.checks.check import Check
from samplerspec.checks.perform import perform
from samplerspec.checks.result import Result
from samplerspec.contract.sampler import Sampler
from samplerspec.contract.sources import installed, libraries_of, split
from samplerspec.contract.traits import Traits
from samplerspec.evidence import seeds
from samplerspec.laws.causes import CAUSES
from samplerspec.report.files import plain
from samplerspec.report.run import SUITE_BUG, Record
from samplerspec.runner import checks_of

_PACKAGE = Path(__file__).parents[1]

# Once glibc has freed one large block it keeps smaller ones for reuse. Without this it hands every
# batch back to the kernel, and page faults take a quarter of a run.
np.empty(2**21)


def run_check(sampler: Sampler, check: Check, seed: int, profile: str) -> Result:
    with _own_global_randomness(seed, sampler.name, check.id):
        try:
            return perform(check, sampler, seed, profile)
        except Exception as error:  # `perform` has made a result of any that an adapter raised
            message = describe_bug(error)
            return Result(sampler.name, check.id, "error", message=message, cause=SUITE_BUG)


def describe_bug(error: Exception) -> str:
    """An exception of the suite's own, with the last of its lines that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)][-1]
    where = f"{Path(last.filename).relative_to(_PACKAGE.parent).as_posix()}:{last.lineno}"
    return (
        "a bug in the suite, which says nothing of the sampler; please report it: "
        f"{type(error).__name__} at {where}: {error}"
    )


def record_of(result: Result) -> Record:
    record: Record = plain(asdict(result))
    return record | {"explanation": CAUSES.get(result.cause or "")}


def describe(sampler: Sampler, address: str | None) -> Record:
    """What a report says of a sampler, with its checks and why any of them will be skipped."""
    place = address and split(address)[0]
    traits = asdict(sampler.traits)
    return {
        "name": sampler.name,
        "kind": sampler.kind.name,
        "source": place,
        "address": address,
        "libraries": _libraries(place) if place else {},
        "traits": plain(
            {k: v for k, v in traits.items() if k != "name" and v != getattr(Traits, k)}
        ),
        "untested": list(sampler.untested),
        "checks": {check.id: check.obstacle(sampler) for check in checks_of(sampler)},
    }


@cache
def versions() -> dict[str, str]:
    return {"python": sys.version.split()[0]} | installed(["samplerspec", "numpy", "scipy"])


@cache
def _libraries(place: str) -> dict[str, str]:
    return installed(libraries_of(place))


@contextmanager
def _own_global_randomness(*names: object) -> Iterator[None]:
    """Seed the global generators, and put them back, so that no adapter can disturb another."""
    saved = random.getstate(), np.random.get_state()
    seed = int(seeds.generator("global", *names).integers(2**32))
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
