"""Checks that no column of the design is pooled unseen, and finds the factors' columns."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from shotstats.design.columns import APART, COUNT, KEYS, REPEAT, WIN
from shotstats.design.factors import CLUSTER, ITEM, JUDGE, SET
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key, fold
from shotstats.readers.parts import FILE, ReadOptions
from shotstats.readers.tables.clusters import (
    holds_clusters,
    names_clusters,
    numbered_clusters,
    numbered_rows,
)
from shotstats.readers.tables.columns import ITEM_NAMES, OURS
from shotstats.readers.tables.items import told_apart
from shotstats.readers.tables.levels import without_slips
from shotstats.readers.tables.values import as_design, as_levels, cell_codes, n_cells
from shotstats.table import Table

_DESIGN_LIKE = re.compile(
    r"(?:.*[ _.-])?(?:seed|run|trial|epoch|fold|rep|replicate|repetition|permutation|perm|"
    r"ordering|paraphrase|template|set|order|repeat|metric|temperature)"
    r"(?:[ _.-]?(?:id|idx|index|no|number))?"
)
_JUDGE_NAMES = (
    "annotator",
    "rater",
    "judge_id",
    "annotator_id",
    "rater_id",
    "worker_id",
    "grader",
    "annotator_index",
)
_FEW_ROWS = 5  # a cell with fewer could hold distinct values of any column by chance


def check_design(
    table: Table, factor: str, outcomes: Sequence[str], by: Sequence[str], request: ReadOptions
) -> Table:
    """Return the table with its factors found, or refuse rows that they cannot tell apart."""
    judged = tuple(outcomes) == (WIN,)
    levels = _present(table, list(dict.fromkeys((factor, "wording", *APART, *by))))
    # A column that --fixed names may yet stand for a factor of ours.
    named = [name for name in request.named if not _could_be_ours(name)]
    design = list(dict.fromkeys((*levels, *request.design.names, REPEAT, *named)))
    taken = {*design, *outcomes, *KEYS, *(set(OURS) - {"metric"}), *table.own_columns}
    others = [name for name in table.frame.columns if name not in taken or name == FILE]
    # Where the user has said which column is the item, a second row for it is a mistake.
    may_recur = judged or ITEM.name not in table.frame
    table = _adopt(table, JUDGE.name, [name for name in others if fold(name) in _JUDGE_NAMES])
    table = table.having(table.frame, *_judge_notes(table.frame, levels))
    table = _with_items(table, design, others)
    _check_items(table)
    table = _with_clusters(told_apart(table, factor, by), design, others, levels)
    design += [name for name in request.named if name not in (*design, *table.adopted)]
    keys = _present(table, design)
    others = [name for name in others if name not in (*design, *table.adopted)]
    table = without_slips(table, keys)
    return _check_cells(table, keys, others, judged=judged, may_recur=may_recur)


def _could_be_ours(name: str) -> bool:
    return names_clusters(name) or column_key(name) in (*ITEM_NAMES, *_JUDGE_NAMES)


def _suspects(names: Sequence[str]) -> list[str]:
    """Return the names, such as ``seed``, that may well belong to the design."""
    return [name for name in names if _DESIGN_LIKE.fullmatch(fold(name))]


def _present(table: Table, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in table.frame]


def _with_items(table: Table, design: Sequence[str], others: Sequence[str]) -> Table:
    if ITEM.name in table.frame:
        return table
    return _adopt(table, ITEM.name, _item_columns(table.frame, _present(table, design), others))


def _with_clusters(
    table: Table, design: Sequence[str], others: Sequence[str], levels: Sequence[str]
) -> Table:
    """Take as the clusters what a log declares, or else a column that is named and laid out so."""
    frame, keys = table.frame, _present(table, design)
    declared = [name for name, ours in table.adopted.items() if ours == CLUSTER.name]
    adopted = {name: ours for name, ours in table.adopted.items() if name not in declared}
    table, found = replace(table, adopted=adopted), [CLUSTER.name]
    if CLUSTER.name not in frame:
        free = [n for n in others if names_clusters(n) and n not in (*adopted, *declared)]
        free = [name for name in free if holds_clusters(frame, name, keys)]
        # Paragraphs lie within articles, and so are not independent either.
        free.sort(key=lambda name: frame[name].nunique())
        found = [name for name in declared if name in others] + free
    if not found or CLUSTER.name in levels:
        return table
    table = table.having(frame.assign(cluster=numbered_clusters(frame, found)))
    if CLUSTER.name not in frame:
        text = "Items that share their {name!r} count as a cluster; {option} covers these only."
        option = shlex.join(["--fixed", found[0]])
        note = Note("clusters_found", text, name=found[0], option=option)
        adopted |= dict.fromkeys(found, CLUSTER.name)
        table = replace(table, notes=(*table.notes, note), adopted=adopted)
    table = _with_items(table, design, [name for name in others if name not in adopted])
    frame = table.frame
    keys = _present(table, design)
    placing = [*keys, *_suspects(others)]
    if {ITEM.name, COUNT}.isdisjoint(frame) and n_cells(frame, placing) < len(frame):
        return replace(table, frame=frame.assign(item=numbered_rows(frame, keys)), row_items=True)
    return table


def _check_items(table: Table) -> None:
    if ITEM.name in table.frame and (empty := table.frame[ITEM.name].isna()).any():
        raise ShotstatsError(
            f"{_place(table, int(empty.argmax()))} has no item "
            f"({count(int(empty.sum()), 'such row')} in all). Name the item in every row, or "
            "delete the row if it is a total."
        )


def _place(table: Table, row: int) -> str:
    """Name a row's file, and its place among the rows that were kept of that file."""
    source = table.sources[0]
    if len(table.sources) > 1:
        files = text_column(table.frame[FILE][: row + 1])
        source = next((s for s in table.sources if s.name == files.iloc[-1]), None) or source
        row = int((files == source.name).sum()) - 1 if source.name == files.iloc[-1] else row
    return f"{source.path or source.name or 'table'}, data row {row + 1:,}"


