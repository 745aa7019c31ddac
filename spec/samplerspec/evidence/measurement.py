"""What a report keeps of one measured quantity. The command reads it without importing NumPy."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["pass", "fail", "inconclusive", "skip", "error"]
Side = Literal["both", "at least", "at most"]


@dataclass(frozen=True)
class Measurement:
    """A measured value beside the expected one.

    `low` and `high` bound the interval that decided: a failure's, or else a pass's. It fails if
    that lies wholly beyond `allowance` of `expected`, and passes if wholly within `tolerance`.
    """

    key: str
    measured: float
    low: float
    high: float
    expected: float
    allowance: float
    tolerance: float
    verdict: Verdict | None = None  # a stored run need not say
    required: bool = True  # whether the check is undecided until this is decided
    side: Side = "both"
