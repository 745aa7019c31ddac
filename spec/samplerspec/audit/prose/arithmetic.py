"""Recomputing written arithmetic, with each printed number standing for an interval."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from samplerspec.audit import intent
from samplerspec.audit.document import Finding, Passage, Severity
from samplerspec.audit.prose.equations import Equation, equations_in
from samplerspec.audit.prose.expression import Reading, Token, evaluate
from samplerspec.audit.prose.notation import plain
from samplerspec.audit.prose.numbers import Number, shown

_READINGS = [
    Reading(*choices)
    for choices in product([False, True], [math.e, 10, 2], [False, True], [False, True])
]
_CONVERSIONS = [10.0**n for n in (2, 3, 6, 9, 12)] + [60, 3600, 2**10, 2**20, 2**30, 180 / math.pi]
_ORDER: list[Severity | None] = [None, "warning", "error"]
_SENTENCE = 120  # characters on each side, in which the text may call an equation wrong
_PRECISE = 3  # figures. A number with fewer may be meant only roughly
_ROUGH = {1: 0.25, 2: 0.05, _PRECISE: 0.01}  # by its figures, how far a number after ≈ may be off
_OVERCLAIMED = 0.15  # a relative error that rounded operands do not excuse in a finer result
_CONVERTED = 0.01  # the relative error of a rounded factor between units, as 57.3 for a radian
_UNDER_ONE = 0.999  # of the last digit: cutting a number short loses less than a whole one


def check_arithmetic(passage: Passage) -> Iterator[Finding]:
    """A finding for each equation of numbers that is wrong under every reading."""
    if not any(sign in passage.text for sign in ("=", "≈", "≃", "≅", "≒", "＝", "approx", "simeq")):
        return
    written = Passage(passage.place, plain(passage.text))
    text = written.text
    for equation in equations_in(text):
        if _printed(equation.left) and not _is_conversion(equation):
            # "x = 2 = 1 + 1" works its sum on the right; "1 = 2" names or converts something.
            equation = replace(equation, left=equation.right, right=equation.left)
            if _printed(equation.left) or equation.approximate or equation.unit_follows:
                continue
        if not (severity := _mildest(equation)) or _is_range(equation):
            continue
        first, last = sorted([equation.left[0].start, equation.right[0].start])
        sentence = text[max(first - _SENTENCE, 0) : last + _SENTENCE]
        meant = intent.mentions_mistake(sentence) or (
            intent.counts_otherwise(sentence) and not _decimals(equation.left, Reading())
        )
        left, right = (
            " ".join(text[s[0].start : s[-1].end].split()) for s in (equation.left, equation.right)
        )
        value = evaluate(equation.left, Reading()) or 0.0
        yield Finding(
            written.at(equation.right[0].start),
            "note" if meant else severity,
            "arithmetic",
            f"{left} is {_like(value, _printed(equation.right))}, not {right}",
        )


def _is_conversion(equation: Equation) -> bool:
    """A decimal set equal to a percentage."""
    left, right = _printed(equation.left), _printed(equation.right)
    return bool(left and right and not left.whole and "%" in right.text and "%" not in left.text)


def _is_range(equation: Equation) -> bool:
    """As in "pages 10-12 = 3 pages", which as a difference would be negative."""
    left = equation.left
    dashed = [t.text for t in left[1:-1]] == ["-"] and left[0].end + 1 == left[-1].start
    values = [evaluate(side, Reading()) or 0.0 for side in (left, equation.right)]
    return dashed and equation.unit_follows and values[0] < 0 < values[1]


def _like(value: float, printed: Number | None) -> str:
    percent = printed and "%" in printed.text
    return f"{shown(100 * value, printed)}%" if percent else shown(value, printed)


def _printed(side: list[Token], decimal_comma: bool = False) -> Number | None:
    """The side's one number, if it has no operation but a sign."""
    bare = side[1:] if side[0].text in ("+", "-") else side
    return bare[0].number(decimal_comma) if [t.kind for t in bare] == ["number"] else None


def _mildest(equation: Equation) -> Severity | None:
    verdicts: list[Severity | None] = []
    for reading in _READINGS:
        left, right = evaluate(equation.left, reading), evaluate(equation.right, reading)
        if left is None or right is None:
            if not verdicts:
                return None
            continue
        verdicts.append(_judge(equation, reading, left, right))
        if verdicts[-1] is None:
            return None
    return min(verdicts, key=_ORDER.index)


def _judge(equation: Equation, reading: Reading, left: float, right: float) -> Severity | None:
    result = _printed(equation.right, reading.decimal_comma)
    if result and not 1e-300 < result.unit < 1e300:
        return None
    gap, size = abs(left - right), max(abs(left), abs(right))
    slack = 1e-12 * size + _slack(equation, reading, result, left)
    if gap <= slack or (equation.unit_follows and _converted(left, right, slack)):
        return None
    added = any(token.text in ("+", "-") for token in equation.left[-2:-1])
    if added and "%" in equation.left[-1].text:
        return None  # as in 50 + 10% = 55
    if result and "%" in result.text and abs(left - 100 * right) <= 100 * slack:
        return None  # as in 3/4 × 100 = 75%
    if gap <= slack + _spread(equation.left, reading, left):
        # Rounded operands explain it, unless the result claims more figures than they have.
        coarsest = min(n.figures for n in _decimals(equation.left, reading).values())
        overclaims = result is not None and coarsest < min(result.figures, _PRECISE)
        return "error" if overclaims and gap > _OVERCLAIMED * size else None
    if not equation.approximate:
        return "error"
    if result is None or result.value == 0:
        return "warning" if gap > _ROUGH[1] * size and result is None else None
    if gap > _ROUGH.get(result.figures, _ROUGH[_PRECISE]) * size:
        return "error"
    return "warning" if result.figures >= _PRECISE else None


def _slack(equation: Equation, reading: Reading, result: Number | None, left: float) -> float:
    """A result may be rounded or cut short, and a round integer may be rounder than it shows."""
    if result is None:
        return _spread(equation.right, reading, evaluate(equation.right, reading) or 0.0)
    if not result.whole:
        if result.figures >= _PRECISE:
            return result.unit
        cut_short = abs(left) > abs(result.value)
        return result.unit * (_UNDER_ONE if cut_short else 0.5)
    exact = (left / result.unit) % 1 == 0 and not _decimals(equation.left, reading)
    if exact and not equation.approximate:
        return 0.0
    zeros = len(f"{result.value / result.unit:.0f}") - max(result.figures, 1)
    return float(max(result.unit * _UNDER_ONE, result.unit * 10.0**zeros / 2))


def _converted(left: float, right: float, slack: float) -> bool:
    factors = [factor**way for factor in _CONVERSIONS for way in (1, -1)]
    return any(abs(left * factor - right) <= slack + _CONVERTED * abs(right) for factor in factors)


def _decimals(side: list[Token], reading: Reading) -> dict[int, Number]:
    numbers = {t.start: t.number(reading.decimal_comma) for t in side if t.kind == "number"}
    return {start: n for start, n in numbers.items() if not n.whole or "%" in n.text}


def _spread(side: list[Token], reading: Reading, value: float) -> float:
    """How far the rounding of its decimals can move a side."""
    total = 0.0
    for start in _decimals(side, reading):
        moved = [evaluate(side, replace(reading, nudges={start: way})) for way in (-0.5, 0.5)]
        total += max(math.inf if other is None else abs(other - value) for other in moved)
    return total