def _check_cells(
    table: Table, keys: list[str], others: Sequence[str], *, judged: bool, may_recur: bool
) -> Table:
    """Make sure that the design tells every row from the others."""
    frame = table.frame
    # The fields of a log's or a study's items describe them, whatever they are called.
    is_plain = any(source.kind in ("table", "data frame") for source in table.sources)
    suspects = _suspects(others) if is_plain else []
    if (cells := n_cells(frame, keys)) < len(frame):
        _refuse_pooling(frame, keys, cells, suspects, [] if judged else others)
        if ITEM.name in frame and not may_recur:
            raise _repeated(table, keys)
        if ITEM.name in frame:
            turn = frame.groupby(cell_codes(frame, [k for k in keys if k != REPEAT])).cumcount()
            note = Note("repeats", "Rows of one item are averaged, and count as one.")
            table = table.having(frame.assign(repeat=turn), note)
    if SET.name not in frame:
        _refuse_own_items(frame, [k for k in keys if k not in (ITEM.name, CLUSTER.name)], suspects)
    return table


def _refuse_own_items(frame: pd.DataFrame, prompts: list[str], suspects: Sequence[str]) -> None:
    """Ask about a column such as ``seed`` whose values each have several items of their own."""
    for name in (name for name in suspects if name != "metric"):
        if n_cells(frame, prompts) < n_cells(frame, [*prompts, name]) <= len(frame) / 2:
            sets, word = shlex.quote(f"set={name}"), shlex.quote(name)
            raise ShotstatsError(
                f"Each value of the column {name!r} has items of its own, and pooling them may "
                f"overstate the evidence. Say what it is: --column {sets} if it picks the few-shot "
                f"examples, --sampled {word} if it stands for other draws, or --fixed {word} if "
                "it only splits up the items."
            )


