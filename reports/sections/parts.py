"""Blocks that several sections build alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

import pandas as pd
from matplotlib.axes import Axes

from shotstats.analysis.results import Group
from shotstats.reports.design_text import Cells, group_name, varying
from shotstats.reports.document import Paragraph, Plot, Tabular
from shotstats.reports.figures.rows import row_names
from shotstats.reports.figures.style import label, rows_height
from shotstats.reports.results import Results, by_interest

_MOST_TABLE_ROWS = 60
_MOST_PANELS = 3
_MOST_FIGURES = 4
_TALLEST = 7.6  # inches: a page, less a heading and a caption


class Grouped(Protocol):
    """A result within one group."""

    @property
    def group(self) -> Group: ...


class Leveled(Grouped, Protocol):
    """A result for one level within one group."""

    @property
    def level(self) -> str: ...


InGroup = TypeVar("InGroup", bound=Grouped)
Row = TypeVar("Row", bound=Leveled)


def prose(*sentences: str, lead: str = "") -> list[Paragraph]:
    """A paragraph of the sentences that are not empty, or none."""
    text = " ".join(filter(None, sentences))
    return [Paragraph(text, lead)] if text else []


def plural(factor: str) -> str:
    """What a sentence calls several levels of ``factor``."""
    return f"{factor}s" if factor in ("wording", "model", "task") else f"levels of {factor}"


def where(group: Group, results: Results) -> str:
    """Name ``group`` in brackets, after a space, if the report has several."""
    name = group_name(group, varying(mean.group for mean in results.summary.means))
    return f" ({name})" if name else ""


def in_focus(rows: Sequence[InGroup], results: Results) -> list[InGroup]:
    """The rows of the group that leads the report or, if it has none, of the likest group."""
    lead = by_interest(results.comparisons)[0] if results.comparisons else results.summary.means[0]
    group = max((row.group for row in rows), key=lambda g: len(g.items() & lead.group.items()))
    return [row for row in rows if row.group == group]


def baseline_of(rows: Sequence[Row], results: Results) -> Row:
    """The baseline's row in the group in focus, or else its first row."""
    return max(in_focus(rows, results), key=lambda row: row.level == results.question.baseline)


def numbers(rows: Iterable[Any]) -> pd.DataFrame:
    """Result objects as a table of their groups and their single values, unrounded."""

    def flat(result: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
        for name, value in ((each.name, getattr(result, each.name)) for each in fields(result)):
            if is_dataclass(value):
                yield from flat(value, f"{prefix}{name}_")
            elif isinstance(value, str | int | float):
                yield prefix + name, value

    return pd.DataFrame([{**getattr(row, "group", {}), **dict(flat(row))} for row in rows])


def columns(rows: Sequence[Row], factor: str, cells: Mapping[str, Callable[[Row], str]]) -> Cells:
    """A table whose rows are named by group and level, with a column of numbers for each cell."""
    names = varying(row.group for row in rows)
    lines = [
        [
            *(str(row.group.get(name, "")) for name in names),
            row.level,
            *(f(row) for f in cells.values()),
        ]
        for row in rows
    ]
    return [*names, factor, *cells], lines, "l" * (len(names) + 1) + "r" * len(cells)


def tabular(
    name: str,
    caption: str,
    cells: Cells,
    data: pd.DataFrame | None,
    *,
    most: int = _MOST_TABLE_ROWS,
) -> Tabular:
    """A table of the report. Past ``most`` rows, the page sends the reader to the CSV file."""
    header, rows, align = cells
    if len(rows) > most:
        caption += f" These are the first {most} of {len(rows):,} rows; tables/{name}.csv has all."
        data = pd.DataFrame(rows, columns=header) if data is None else data
    return Tabular(
        name=name, caption=caption, header=header, rows=rows[:most], align=align, data=data
    )


def row_plots(
    rows: Sequence[Row],
    draw: Callable[[Sequence[Row], Axes], object],
    *,
    name: str,
    caption: str,
    alt: str,
) -> list[Plot]:
    """Figures with a row for each of ``rows``, none taller than a page.

    A few groups with the same levels stand side by side.
    """
    panels = _side_by_side(rows)
    names = row_names([(row.group, row.level) for row in panels[0]])
    starts = list(islice(_pages(names), _MOST_FIGURES + 1))
    if (shown := starts[-1].start if len(starts) > _MOST_FIGURES else 0) > 0:
        caption += f" The figures show the first {shown} of {len(names):,} rows; the table has all."
    titles = [group_name(panel[0].group, varying(row.group for row in rows)) for panel in panels]

    def panel(part: Sequence[Row], title: str, ax: Axes) -> None:
        draw(part, ax)
        if len(panels) > 1:
            ax.set_title(label(title, cells=66 // len(panels)))

    return [
        Plot(
            name=name,
            caption=caption if page.start == 0 else "Continued from the figure before.",
            alt=alt,
            panels=[
                partial(panel, part[page], title)
                for part, title in zip(panels, titles, strict=True)
            ],
            height=rows_height(names[page], row=0.42) + 0.35 * (len(panels) > 1),
        )
        for page in starts[:_MOST_FIGURES]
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


def _pages(names: Sequence[str]) -> Iterator[slice]:
    """Cut the rows into as few runs of one length as fit a page."""
    n_pages = 1
    while (
        rows_height([max(names, key=lambda n: label(n).count("\n"))] * -(-len(names) // n_pages))
        > _TALLEST
    ):
        n_pages += 1
    size = -(-len(names) // n_pages)
    return (slice(start, start + size) for start in range(0, len(names), size))
