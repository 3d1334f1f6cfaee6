"""The share of each predicted label, by the labels of the examples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from shotstats.analysis.diagnostics.label_bias import Pattern
from shotstats.analysis.scale import RATE
from shotstats.reports.document.numbers import Units
from shotstats.reports.figures.rows import draw_dots, draw_estimate
from shotstats.reports.figures.style import ACCENT, INK, axes, label, label_rows, styled
from shotstats.reports.topics.design import quoted

_LABEL_CELLS = 44


def pattern_name(pattern: Pattern) -> str:
    """The labels in order, after dots if they are only the last of the examples."""
    # Without the left-to-right marks, Arabic or Hebrew labels would be drawn last to first.
    labels = (name if name.isascii() else f"\u200e{name}\u200e" for name in pattern.labels)
    return ("… " if pattern.is_ending else "") + ", ".join(labels)


@styled
def plot_patterns(patterns: Sequence[Pattern], *, ax: Axes | None = None) -> Axes:
    """Draw a row for each pattern: with two classes a dot a prompt, with more a cell a class."""
    ax, classes = axes(ax), list(patterns[0].shares)
    if len(classes) == 2:
        for row, pattern in enumerate(patterns):
            draw_dots(ax, row, [100 * share for share in pattern.shares[classes[1]]])
            draw_estimate(ax, row, 100 * pattern.mean_shares[classes[1]])
        ax.set_xlim(-3, 103)
        ax.set_xlabel(label(f"Answers that are {quoted(classes[1])} (%)", cells=50))
    else:
        _cells(ax, np.array([[*each.mean_shares.values()] for each in patterns]), classes)
    label_rows(ax, [pattern_name(pattern) for pattern in patterns], cells=_LABEL_CELLS)
    return ax


def _cells(ax: Axes, shares: "np.ndarray", classes: list[str]) -> None:
    shade = LinearSegmentedColormap.from_list("shade", ["white", ACCENT])
    edges = (np.arange(n + 1) - 0.5 for n in shares.shape[::-1])
    ax.pcolormesh(*edges, shares, cmap=shade, vmin=0, vmax=1)
    units = Units(RATE, decimals=0)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else INK
        ax.text(column, row, units.number(share), ha="center", va="center", color=colour, size=8)
    names = [label(name, cells=16) for name in classes]
    ax.set_xticks(range(len(classes)), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.set_xlabel("Answers of each class (%)")
