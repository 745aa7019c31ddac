"""Judging the numbers that now stand where a chapter printed the catalogue's values."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from math import isclose, log10

from samplerspec.audit.document import START, Document, Finding, Place
from samplerspec.audit.prose.anchors import Anchor, Text, anchors_of
from samplerspec.audit.prose.expression import Reading, evaluate, tokens_in
from samplerspec.audit.prose.numbers import Number, numbers_in
from samplerspec.claims.catalogue import Value, catalogue
from samplerspec.claims.text import judge_value
from samplerspec.errors import UsageError

_LEAST_FOUND = 0.05  # of a chapter's anchors. Another text matches a few by chance


def _value(claim: str, key: str) -> Value:
    entry = catalogue().get(claim)
    values = {value.key: value for value in entry.values} if entry else {}
    if key not in values:
        raise UsageError(f"no claim {claim} has a value {key}; `samplerspec claims` lists them")
    return values[key]


def exact_value(claim: str, key: str) -> float:
    """What theory gives for a claim's value. Raises UsageError if there is no such value."""
    return judge_value(claim, _value(claim, key)).exact


def check_claims(document: Document, chapter: str) -> Iterator[Finding]:
    """Findings on a chapter's values that are off or gone, and on numbers that no claim covers."""
    text, anchors = Text(document), anchors_of(chapter)
    places = {anchor: text.find(anchor) for anchor in anchors}
    found = {anchor: at for anchor, at in places.items() if at is not None}
    if len(found) < _LEAST_FOUND * len(anchors):
        raise UsageError(f"it does not look like {chapter}; check the chapter given to --claims")
    for anchor, at in found.items():
        now = text.printed(at, anchor.length) if anchor.printed else ""
        yield from _judge(anchor, now, text.pieces[at][0])
    for claim, key, line in dict.fromkeys(
        (a.claim, a.key, a.line) for a in anchors if a not in found
    ):
        message = f"{key} of {claim}, once on line {line}, was not found and so was not checked"
        yield Finding(START, "warning", "claim.missing", message)
    covered = {
        at + n for anchor, at in found.items() if anchor.printed for n in range(anchor.length)
    }
    yield from _uncovered(text, covered)


def _judge(anchor: Anchor, now: str, place: Place) -> Iterator[Finding]:
    value = _value(anchor.claim, anchor.key)
    try:
        judgement = judge_value(anchor.claim, value, _converted(anchor.printed, now, value.number))
    except KeyError:
        yield Finding(
            place, "warning", "claim.missing", f"{anchor.claim} has no exact {anchor.key}"
        )
        return
    if judgement.text == "ok":
        return
    said = now or f"the wording, read as {value.number},"
    exact = f"{judgement.exact:.5g}"
    if judgement.error:
        exact += f" ± {judgement.error:.2g}"
    unit = f" {value.unit}" if value.unit else ""
    message = f"{said} stands for {anchor.key} of {anchor.claim}, which is {exact}{unit}"
    if judgement.text == "wrong":
        yield Finding(place, "error", "claim.wrong", message)
    else:
        excuse = f" ({judgement.excuse})" if judgement.excuse else ""
        yield Finding(place, "warning", "claim.loose", message + excuse)


def _converted(was: str, now: str, catalogued: Decimal) -> Decimal | None:
    """The new print in the catalogue's unit, by the rule that took the old print there."""
    if now == was:
        return None
    old, new = (evaluate(tokens_in(printed), Reading()) or 0.0 for printed in (was, now))
    numbers = list(numbers_in(now))
    power = log10(abs(float(catalogued) / old)) if old and catalogued else 0.0
    if [number.text for number in numbers] == [now] and isclose(power, round(power), abs_tol=1e-9):
        digits = Decimal(round(new / numbers[0].unit)).scaleb(round(log10(numbers[0].unit) + power))
        return -digits if old * float(catalogued) < 0 else digits
    if new and isclose(old * float(catalogued), 1, rel_tol=0.01):  # printed as "1 in N"
        number = 1 / new
    else:
        number = new * float(catalogued) / old if old else new
    return Decimal(f"{number:.{max(len(catalogued.as_tuple().digits), 2) - 1}e}")


def _uncovered(text: Text, covered: set[int]) -> Iterator[Finding]:
    by_line = defaultdict(list)
    for at, (place, piece) in enumerate(text.pieces):
        if isinstance(piece, Number) and at not in covered:
            by_line[place].append(piece.text)
    for place, numbers in by_line.items():
        yield Finding(
            place, "note", "claim.uncovered", f"no claim covers {', '.join(dict.fromkeys(numbers))}"
        )
