"""What a check returns. Everything here is plain data, ready for JSON."""

from dataclasses import dataclass, field
from typing import Literal

from samplerspec.evidence.tally import Measurement, Verdict

Style = Literal["line", "points", "bars"]
Axes = Literal["linear", "log-x", "log-y", "log-log", "equal"]


@dataclass(frozen=True)
class Series:
    label: str
    x: list[float]
    y: list[float]
    style: Style = "line"


@dataclass(frozen=True)
class Figure:
    """The numbers behind a picture, so that a stored run can be drawn later."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    axes: Axes = "linear"


@dataclass(frozen=True)
class Result:
    sampler: str
    check: str
    verdict: Verdict
    basis: Literal["exact", "approximate"] = "exact"
    message: str = ""
    cause: str | None = None
    chain_steps: int = 0
    seconds: float = 0.0
    measurements: list[Measurement] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    bound: float | None = None  # the widest relative error in a variance that a pass leaves open
    headline: bool = False  # whether this law's bound is the one that speaks for the sampler
    refusals: list[str] = field(default_factory=list)  # set-ups on which the library raised
