"""One claim three ways: as printed, as theory has it, and as measured on the reference."""

from dataclasses import dataclass

from samplerspec.checks.perform import perform
from samplerspec.checks.result import Result
from samplerspec.claims import all_claims
from samplerspec.claims.catalogue import Relation, Value, catalogue
from samplerspec.claims.claim import reference
from samplerspec.claims.text import Text, judge_value
from samplerspec.evidence.tally import Verdict


@dataclass(frozen=True)
class ValueReport:
    key: str
    printed: str
    exact: float
    measured: float | None  # None where there is nothing to run
    text: Text
    at: tuple[str, ...]
    unit: str | None
    relation: Relation
    excuse: str | None  # the looser sense in which a mismatched print is true


@dataclass(frozen=True)
class ClaimReport:
    """`verdict` judges the reference against theory, and each value's `text` the print."""

    id: str
    topic: str
    statement: str
    setup: str
    assumed: bool
    verdict: Verdict
    message: str
    result: Result
    values: tuple[ValueReport, ...]


def review(claim_id: str, seed: int = 0, profile: str = "default") -> ClaimReport:
    entry, claim = catalogue()[claim_id], all_claims()[claim_id]
    result = perform(claim.check, reference(claim.on) if claim.on else None, seed, profile)
    measured = {seen.key: seen.measured for seen in result.measurements}
    return ClaimReport(
        entry.id,
        entry.topic,
        entry.statement,
        entry.setup,
        entry.assumed,
        result.verdict,
        result.message,
        result,
        tuple(_value(claim_id, value, measured) for value in entry.values),
    )


def _value(claim_id: str, value: Value, measured: dict[str, float]) -> ValueReport:
    judged = judge_value(claim_id, value)
    return ValueReport(
        value.key,
        value.printed,
        judged.exact,
        measured.get(value.key, measured.get(value.of or value.key)),
        judged.text,
        value.at,
        value.unit,
        value.relation,
        judged.excuse,
    )
