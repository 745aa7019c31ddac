"""Samplers × checks → results."""

from collections.abc import Iterable, Iterator

from samplerspec.checks.check import Check
from samplerspec.checks.perform import perform
from samplerspec.checks.result import Result
from samplerspec.claims import claims_of
from samplerspec.contract.sampler import Sampler
from samplerspec.laws import laws_of


def checks_of(sampler: Sampler) -> tuple[Check, ...]:
    """The laws of the sampler's kind, smoke test first, then the claims that it could run."""
    return (*laws_of(sampler.kind.name), *claims_of(sampler.kind.name))


def run(
    sampler: Sampler, checks: Iterable[Check], seed: int = 0, profile: str = "default"
) -> Iterator[Result]:
    """Results in order. A broken contract is said once, and the remaining checks are skipped."""
    broken = None
    for check in checks:
        if broken:
            yield Result(sampler.name, check.id, "skip", message=f"{broken} ended in an error")
            continue
        result = perform(check, sampler, seed, profile)
        broken = check.id if result.verdict == "error" else None
        yield result
