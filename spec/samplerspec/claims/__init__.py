"""The chapters' own experiments and numbers. One module a topic."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from samplerspec.checks.check import Check
from samplerspec.claims.claim import ADAPTED, REGISTERED, Claim


@cache
def all_claims() -> dict[str, Claim]:
    """Every claim, by its catalogue id."""
    for topic in iter_modules(import_module(f"{__name__}.topics").__path__):
        import_module(f"{__name__}.topics.{topic.name}")
    return dict(sorted(REGISTERED.items()))


def claims_of(kind: str) -> tuple[Check, ...]:
    """The claims whose experiment an adapter of this kind can run."""
    checks = [claim.check for claim in all_claims().values()] + ADAPTED
    return tuple(sorted((each for each in checks if each.kind == kind), key=lambda each: each.id))
