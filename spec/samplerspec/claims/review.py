"""One claim three ways: as printed, as theory has it, and as measured on the reference."""

from dataclasses import dataclass

import msgspec

from samplerspec.checks.perform import perform
from samplerspec.checks.result import Result
from samplerspec.claims import all_claims
from samplerspec.claims.catalogue import Method, Relation, Value, catalogue
from samplerspec.claims.claim import reference
from samplerspec.claims.text import Text, judge_value
from samplerspec.evidence.measurement import Verdict


@dataclass(frozen=True)
class ValueReport:
    """One number of a claim: as printed, exact and measured. `text` judges the print."""

    key: str
    printed: str
    exact: float
    measured: float | None  # None if the method is "theory", or if a failure came first
    method: Method
    text: Text
    at: tuple[str, ...]
    unit: str | None
    relation: Relation
    excuse: str | None  # the looser sense in which a mismatched print is true
    note: str | None  # for an erratum, what the text claims and why it is off
    headline: str | None  # its label in the summary of the headline claims, if it is shown there


@dataclass(frozen=True)
class ClaimReport:
    """`verdict` judges the reference against theory, and each value's `text` the print."""

    id: str
    topic: str
    statement: str
    setup: str
    assumed: bool
    headline: str | None  # the title of the headline claim that this is, or is part of
    verdict: Verdict
    message: str
    result: Result
    values: tuple[ValueReport, ...]


@dataclass(kw_only=True)
class ClaimsRun:
    """The claims that have been reviewed so far. The fields are those of the JSON of `claims`."""

    schema: int = 1
    seed: int
    profile: str
    versions: dict[str, str]
    claims: list[ClaimReport]
    interrupted: bool = False


def review(claim_id: str, seed: int = 0, profile: str = "default") -> ClaimReport:
    """Run a catalogued claim on the reference, and judge each number that the text prints."""
    entry, claim = catalogue()[claim_id], all_claims()[claim_id]
    result = perform(claim.check, reference(claim.on) if claim.on else None, seed, profile)
    measured = {seen.key: seen.measured for seen in result.measurements}
    values = [_value(claim_id, value, measured) for value in entry.values]
    outcome = {"verdict": result.verdict, "message": result.message, "result": result}
    return msgspec.convert(vars(entry) | outcome | {"values": values}, ClaimReport)


def _value(claim_id: str, value: Value, measured: dict[str, float]) -> ValueReport:
    """The catalogue's fields and the judgement's, where the report has one of that name."""
    seen = measured.get(value.key, measured.get(value.of or value.key))
    fields = vars(value) | vars(judge_value(claim_id, value))
    fields["measured"] = None if value.method == "theory" else seen
    return msgspec.convert(fields, ValueReport)
