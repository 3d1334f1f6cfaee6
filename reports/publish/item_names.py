"""The items that changed, under the user's ids and, on request, with their text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype

from shotstats.analysis.diagnostics.items import Changes
from shotstats.analysis.levels import group_columns
from shotstats.analysis.question import Question
from shotstats.design.columns import KEYS
from shotstats.design.factors import CLUSTER, ITEM, TASK
from shotstats.design.item_ids import are_ids, holds_ids
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.parts import FILE
from shotstats.readers.tables.columns import OURS
from shotstats.readers.tables.values import cell_codes
from shotstats.reports.publish.item_text import TEXT_NAMES, quotations
from shotstats.reports.topics.changes import QUOTED, change_words
from shotstats.reports.topics.groups import with_group
from shotstats.table import Table

_LONGEST_NAME = 64
_ROWS = ("level_row", "baseline_row")


def named_changes(
    changes: Changes, table: Table, question: Question, *, include_text: bool
) -> Changes:
    """Put each item's group, level, id and any text in place of its rows' numbers.

    Items whose names may not be shown are counted from 1, in the column ``item_number``.
    """
    found, frame = changes.items, table.frame
    level, baseline = (frame.iloc[found[name]] for name in _ROWS)
    words = change_words(changes, question)
    names = _names(table, question, level, baseline, include_text=include_text)
    columns = {
        "level": level[question.factor].array,
        **{name: values.array for name, values in names.items()},
        "change": pd.Categorical.from_codes(found["is_better"].astype(int), pd.Index(words)),
        **{name: found[name].array for name in found.columns.drop(["is_better", *_ROWS])},
    }
    if include_text:
        shown = [str(values.name) for values in names.values()]
        texts = zip(QUOTED, quotations(table, question, level, baseline, shown), strict=True)
        columns |= {name: text.array for name, text in texts if (text != "").any()}
    groups = {name: level[name].array for name in group_columns(frame, question)}
    return replace(changes, items=pd.DataFrame(with_group(groups, columns), index=found.index))


def _names(
    table: Table,
    question: Question,
    level: pd.DataFrame,
    baseline: pd.DataFrame,
    *,
    include_text: bool,
) -> dict[str, pd.Series]:
    """The column that names each listed item, after its cluster's if names recur in others."""
    frame = table.frame
    task = [TASK.name] * (TASK.name in frame and question.factor != TASK.name)
    keys = [*task, *[CLUSTER.name] * (CLUSTER.name in frame), ITEM.name]
    codes, _ = pd.factorize(cell_codes(frame, keys))
    firsts = frame.iloc[np.unique(codes, return_index=True)[1]]  # a row for each item
    taken = {*OURS, *KEYS, FILE, question.factor, *table.adopted, *table.own_columns}
    others = [
        name
        for name in frame.columns
        if name not in taken
        and not (is_float_dtype(frame[name]) or is_bool_dtype(frame[name]))
        and not firsts.duplicated([*task, name]).any()
    ]
    own = _id_column(table, firsts, others, level, baseline, include_text)
    if own is None:
        numbers = firsts.groupby(cell_codes(firsts, task)).cumcount().to_numpy() + 1
        return {"item_number": pd.Series(numbers[codes[frame.index.get_indexer(baseline.index)]])}
    names = {"item": baseline[own]}
    if CLUSTER.name in keys and firsts.duplicated([*task, own]).any():
        for name in _adopted(table, CLUSTER.name)[:1]:
            if _may_show(name, firsts[name], is_guess=True, include_text=include_text):
                return {"cluster": baseline[name], **names}
        return {"cluster_number": baseline[CLUSTER.name], **names}
    return names


def _id_column(
    table: Table,
    firsts: pd.DataFrame,
    others: Sequence[str],
    level: pd.DataFrame,
    baseline: pd.DataFrame,
    include_text: bool,
) -> str | None:
    """The item's own column if it has ids, else another that has, else one with short names."""
    if all(source.kind == "run" for source in table.sources):
        return ITEM.name
    guessed = _adopted(table, ITEM.name)
    own = guessed[0] if guessed else ITEM.name
    is_ours = any(note.code == "wide_levels" for note in table.notes)  # its rows were numbered
    if not is_ours and _may_show(own, firsts[own], is_guess=bool(guessed), include_text=False):
        return own
    for name in others:
        is_id = _may_show(name, firsts[name], is_guess=True, include_text=False)
        if is_id and (text_column(level[name]).array == text_column(baseline[name]).array).all():
            return name
    shown = _may_show(own, firsts[own], is_guess=bool(guessed), include_text=include_text)
    return own if shown else None


def _may_show(name: str, column: pd.Series, *, is_guess: bool, include_text: bool) -> bool:
    values = text_column(column).str.strip().unique().tolist()
    if include_text:
        return max(map(len, values)) <= _LONGEST_NAME
    if is_guess:
        return column_key(name) not in TEXT_NAMES and holds_ids(name, values)
    return are_ids(values)


def _adopted(table: Table, factor: str) -> list[str]:
    return [theirs for theirs, ours in table.adopted.items() if ours == factor]
