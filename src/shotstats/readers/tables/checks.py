"""Checks that no column of the design is pooled unseen, and finds the item's column."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from shotstats.design.columns import APART, KEYS, REPEAT, WIN
from shotstats.design.factors import ITEM, JUDGE, SET
from shotstats.design.notes import Note, Private
from shotstats.errors import ShotstatsError, count, listing
from shotstats.readers.files.header import column_key, fold
from shotstats.readers.parts import FILE
from shotstats.readers.tables.columns import ITEM_NAMES, OURS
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
    table: Table, factor: str, outcomes: Sequence[str], by: Sequence[str], design: Sequence[str]
) -> Table:
    """Return the table with its item named, or refuse rows that the design cannot tell apart."""
    judged = tuple(outcomes) == (WIN,)
    named = dict.fromkeys((factor, "wording", *APART, *by, *design))
    taken = {*named, *outcomes, *KEYS, *(set(OURS) - {"metric"})}
    others = [name for name in table.frame.columns if name not in taken]
    # Where the user has said which column is the item, a second row for it is a mistake.
    may_recur = judged or ITEM.name not in table.frame
    table = _adopt(table, JUDGE.name, [name for name in others if fold(name) in _JUDGE_NAMES])
    levels = [name for name in (factor, "wording", *APART, *by) if name in table.frame]
    table = replace(table, notes=(*table.notes, *_judge_notes(table.frame, levels)))
    if ITEM.name not in table.frame:
        keys = [name for name in named if name in table.frame]
        table = _adopt(table, ITEM.name, _item_columns(table.frame, keys, others))
    keys = [name for name in named if name in table.frame]
    table = _one_spelling(table, factor, keys)
    return _check_cells(table, keys, others, judged=judged, may_recur=may_recur)


def _check_cells(
    table: Table, keys: list[str], others: Sequence[str], *, judged: bool, may_recur: bool
) -> Table:
    """Make sure that the design tells every row from the others."""
    frame = table.frame
    if ITEM.name in frame and (empty := frame[ITEM.name].isna()).any():
        raise ShotstatsError(
            f"Data row {empty.argmax() + 1:,} has no item ({count(int(empty.sum()), 'such row')} "
            "in all). Name the item in every row, or delete the row if it is a total."
        )
    suspects = [n for n in others if _DESIGN_LIKE.fullmatch(fold(n)) and n in frame]
    cells = n_cells(frame, keys)
    if cells < len(frame):
        _refuse_pooling(frame, keys, cells, suspects, [] if judged else others)
        if may_recur and ITEM.name in frame:
            turn = frame.groupby(cell_codes(frame, [k for k in keys if k != REPEAT])).cumcount()
            note = Note("repeats", "Rows of one item are averaged, and count as one.")
            return replace(table, frame=frame.assign(repeat=turn), notes=(*table.notes, note))
        if ITEM.name in frame:
            raise _repeated(frame, keys)
    design = [name for name in keys if name != ITEM.name]
    text = (
        "The column {name!r} varies but is not part of the design. If it tells example sets "
        "apart, use --column {mapping}."
    )
    notes = [
        Note("unused_column", text, name=name, mapping=shlex.quote(f"set={name}"))
        for name in suspects
        if SET.name not in frame and n_cells(frame, design) < n_cells(frame, [*design, name])
    ]
    return replace(table, notes=(*table.notes, *notes))


def _adopt(table: Table, ours: str, candidates: Sequence[str]) -> Table:
    if ours in table.frame or not candidates:
        return table
    theirs = candidates[0]
    text = "The column {theirs!r} is taken as the {ours}; --column {ours}=NAME picks another."
    note = Note("adopted", text, theirs=theirs, ours=ours)
    values = as_design(table.frame[theirs])
    if ours == ITEM.name and isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.codes  # the column may be the item's text, which reports must not show
    return replace(table, frame=table.frame.assign(**{ours: values}), notes=(*table.notes, note))


def _judge_notes(frame: pd.DataFrame, levels: Sequence[str]) -> Iterator[Note]:
    several = JUDGE.name in set(frame) - set(levels) and n_cells(frame, [JUDGE.name]) > 1
    if several and n_cells(frame, [*levels, JUDGE.name]) == n_cells(frame, levels):
        yield Note("own_judges", "The levels were judged by different judges.")


def _item_columns(frame: pd.DataFrame, keys: list[str], others: Sequence[str]) -> list[str]:
    """Return the columns that could be the item, the likeliest first."""
    suspects = [name for name in others if _DESIGN_LIKE.fullmatch(fold(name))]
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
            ranked.append((place, name))
    return [name for _, name in sorted(ranked, key=lambda pair: pair[0])]


def _one_spelling(table: Table, factor: str, keys: Sequence[str]) -> Table:
    """Merge names that differ only in case, unless each has its own row for the same cell."""
    for name in dict.fromkeys((factor, *keys)):
        frame = table.frame
        if not isinstance(frame[name].dtype, pd.CategoricalDtype):
            continue
        names = frame[name].cat.categories
        if names.str.casefold().is_unique:
            continue
        usual = {fold(level): level for level in frame[name].value_counts().index[::-1]}
        spelling = {level: usual[fold(level)] for level in names}
        merged = frame.assign(**{name: as_levels(frame[name], spelling.__getitem__)})
        if n_cells(merged, keys) == n_cells(frame, keys):
            slips = listing(level for level in names if spelling[level] != level)
            text = "In the column {name!r}, letter case is ignored ({slips})."
            note = Note("letter_case", text, name=name, slips=Private(slips))
            table = replace(table, frame=merged, notes=(*table.notes, note))
    return table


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
        sets, repeats = (shlex.quote(f"{ours}={found}") for ours in ("set", "repeat"))
        raise ShotstatsError(
            f"{what} the column {found!r}, and pooling them would overstate the evidence. Say "
            f"what it is: --column {sets} if it picks the few-shot examples (or order=, phrase=), "
            f"--column {repeats} for reruns of the same prompts, --factor {shlex.quote(found)} to "
            f"compare its values, or --by {shlex.quote(found)} to keep them apart."
        )


def _repeated(frame: pd.DataFrame, keys: Sequence[str]) -> ShotstatsError:
    again = pd.Series(cell_codes(frame, keys)).duplicated()
    row = int(again.argmax())
    cell = ", ".join(f"{name} {str(frame[name].iloc[row])[:40]!r}" for name in keys)
    return ShotstatsError(
        f"Data row {row + 1:,} repeats an earlier row's {cell} "
        f"({count(int(again.sum()), 'such row')} in all). Delete the copies, or add a column "
        "'repeat' if they are reruns of the same prompts."
    )
