"""The order in which results are told."""

from collections.abc import Sequence
from itertools import groupby
from typing import Protocol, TypeVar

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons, Group, Mean


class Grouped(Protocol):
    """A result within one group."""

    @property
    def group(self) -> Group: ...


class Leveled(Grouped, Protocol):
    """A result for one level within one group."""

    @property
    def level(self) -> str: ...


Row = TypeVar("Row", bound=Leveled)


Estimated = TypeVar("Estimated", Comparison, Mean)


def by_interest(result: Comparisons) -> list[Comparison]:
    """The contrasts as the report leads with them: gains, losses, the unresolved, the rest."""
    order = {"better": 0, "worse": int(result.question.better != "unknown"), "inconclusive": 2}
    return sorted(result.comparisons, key=lambda c: (order.get(c.verdict, 3), -abs(c.estimate)))


def leader(result: Comparisons) -> Comparison:
    """The contrast that the decision turns on: the best gain, or else the best still in the race.

    Of several groups, it is in the one with the most telling result.
    """
    first = by_interest(result)[0]
    own, sign = rivals(first, result), gain(result.question)
    if result.question.better == "unknown" or len({each.baseline for each in own}) > 1:
        return first
    order = ["better", "inconclusive", "equivalent", "worse"]
    return min(own, key=lambda each: (order.index(each.verdict), -sign * each.estimate))


def rivals(each: Comparison, result: Comparisons) -> list[Comparison]:
    """The contrasts in the group of ``each``, itself among them."""
    return [other for other in result.comparisons if other.group == each.group]


def by_group(rows: Sequence[Row]) -> list[tuple[Row, ...]]:
    """Split rows that come group by group."""
    return [tuple(members) for _, members in groupby(rows, key=lambda row: row.group)]


def best_first(rows: Sequence[Estimated], question: Question) -> tuple[Estimated, ...]:
    """Sort each group's rows, from the best estimate to the worst."""
    sign = gain(question)
    return tuple(r for own in by_group(rows) for r in sorted(own, key=lambda r: -sign * r.estimate))


def row_key(each: Leveled) -> tuple[object, ...]:
    """What finds the row for the same group and level in another result."""
    return *each.group.items(), each.level
