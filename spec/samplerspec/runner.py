"""Which checks a sampler gets."""

from samplerspec.checks.check import Check
from samplerspec.claims import claims_of
from samplerspec.contract.sampler import Sampler
from samplerspec.laws import laws_of


def checks_of(sampler: Sampler) -> tuple[Check, ...]:
    """The laws of the sampler's kind, smoke test first, then the claims that it could run."""
    return (*laws_of(sampler.kind.name), *claims_of(sampler.kind.name))
