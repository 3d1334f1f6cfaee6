"""Where a level gains or loses: its effect within each class, or each kind of item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from shotstats.analysis.contrasts.compare import adjust, compare
from shotstats.analysis.diagnostics.predictions import FEWEST_ITEMS_A_VALUE, count_items
from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison
from shotstats.analysis.stats.arrays import combine, lookup
from shotstats.design.factors import CLUSTER, ITEM, TASK
from shotstats.errors import ShotstatsError

MOST_VALUES = 20
#: A longer value is a passage, not the name of a kind of item.
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Subgroup:
    """A contrast on the items that have one value of one column."""

    column: str
    value: str
    comparison: Comparison


@dataclass(frozen=True)
class Subgroups:
    """Every subgroup's contrasts, with Holm's adjustment across them all.

    ``skipped`` names the columns with too many values, or too few items to a value.
    """

    subgroups: tuple[Subgroup, ...]
    skipped: tuple[str, ...]


def item_columns(frame: pd.DataFrame, candidates: Sequence[str]) -> list[str]:
    """Return the ``candidates`` that have few values, and one value for each item."""
    if ITEM.name not in frame or count_items(frame) == len(frame):
        return []
    keys = (
        encode(frame[name]).codes for name in (TASK.name, CLUSTER.name, ITEM.name) if name in frame
    )
    item, found = combine(keys, len(frame)), []
    for name in candidates:
        if not is_float_dtype(frame[name]) and 1 < frame[name].nunique() <= MOST_VALUES:
            column = encode(frame[name])
            is_short = all(len(str(value)) <= _LONGEST_VALUE for value in column.names)
            if is_short and np.array_equal(lookup(item, column.codes)[item], column.codes):
                found.append(name)
    return found


def subgroups(frame: pd.DataFrame, question: Question, *, columns: Sequence[str]) -> Subgroups:
    """Repeat the comparison within each value of each of ``columns``, over the tasks that have it.

    This is exploratory: the splits were not planned, and an effect in one subgroup but not in
    another does not show that the two differ.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": ["a"] * 40 + ["b"] * 40, "item": [*range(40)] * 2})
    >>> frame["kind"], frame["correct"] = ["easy", "hard"] * 40, [1] * 40 + [1, 0] * 20
    >>> found = subgroups(frame, Question(baseline="a"), columns=["kind"]).subgroups
    >>> [(each.value, each.comparison.estimate) for each in found]
    [('easy', 0.0), ('hard', -1.0)]
    """
    found, skipped = [], []
    most = min(MOST_VALUES, count_items(frame) / FEWEST_ITEMS_A_VALUE)
    taken = {*group_columns(frame, question), question.factor, question.outcome}
    for column in dict.fromkeys(name for name in columns if name in frame and name not in taken):
        if (n_values := frame[column].nunique()) > most:
            skipped.append(column)
        elif n_values > 1:
            try:
                result = compare(frame, replace(question, by=(*question.by, column)))
            except ShotstatsError:  # No value is shared by a level and the baseline.
                skipped.append(column)
                continue
            for each in result.deciding:
                group = dict(each.group)
                value = str(group.pop(column, ""))
                found.append(Subgroup(column, value, replace(each, group=group)))
    judged = adjust([each.comparison for each in found], question) if found else []
    pairs = zip(found, judged, strict=True)
    return Subgroups(tuple(replace(each, comparison=new) for each, new in pairs), tuple(skipped))
