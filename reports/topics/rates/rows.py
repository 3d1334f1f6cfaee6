"""One estimate a row, whichever kind of rate it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shotstats.analysis.results import Group, Mean
from shotstats.errors import count
from shotstats.reports.document.blocks import Tabular, TextColumn
from shotstats.reports.document.numbers import Units, confidence, number
from shotstats.reports.topics.design import group_name, varying
from shotstats.reports.topics.groups import with_group

_MOST_SENTENCES = 8


@dataclass(frozen=True)
class RateRow:
    """An estimate of some ``measure``: an opponent, an outcome or a stratum.

    ``main`` marks the one to quote for its level.
    """

    group: Group
    level: str
    measure: str
    estimate: float
    low: float
    high: float
    too_few: bool
    main: bool

    @classmethod
    def of(cls, mean: Mean, measure: str, *, main: bool) -> "RateRow":
        """Return the row of a mean."""
        numbers = mean.estimate, mean.low, mean.high
        return cls(mean.group, mean.level, measure, *numbers, mean.too_few, main)

    def fields(self, **own: object) -> dict[str, Any]:
        """Return the row for JSON, with fields of its ``own``."""
        shared = {name: getattr(self, name) for name in ("level", "estimate", "low", "high")}
        return with_group(self.group, shared | own | {"too_few": self.too_few})


def level_name(row: RateRow, rows: Sequence[RateRow]) -> str:
    """Name a row's level, with its group where there are several."""
    group = group_name(row.group, _groups(rows))
    return f"{row.level} ({group})" if group else row.level


def rate_table(
    rows: Sequence[RateRow], headings: Sequence[str], units: Units, alpha: float, *more: TextColumn
) -> Tabular:
    """Lay out rows under the ``headings`` of the factor, the measure and the estimate."""
    columns: list[TextColumn] = [
        *((name, "l", [str(row.group.get(name, "")) for row in rows]) for name in _groups(rows)),
        (headings[0], "l", [row.level for row in rows]),
        (headings[1], "l", [row.measure for row in rows]),
        (headings[2], "r", [units.value(row.estimate) for row in rows]),
        (f"{confidence(alpha)} CI", "r", [_interval(row, units) for row in rows]),
        *more,
    ]
    return Tabular.from_columns(column for column in columns if any(column[2]))


def with_interval(row: Mean | RateRow, units: Units, alpha: float) -> str:
    """An estimate for a sentence."""
    level = "" if row.too_few else f"{confidence(alpha)} CI "
    return f"{units.value(row.estimate)} ({level}{_interval(row, units)})"


def counts_column(heading: str, counts: Sequence[int]) -> TextColumn:
    """A column of counts, which is left out if all are 0."""
    return heading, "r", [number(n) if any(counts) else "" for n in counts]


def size_columns(means: Sequence[Mean]) -> list[TextColumn]:
    """How many items each mean rests on, and how many rows it lacks."""
    return [
        counts_column("items", [mean.scope.n_items for mean in means]),
        counts_column("missing", [mean.n_missing for mean in means]),
    ]


def capped(sentences: list[str]) -> list[str]:
    """Keep the first few levels' sentences, and count the others."""
    hidden = len(sentences) - _MOST_SENTENCES
    rest = [f"The table has {count(hidden, 'more level')}."] if hidden > 0 else []
    return sentences[:_MOST_SENTENCES] + rest


def _groups(rows: Sequence[RateRow]) -> list[str]:
    # An opponent is a row's measure, and has that column.
    return [name for name in varying(row.group for row in rows) if name != "opponent"]


def _interval(row: Mean | RateRow, units: Units) -> str:
    return "too few to estimate" if row.too_few else units.value_interval(row.low, row.high)
