"""Figures with one row a result, laid out in panels and cut to fit the page."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.axes import Axes

from shotstats.reports.document.blocks import Plot
from shotstats.reports.figures.style import label, label_rows, rows_height
from shotstats.reports.results import Results
from shotstats.reports.topics.sorting import Row

_MOST_PANELS = 4
_MOST_FIGURES = 4
_TALLEST = 7.6  # inches: a page, less a heading and a caption
_TITLE_CELLS = 60


def row_plots(
    rows: Sequence[Row],
    results: Results,
    draw: Callable[[Sequence[Row], Axes], object],
    *,
    name: str,
    caption: str,
    alt: str,
    names: Sequence[str] = (),
) -> list[Plot]:
    """Return the figures of ``rows``. A few groups with the same levels stand side by side."""
    panels = _side_by_side(rows)
    names = names or results.groups.rows([(row.group, row.level) for row in rows])
    if len(panels) > 1:
        names = [row.level for row in panels[0]]
    size = _rows_a_page(names)
    if (shown := size * _MOST_FIGURES) < len(names):
        caption += f" The figures show the first {shown} of {len(names):,} rows."

    def panel(members: Sequence[Row], page: slice, ax: Axes) -> None:
        draw(members[page], ax)
        label_rows(ax, names[page])
        if len(panels) > 1:
            ax.set_title(_title(results.groups.of(members[0].group), _TITLE_CELLS // len(panels)))

    pages = [slice(start, start + size) for start in range(0, min(shown, len(names)), size)]
    return [
        Plot(
            name=name,
            caption="Continued from the figure before." if page.start else caption,
            alt=alt,
            panels=[partial(panel, members, page) for members in panels],
            height=rows_height(names[page], row=0.42) + (0.35 if len(panels) > 1 else 0),
        )
        for page in pages
    ]


def _side_by_side(rows: Sequence[Row]) -> list[list[Row]]:
    groups: dict[tuple[object, ...], dict[str, Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row.group.items()), {})[row.level] = row
    first = next(iter(groups.values()))
    alike = all(levels.keys() == first.keys() for levels in groups.values())
    if len(groups) > _MOST_PANELS or len(first) == 1 or not alike:
        return [list(rows)]
    return [[levels[name] for name in first] for levels in groups.values()]


def _rows_a_page(names: Sequence[str]) -> int:
    """Share the rows evenly between as few pages as hold them."""
    tallest, fit = max(names, key=lambda name: label(name).count("\n")), 1
    while rows_height([tallest] * (fit + 1)) <= _TALLEST:
        fit += 1
    return math.ceil(len(names) / math.ceil(len(names) / fit))


def _title(text: str, cells: int) -> str:
    parts = [text] if len(text) <= cells else text.split(", ")
    return ",\n".join(label(part, cells=cells) for part in parts)
