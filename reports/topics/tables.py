"""Tables of result objects: rounded on the page, whole and unrounded in the CSV file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from shotstats.analysis.results import Comparison
from shotstats.reports.document.blocks import Tabular, TextColumn
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.groups import GroupNames, with_group
from shotstats.reports.topics.sorting import Leveled, Row, by_interest, row_key

if TYPE_CHECKING:
    from shotstats.reports.results import Results

#: How many rows the page shows of the main tables, of the others, and of the tasks'.
MAIN_ROWS = 60
OTHER_ROWS = 16
MOST_TASK_ROWS = 120


def numbers(rows: Iterable[Any]) -> pd.DataFrame:
    """Result objects as a table of their groups and their single values."""

    def flat(result: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
        for field in fields(result):
            value = getattr(result, field.name)
            if is_dataclass(value):
                yield from flat(value, f"{prefix}{field.name}_")
            elif isinstance(value, str | int | float):
                yield prefix + field.name, value

    return pd.DataFrame([with_group(getattr(row, "group", {}), dict(flat(row))) for row in rows])


def columns(
    rows: Sequence[Row], results: "Results", cells: Mapping[str, Callable[[Row], str]]
) -> Tabular:
    """A table whose rows are named by group and level, with a column of numbers for each cell."""
    names = [name for name in results.groups.columns if any(name in row.group for row in rows)]
    header, value = [*names, results.question.factor], results.groups.value
    lines = [
        [
            *(value(name, row.group.get(name, "")) for name in names),
            row.level,
            *(cell(row) for cell in cells.values()),
        ]
        for row in rows
    ]
    return Tabular([*header, *cells], lines, "l" * len(header) + "r" * len(cells))


def level_columns(rows: Sequence[Leveled], factor: str) -> list[TextColumn]:
    """The columns that name each row: the groups that differ, and the level."""
    groups = GroupNames(row.group for row in rows)
    named: list[TextColumn] = [
        (name, "l", [groups.value(name, row.group.get(name, "")) for row in rows])
        for name in groups.columns
    ]
    return [*named, (factor, "l", [row.level for row in rows])]


def leading_first(rows: Sequence[Row], results: "Results") -> Sequence[Row]:
    """Order rows that will be cut so that the baseline's and the leading contrasts' stay."""
    if len(rows) <= OTHER_ROWS or results.comparisons is None:
        return rows
    baseline = [row for row in results.in_focus(rows) if row.level == results.question.baseline]
    ranked: list[Leveled] = [*baseline, *by_interest(results.comparisons)]
    rank = {row_key(row): at for at, row in enumerate(ranked)}
    return sorted(rows, key=lambda row: rank.get(row_key(row), len(rank)))


def interval_cell(each: Comparison, units: Units) -> str:
    """A contrast's interval, for a table."""
    return "too few" if each.too_few else units.interval(each.low, each.high)


def tabular(
    name: str, caption: str, table: Tabular, data: pd.DataFrame | None, *, most: int = OTHER_ROWS
) -> Tabular:
    """A table of the report. Past ``most`` rows, the page sends the reader to the CSV file."""
    rows = table.rows
    if len(rows) > most:
        data = pd.DataFrame(list(rows), columns=list(table.header)) if data is None else data
        caption += f" These are the first {most} of {len(rows):,} rows; tables/{name}.csv has all."
    return replace(table, name=name, caption=caption, rows=rows[:most], data=data)
