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


def best_first(rows: Sequence[Estimated], question: Question) -> tuple[Estimated, ...]:
    """Sort each group's rows, from the best estimate to the worst."""
    groups = (list(members) for _, members in groupby(rows, key=lambda row: row.group))
    sign = gain(question)
    return tuple(row for own in groups for row in sorted(own, key=lambda r: -sign * r.estimate))


def row_key(each: Leveled) -> tuple[object, ...]:
    """What finds the row for the same group and level in another result."""
    return *each.group.items(), each.level
