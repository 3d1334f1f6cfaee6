"""Groups as the columns of a row, and as short names for a figure or a title."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shotstats.analysis.results import Group
from shotstats.design.factors import TASK
from shotstats.errors import count
from shotstats.reports.topics.design import prefixed, varying


def with_group(group: Group, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Put a group's columns before a row's fields, with ``by_`` in front where names clash.

    Examples
    --------
    >>> with_group({"model": "gpt2", "level": 3}, {"level": "plain"})
    {'model': 'gpt2', 'by_level': 3, 'level': 'plain'}
    """
    columns = {f"by_{name}" if name in fields else name: value for name, value in group.items()}
    return {**columns, **fields}


class GroupNames:
    """Names a group by as much as tells it from the others of ``groups``.

    Examples
    --------
    >>> groups = [{"model": "org/a", "shots": 0}, {"model": "org/b", "shots": 1}]
    >>> names = GroupNames(groups)
    >>> names.of(groups[1]), names.columns, names.cells(groups[1])
    ('b, 1 shot', ['model', 'shots'], ['b', '1'])
    """

    def __init__(self, groups: Iterable[Group]) -> None:
        groups = list(groups)
        self.columns = varying(groups)
        self._one_owner = len({str(g.get("model")).rpartition("/")[0] for g in groups}) == 1

    def cells(self, group: Group) -> list[str]:
        """The group's value in each of `columns`."""
        return [self.value(name, group.get(name, "")) for name in self.columns]

    def of(self, group: Group) -> str:
        """The group's name; empty if it is the only one."""
        return ", ".join(self._phrase(name, group[name]) for name in self.columns if name in group)

    def where(self, group: Group) -> str:
        """The group's name in brackets, after a space; empty if it is the only one."""
        return f" ({name})" if (name := self.of(group)) else ""

    def opening(self, group: Group, sentence: str) -> str:
        """Open ``sentence`` with the group's name, unless it is the only one."""
        return prefixed(f"With {name}", sentence) if (name := self.of(group)) else sentence

    def rows(self, rows: Sequence[tuple[Group, str]]) -> list[str]:
        """Name each group and level. A level that all the rows share is left out."""
        one_level = len(rows) > 1 and len({level for _, level in rows}) == 1
        return [
            ": ".join(filter(None, [self.of(group), "" if one_level else level]))
            for group, level in rows
        ]

    def value(self, name: str, value: object) -> str:
        """A column's value; a model's is without an owner that all the models have."""
        return str(value).rpartition("/")[2] if name == "model" and self._one_owner else str(value)

    def _phrase(self, name: str, value: object) -> str:
        if name == "shots" and isinstance(value, int):
            return count(value, "shot")
        is_named = name == "model" or (name == TASK.name and isinstance(value, str))
        return self.value(name, value) if is_named else f"{name} {value}"
