"""The look that all figures share, and users' text as a label."""

import functools
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from rich.cells import cell_len

from shotstats.analysis.question import Question
from shotstats.analysis.scale import Scale
from shotstats.reports.document.numbers import Units
from shotstats.reports.document.terminal import visible
from shotstats.reports.topics.design import outcome_name

#: The estimate that a figure is about, and nothing else.
ACCENT = "#1f5fa8"
#: Text, axes and reference lines.
INK = "#222222"
#: The observations behind an estimate, and what it is set against.
GREY = "#8c8c8c"
#: Bands, such as the margin.
PALE = "#ececec"

#: The width of the page's text, in inches.
WIDTH = 6.1

_LABEL_CELLS = 40
_LABEL_LINES = 3

# Matplotlib takes each character from the first of these that has it. It ships DejaVu Sans.
_FONTS = (
    "Arial",
    "Liberation Sans",
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Noto Sans Devanagari",
    "Noto Sans Bengali",
    "Noto Sans Tamil",
    "Noto Sans Thai",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)

Parameters = ParamSpec("Parameters")
Drawn = TypeVar("Drawn")


@functools.cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": [name for name in _FONTS if name in installed],
        "font.size": 9,
        "text.color": INK,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.edgecolor": INK,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "xtick.color": INK,
        "ytick.color": INK,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "lines.linewidth": 1.4,
        "lines.markersize": 5,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
        "svg.hashsalt": "shotstats",
    }


def styled(draw: Callable[Parameters, Drawn]) -> Callable[Parameters, Drawn]:
    """Run a plot function in the report's style, in which ``$`` never starts a formula."""

    @functools.wraps(draw)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Drawn:
        with mpl.rc_context(_settings()):
            return draw(*args, **kwargs)

    return wrapper


def axes(ax: Axes | None) -> Axes:
    """Return ``ax``, or the axes of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot as plt

    return plt.subplots(figsize=(WIDTH, 3), layout="constrained")[1]


def label(text: object, *, cells: int = _LABEL_CELLS) -> str:
    """Wrap users' text to ``cells`` columns. Past three lines, its middle gives way to dots.

    Examples
    --------
    >>> print(label("be very polite to the model", cells=14))
    be very polite
    to the model
    """
    shown = visible(text)
    width = max(1, cells * len(shown) // max(1, cell_len(shown)))
    lines = textwrap.wrap(shown, width)
    if len(lines) > _LABEL_LINES:
        lines = [*lines[: _LABEL_LINES - 1], "…" + shown[-(width - 1) :]]
    return "\n".join(lines)


def outcome_axis(question: Question, scale: Scale) -> str:
    """The title of an axis of means."""
    name = outcome_name(question)
    name = name if name == question.outcome else name.removeprefix("the ").capitalize()
    return Units(scale).heading(name, of_values=True)


def label_rows(ax: Axes, names: Sequence[object], *, cells: int = _LABEL_CELLS) -> None:
    """Name the rows at heights 0, 1, 2 and so on, the first at the top."""
    labels = [label(name, cells=cells) for name in names]
    ax.set_yticks(
        range(len(names)),
        labels,
        parse_math=False,
        fontfamily=_settings()["font.family"],
        fontsize=8 if any("\n" in text for text in labels) else 9,
        linespacing=1.1,
    )
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def rows_height(names: Sequence[object], *, row: float = 0.36) -> float:
    """The height in inches of a figure with a row for each name, of ``row`` inches if it fits."""
    lines = max(label(name).count("\n") + 1 for name in names)
    return 0.8 + len(names) * max(0.06 + 0.125 * lines, min(row, 5.5 / len(names)))
