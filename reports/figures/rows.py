"""The marks of a figure with one estimate a row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shotstats.analysis.results import Group
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import count
from shotstats.reports.figures.style import ACCENT, GREY
from shotstats.reports.topics.groups import GroupNames

_MOST_DOTS = 400


def row_names(rows: Sequence[tuple[Group, str]], among: Iterable[Group] = ()) -> list[str]:
    """Name each group and level by as much as tells it from the others, and from ``among``."""
    return GroupNames([*(group for group, _ in rows), *among]).rows(rows)


def draw_dots(ax: Axes, row: float, values: ArrayLike, *, jitter: float = 0.14) -> None:
    """Draw the observations behind an estimate, spread up and down so that equal ones show."""
    x = np.sort(np.asarray(values, dtype=float))
    # Steps of the golden ratio keep neighbours apart, with no random numbers.
    y = row + jitter * (2 * ((0.5 + 0.618 * np.arange(len(x))) % 1) - 1)
    size, opacity = (3.2, 0.7) if len(x) <= 40 else (2.2, 0.45)
    many = len(x) > _MOST_DOTS
    ax.plot(x, y, "o", color=GREY, ms=size, mew=0, alpha=opacity, zorder=2, rasterized=many)


def draw_estimate(
    ax: Axes, row: float, estimate: float, ends: Sequence[float] = (), *, filled: bool = True
) -> None:
    """Draw an estimate and, if it has finite ``ends``, its interval."""
    if np.isfinite(ends).all() and len(ends):
        ax.plot(ends, [row, row], color=ACCENT, lw=2, solid_capstyle="butt", zorder=3)
    face = ACCENT if filled else "white"
    ax.plot([estimate], [row], "o", color=ACCENT, mfc=face, mew=1.4, ms=6, zorder=4)


def fitted_axis(marks: Iterable[float], dots: Iterable[float]) -> Interval:
    """The axis that holds ``marks``, and such ``dots`` as lie within half their span of them."""
    finite, dots = [value for value in marks if np.isfinite(value)], list(dots)
    low, high = min(finite), max(finite)
    near = [dot for dot in dots if max(low - dot, dot - high) <= (high - low) / 2]
    low, high = min([low, *near]), max([high, *near])
    # Where dots are left out, their count needs room beyond the marks.
    pad = (0.04 if len(near) == len(dots) else 0.15) * (high - low) or abs(high) * 0.05 or 1.0
    return Interval(low - pad, high + pad)


def draw_within(ax: Axes, row: float, values: Sequence[float], axis: Interval) -> None:
    """Draw the dots that lie on ``axis``, and at each end count those beyond it."""
    draw_dots(ax, row, [value for value in values if axis.low <= value <= axis.high])
    style: dict[str, Any] = {"va": "bottom", "color": GREY, "size": 7}
    if below := sum(value < axis.low for value in values):
        ax.text(axis.low, row - 0.1, f"← {below:,}", ha="left", **style)
    if above := sum(value > axis.high for value in values):
        ax.text(axis.high, row - 0.1, f"{above:,} →", ha="right", **style)


def outside_sentence(axis: Interval, dots: Sequence[Sequence[float]]) -> str:
    """Tell a caption how many of the rows' ``dots`` are off the axis; empty if none is."""
    n = sum(not axis.low <= dot <= axis.high for row in dots for dot in row)
    return f"Arrows count the {count(n, 'dot')} beyond the axis." if n else ""
