"""Printed numbers, each with the precision that its digits show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
_MYRIADS = {"천": 3, "千": 3, "만": 4, "万": 4, "萬": 4, "억": 8, "亿": 8, "億": 8}
_GAP = "[ \u00a0\u2009\u202f]"
_POWER = r"[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}|\^[({][-−+]?[0-9]{1,3}[)}]|\^[-−+]?[0-9]{1,3}(?![0-9]|\.[0-9])"
NUMBER = re.compile(
    rf"""(?<![0-9])
    (?P<digits>
        [1-9][0-9]{{0,2}}(?:(?:,|{_GAP})[0-9]{{3}}(?![0-9]))+(?:[.,][0-9]+)?
      | [0-9]+(?:[.,][0-9]+)?
      | (?<![\w.)])\.[0-9]+ )
    (?: [eE](?P<e>[-−+]?[0-9]{{1,3}})(?![0-9]) | {_GAP}?[×·⋅x*]{_GAP}?10(?P<power>{_POWER}) )?
    (?P<myriad>[천千]?[만万萬억亿億](?![큼에의]) | [천千])?
    (?P<percent>{_GAP}?[%％])?""",
    re.X,
)
_SIGN = re.compile(r"(?<![0-9A-Za-z)\]Α-ω²³])[-−]\Z")


@dataclass(frozen=True)
class Number:
    """A number as printed, from the offset `start` of its text."""

    text: str
    start: int
    value: float
    unit: float  # of the last printed digit
    figures: int  # significant ones, without an integer's trailing zeros
    whole: bool  # printed without decimals

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def number_from(match: re.Match[str], decimal_comma: bool = False) -> Number:
    """`decimal_comma` settles the one case that reads both ways, as 1,000 does."""
    digits = re.sub(_GAP, "", match["digits"])
    groups = re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", digits)
    if groups and not (decimal_comma and digits.count(",") == 1 and "." not in digits):
        digits = digits.replace(",", "")
    head, mark, decimals = digits.replace(",", ".").rpartition(".")
    head, decimals = (head.replace(".", ""), decimals) if mark else (digits, "")
    power = int((match["e"] or match["power"] or "0").translate(SUPERSCRIPTS).strip("^(){}"))
    power += sum(_MYRIADS[sign] for sign in match["myriad"] or "")
    if match["percent"]:
        power -= 2
    figures = (head + decimals if decimals else head.rstrip("0")).lstrip("0")
    value, unit = float(f"0{head}.{decimals}e{power}"), float(f"1e{power - len(decimals)}")
    return Number(match[0], match.start(), value, unit, len(figures), not decimals)


def numbers_in(text: str) -> Iterator[Number]:
    """Every number, with its sign unless that is a subtraction or a hyphen."""
    for match in NUMBER.finditer(text):
        n = number_from(match)
        if _SIGN.search(text, max(n.start - 1, 0), n.start):
            n = Number(text[n.start - 1 : n.end], n.start - 1, -n.value, n.unit, n.figures, n.whole)
        yield n


def shown(value: float, like: Number | None = None) -> str:
    """A value to as many figures as the number that it corrects, and to at least three."""
    figures = min(max(like.figures if like else 0, 3), 15)
    return f"{value:.0f}" if 10**figures <= abs(value) < 1e9 else f"{value:.{figures}g}"
