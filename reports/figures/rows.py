"""The marks of a figure with one estimate a row."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shotstats.analysis.results import Group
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


def cover(ax: Axes, values: Iterable[float]) -> None:
    """Set the horizontal axis to hold ``values``, so that figures of one result share a scale."""
    finite = [value for value in values if np.isfinite(value)]
    low, high = min(finite), max(finite)
    pad = 0.04 * (high - low) or abs(high) * 0.05 or 1.0
    ax.set_xlim(low - pad, high + pad)
