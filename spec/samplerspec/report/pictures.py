"""A stored figure as an image, and a measurement as a gauge."""

import warnings
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from math import ceil, inf, isfinite

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from samplerspec.checks.result import Figure, Series
from samplerspec.evidence.measurement import Measurement
from samplerspec.report.words import printable

_COLOURS = ("#0b6bcb", "#d9480f", "#2b8a3e", "#862e9c", "#495057", "#c2255c")
_LONG_LABEL = 26  # characters: two such labels do not fit side by side
_HUGE = 1e100  # a larger number would overflow the axes' arithmetic
_LOOK = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "samplerspec",
}


def picture(figure: Figure) -> str:
    """An SVG image as a data URL. As an image, it can neither run scripts nor clash in its ids."""
    with style.context(["default", _LOOK]), warnings.catch_warnings(action="ignore"):
        labels = [_literal(series.label) for series in figure.series]
        columns = 2 if max(map(len, labels), default=0) < _LONG_LABEL else 1
        height = max(0.82 - 0.06 * ceil(len(labels) / columns), 0.4)  # the legend goes above
        canvas = Canvas(figsize=(4.4, 3.3))
        axes = canvas.add_axes((0.17, 0.15, 0.8, height))
        drawn = [_draw(axes, *pair) for pair in zip(figure.series, cycle(_COLOURS))]
        if figure.axes in ("log-x", "log-log") and axes.dataLim.x1 > 0:
            axes.set_xscale("log")
        if figure.axes in ("log-y", "log-log") and axes.dataLim.y1 > 0:
            axes.set_yscale("log")
        if figure.axes == "equal":
            axes.set_aspect("equal", "datalim")
        axes.set_xlabel(_literal(figure.x_label))
        axes.set_ylabel(_literal(figure.y_label))
        axes.legend(drawn, labels, loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=columns)
        image = BytesIO()
        canvas.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"


def _draw(axes: Axes, series: Series, colour: str) -> Artist:
    points = np.array(list(zip(series.x, series.y, strict=False)), float)
    points[np.abs(points) > _HUGE] = np.nan
    x, y = points.reshape(-1, 2).T
    if series.style == "bars":
        return axes.fill_between(x, y, step="mid", color=colour, alpha=0.35, lw=0)
    shape = "o" if series.style == "points" else "-"
    return axes.plot(x, y, shape, color=colour, lw=1.4, ms=3.5)[0]


def _literal(label: str) -> str:
    return printable(label).replace("$", r"\$")


@dataclass(frozen=True)
class Gauge:
    """Positions in per cent of a strip whose middle is the expected value."""

    tolerance: tuple[float, float]
    allowance: tuple[float, float]
    interval: tuple[float, float]
    measured: float


def gauge(seen: Measurement) -> Gauge | None:
    """The strip is wide enough for the tolerance and the measured value, so a miss is to scale."""
    expected, measured = seen.expected, seen.measured
    if not (isfinite(expected) and isfinite(measured)):
        return None
    tolerance, allowance = (w if isfinite(w) else 0 for w in (seen.tolerance, seen.allowance))
    reach = max(2 * tolerance, 2 * allowance, 1.15 * abs(measured - expected)) or 1

    def place(offset: float) -> float:
        return round(float(np.clip(50 + 50 * (offset / reach), 0, 100)), 1)

    def band(width: float) -> tuple[float, float]:
        below = inf if seen.side == "at most" else width
        above = inf if seen.side == "at least" else width
        return place(-below), place(above)

    low = seen.low - expected if isfinite(seen.low) else -inf
    high = seen.high - expected if isfinite(seen.high) else inf
    interval = place(low), place(high)
    return Gauge(band(tolerance), band(allowance), interval, place(measured - expected))
