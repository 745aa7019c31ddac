"""What any correct sampler of a kind must do. One module a kind, cheap and sharp laws first."""

from functools import cache
from importlib import import_module

from samplerspec.checks.check import Check
from samplerspec.laws import contract


@cache
def laws_of(kind: str) -> tuple[Check, ...]:
    """The kind's laws, led by the smoke test of the contract."""
    return (contract.smoke_test(kind), *import_module(f"{__name__}.{kind}").laws.checks)