def _adopt(table: Table, ours: str, candidates: Sequence[str]) -> Table:
    if ours in table.frame or not candidates:
        return table
    theirs = candidates[0]
    text = "The column {theirs!r} is taken as the {ours}; --column {ours}=NAME picks another."
    note = Note("adopted", text, theirs=theirs, ours=ours)
    values = as_design(table.frame[theirs])
    if ours == ITEM.name and isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.codes  # the column may be the item's text, which reports must not show
    table = table.having(table.frame.assign(**{ours: values}), note)
    return replace(table, adopted={**table.adopted, theirs: ours})


def _judge_notes(frame: pd.DataFrame, levels: Sequence[str]) -> Iterator[Note]:
    several = JUDGE.name in set(frame) - set(levels) and n_cells(frame, [JUDGE.name]) > 1
    if several and n_cells(frame, [*levels, JUDGE.name]) == n_cells(frame, levels):
        yield Note("own_judges", "The levels were judged by different judges.")


def _item_columns(frame: pd.DataFrame, keys: list[str], others: Sequence[str]) -> list[str]:
    """Return the columns that could be the item, the likeliest first."""
    suspects = _suspects(others)
    plain = [
        n
        for n in others
        if n not in (*suspects, FILE)
        and fold(n) not in _JUDGE_NAMES
        and frame[n].dtype.kind not in "bf"
    ]
    cells = n_cells(frame, [*keys, *suspects])
    ranked = []
    for name in plain:
        values, known = n_cells(frame, [name]), column_key(name) in ITEM_NAMES
        if values in (1, len(frame)) or as_levels(frame[name]).isna().any():
            continue
        unique = n_cells(frame, [*keys, *suspects, name]) == len(frame) > cells
        recurs = 2 * values <= len(frame) and len(frame) >= _FEW_ROWS * cells
        if (known and (unique or values >= _FEW_ROWS)) or (unique and recurs):
            place = ITEM_NAMES.index(column_key(name)) if known else len(ITEM_NAMES)
            # A document is the item, unless it has several.
            ranked.append((place + len(ITEM_NAMES) * (names_clusters(name) and not unique), name))
    return [name for _, name in sorted(ranked, key=lambda pair: pair[0])]


def _refuse_pooling(
    frame: pd.DataFrame, keys: list[str], cells: int, suspects: list[str], others: Sequence[str]
) -> None:
    """Name the column that tells apart rows of one cell, if there is one."""
    found = next((n for n in suspects if n_cells(frame, [*keys, n]) > cells), None)
    if found is None and ITEM.name in frame:
        # A factor has few values; a timestamp or an answer has one for almost every row.
        fits = (n for n in others if n_cells(frame, [*keys, n]) == len(frame))
        found = min(fits, key=lambda name: n_cells(frame, [name]), default=None)
        if found is not None and n_cells(frame, [found]) > len(frame) / 2:
            found = None
    if found is not None:
        what = "Items recur for each value of" if "item" in frame else "Rows differ in"
        sets, repeats, clusters = (
            shlex.quote(f"{n}={found}") for n in ("set", "repeat", "cluster")
        )
        raise ShotstatsError(
            f"{what} the column {found!r}, and pooling them would overstate the evidence. Say "
            f"what it is: --column {sets} if it picks the few-shot examples (or order=, phrase=), "
            f"--column {repeats} for reruns of the same prompts, --column {clusters} if each "
            f"value has other items under those ids, --factor {shlex.quote(found)} to "
            f"compare its values, or --by {shlex.quote(found)} to keep them apart."
        )


def _repeated(table: Table, keys: Sequence[str]) -> ShotstatsError:
    frame = table.frame
    again = pd.Series(cell_codes(frame, keys)).duplicated()
    row = int(again.argmax())
    cell = ", ".join(f"{name} {str(frame[name].iloc[row])[:40]!r}" for name in keys)
    return ShotstatsError(
        f"{_place(table, row)} repeats an earlier row's {cell} "
        f"({count(int(again.sum()), 'such row')} in all). Delete the copies, or add a column "
        "'repeat' if they are reruns of the same prompts."
    )
