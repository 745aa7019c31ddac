"""What any correct sampler of a kind must do. One module a kind, cheap and sharp laws first."""

from functools import cache
from importlib import import_module

from samplerspec.checks.check import Check
from samplerspec.laws.shared.calls import contract


@cache
def laws_of(kind: str) -> tuple[Check, ...]:
    """The kind's laws, led by the smoke test of the contract."""
    smoke_test = Check(f"{kind}.contract", kind, contract)
    return (smoke_test, *import_module(f"{__name__}.{kind}").laws.checks)
