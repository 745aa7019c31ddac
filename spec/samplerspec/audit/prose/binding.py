"""A visible number, bound by an annotation to a formula or to one of the suite's exact laws."""

import re
from collections.abc import Callable

from samplerspec.audit.document import Document, Finding, Passage, Place
from samplerspec.audit.prose.expression import Reading, evaluate, tokens_in
from samplerspec.audit.prose.notation import plain
from samplerspec.audit.prose.numbers import Number, numbers_in, shown
from samplerspec.errors import UsageError
from samplerspec.theory import linear


def _overdamped_variance(step: float, kT: float = 1.0, stiffness: float = 1.0) -> float:
    return float(linear.overdamped("euler", stiffness, step, kT).stationary()[0, 0])


def _underdamped_variance(axis: int) -> Callable[..., float]:
    def variance(step: float, friction: float, kT: float = 1.0) -> float:
        transition = linear.underdamped("symplectic-euler", 1.0, step, kT, friction)
        return float(transition.stationary()[axis, axis])

    return variance


_HALF = 0.5000001  # of the last digit, so that a tie may be rounded either way

LAWS: dict[str, Callable[..., float]] = {
    "temperature": lambda step, noise: noise**2 / (2 * step),
    "overdamped_variance": _overdamped_variance,
    "position_variance": _underdamped_variance(0),
    "momentum_variance": _underdamped_variance(1),
}


def check_binding(document: Document, place: Place | None, directive: str) -> list[Finding]:
    """Judge `NUMBER = FORMULA [± MARGIN]`. Raises UsageError if it cannot be used."""
    left, _, right = directive.partition("=")
    formula, *margin = re.split(r"±|\+-", right, maxsplit=1)
    numbers = list(numbers_in(left.strip()))
    if len(numbers) != 1:
        raise UsageError("its left side should be one number, as the text prints it")
    number, exact = numbers[0], _value(formula)
    found = _find(document, place, number)
    if found is None:
        raise UsageError(
            f"{number.text} is no longer there; the formula gives {shown(exact, number)}"
        )
    if abs(number.value - exact) <= number.unit * _HALF + sum(map(_value, margin)):
        return []
    message = f"{number.text} should be {shown(exact, number)}, by {formula.strip()}"
    return [Finding(found, "error", "annotation.value", message)]


def _value(formula: str) -> float:
    if claimed := re.fullmatch(r"\s*claim\s+(\S+)\s+(\S+)\s*", formula):
        from samplerspec.audit.prose.catalogued import exact_value

        return exact_value(claimed[1], claimed[2])
    # A comma parts arguments here, and is never a decimal mark.
    value = evaluate(tokens_in(formula.replace(",", " , ")), Reading(laws=LAWS))
    if value is None:
        raise UsageError(
            f"its formula has no value; use arithmetic, claim ID KEY, or {', '.join(LAWS)}"
        )
    return value


def _find(document: Document, place: Place | None, number: Number) -> Place | None:
    """The nearest line that shows the number: in the passages beside the annotation, or in any."""
    passages = sorted(
        [*document.prose, *(line for each in document.listings for line in each.output)],
        key=lambda p: p.place,
    )
    passages = [passage for passage in passages if passage.text.strip()]
    if place:
        before = sum(passage.place <= place for passage in passages)
        passages = passages[max(before - 1, 0) : before + 1]
    for passage in passages:
        written = Passage(passage.place, plain(passage.text))
        for seen in numbers_in(written.text):
            if (seen.value, seen.unit) == (number.value, number.unit):
                return written.at(seen.start)
    return None
