"""Judge a printed number against theory. No sampler runs here."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from samplerspec.claims import all_claims
from samplerspec.claims.catalogue import Relation, Value
from samplerspec.claims.claim import Sampled

Text = Literal["ok", "loose", "wrong"]

USUAL, POSSIBLE = 4, 5  # standard errors: an honest run strays further once in 16,000 and 2 million
ABOUT, ROUGHLY = 0.1, 0.25  # how far off a number that the text calls approximate may be
SLIP = 0.02  # a last digit that is one off is a slip of rounding only if it matters this little


@dataclass(frozen=True)
class Judgement:
    """Whether a print is right, and what it was compared with."""

    text: Text
    exact: float
    error: float  # the standard error of the text's own run, or 0
    excuse: str | None = None  # the looser sense in which a mismatched print is true


def judge(number: Decimal, exact: float, error: float = 0.0, relation: Relation = "=") -> Text:
    """Compare the interval that rounds to `number` with what a run of standard `error` can give."""
    last_place = float(Decimal(1).scaleb(int(number.as_tuple().exponent)))
    tie = 1e-12 * abs(exact)  # floating point must not decide one
    rounding, miss = last_place / 2 + tie, abs(float(number) - exact)
    if relation == "~":
        ok, loose = max(rounding, ABOUT * abs(exact)), ROUGHLY * abs(exact)
    elif relation == "=":
        ok, loose = rounding, max(rounding, min(0.99 * last_place, SLIP * abs(exact)))
    elif miss > tie and (exact > float(number)) == (relation == ">"):
        return "ok"
    else:
        ok, loose = 0.0, rounding
    if miss < ok + USUAL * error:
        return "ok"
    return "loose" if miss <= loose + POSSIBLE * error else "wrong"


def judge_value(claim_id: str, value: Value, number: Decimal | None = None) -> Judgement:
    """Judge a catalogued print, or the `number` (in the same unit) that now stands in its place."""
    known = all_claims()[claim_id].exact()
    found = known[value.key if value.key in known else value.of or value.key]
    sampled = found if isinstance(found, Sampled) else Sampled(found, 0.0)
    exact, error = float(sampled.exact), float(sampled.error)
    if number is not None and number != value.number:
        return Judgement(judge(number, exact, error, value.relation), exact, error)
    text = judge(value.number, exact, error, value.relation)
    if text != "ok" and value.excuse:
        return Judgement("loose", exact, error, value.excuse)
    return Judgement(text, exact, error)
