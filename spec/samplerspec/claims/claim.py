"""How a claim is declared: an experiment, and the exact values of what the chapter printed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial
from samplerspec.claims.fairness import run_fairly
from samplerspec.evidence.observations import Observation


@dataclass(frozen=True)
class Sampled:
    """The exact value of a number that the text sampled, and its own run's standard error."""

    exact: float
    error: float


Exact = Callable[[], Mapping[str, float | Sampled]]
Experiment = Callable[[Trial], None]
Seen = Iterator[Observation]

EULER = "langevin.euler_maruyama"
UNDERDAMPED_EULER = "langevin.underdamped_euler"


@dataclass(frozen=True)
class Claim:
    """The experiment and the theory that belong to one entry of the catalogue."""

    id: str
    check: Check
    exact: Exact  # by the catalogue's keys; one that rounds another key may be left out
    on: str | None  # the reference sampler that is the chapter's own


REGISTERED: dict[str, Claim] = {}
ADAPTED: list[Check] = []


def claim(
    id: str,
    exact: Exact = dict,
    *,
    kind: str | None = None,
    on: str | None = None,
    needs: tuple[str, ...] = (),
    refusable: str | None = None,
) -> Callable[[Experiment], Experiment]:
    """Register an experiment under a catalogue id.

    With a `kind`, every sampler of that kind runs it, and `on` names the one that
    `samplerspec claims` uses. An observation under a catalogue key is that value's `measured`.
    `needs` are parameters or traits of the adapter, and `refusable` names a set-up so hostile
    that a library may raise on it.
    """

    def register(experiment: Experiment) -> Experiment:
        run = partial(run_fairly, experiment, needs, refusable) if kind else experiment
        REGISTERED[id] = Claim(id, Check(f"claim.{id}", kind, run, needs), cache(exact), on)
        return experiment

    return register


overdamped = partial(claim, kind="overdamped", on=EULER)
"""`claim`, for the chapter's Langevin rule and every overdamped adapter."""

integrator = partial(claim, kind="integrator", on="integrators.runge_kutta")
"""`claim`, for the exact flow unless `on` names a scheme, and every integrator."""


def for_adapters(
    id: str, kind: str, needs: tuple[str, ...] = ()
) -> Callable[[Experiment], Experiment]:
    """Register what an adapter can run of a claim whose own experiment needs a routine."""

    def register(experiment: Experiment) -> Experiment:
        run = partial(run_fairly, experiment, needs, None)
        ADAPTED.append(Check(f"claim.{id}", kind, run, needs))
        return experiment

    return register


@cache
def _reference() -> Any:
    return entry_points(group="samplerspec.samplers")["reference"].load()


def reference(path: str) -> Any:
    """A sampler or routine of the reference, such as "walks.lattice_walk".

    It is found through the entry point, as any library is, because the suite never imports it.
    Write the path out in full, so that tests/claims/test_catalogue.py can resolve it.
    """
    module, name = path.rsplit(".", 1)
    return getattr(import_module(f"{_reference().__name__}.{module}"), name)
