"""Annotations of AlpacaEval: a judge's preference between two models' outputs."""

import math
from pathlib import Path

import pandas as pd

from shotstats.design.columns import ITEM_TEXT, MODEL_ANSWER, WIN
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count
from shotstats.readers.files import read_cells, text_column
from shotstats.readers.files.header import fold
from shotstats.readers.logs.evidence import totals_note, unreadable_note
from shotstats.readers.logs.names import hashed_item
from shotstats.readers.names import short_names
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.values import as_numbers
from shotstats.table import Source, Table

_NAMES = {"generator_2": "model", "generator_1": "opponent", "annotator": "judge"}


def convert(plain: Part, request: ReadOptions) -> Part | None:
    """Read a table that is AlpacaEval's annotations; return ``None`` for any other.

    A preference runs from 1, the opponent's win, to 2, the model's; 0 is an old way to say 1.5.
    """
    frame, path, title = plain.frame, plain.path, plain.title
    if not {"instruction", "preference"} <= set(map(fold, frame.columns)):
        return None
    frame = frame.rename(columns=fold)
    its_own = not {"generator_1", "generator_2", "output_1"}.isdisjoint(frame)
    words = text_column(frame["preference"]).str.strip()
    if not (its_own or words.str.fullmatch(r"2(\.0)?|1\.[0-9]*[1-9][0-9]*").any()):
        return None
    preference = as_numbers(frame["preference"], title).replace(0, 1.5)
    win = preference.where(preference.between(1, 2)) - 1
    notes = []
    if odd := int(preference.count() - win.count()):
        text = "{file}: {some} outside 1 to 2, counted as missing."
        notes.append(Note("odd_preferences", text, file=plain.file, some=count(odd, "preference")))
    # The instruction is the only key. Its hash pairs files, and keeps its text out of reports.
    item = text_column(frame["instruction"]).map(hashed_item)
    if request.quoted:
        frame = frame.rename(columns={"instruction": ITEM_TEXT, "output_2": MODEL_ANSWER})
    frame = frame.drop(
        columns=["instruction", "preference", "output_1", "output_2"], errors="ignore"
    )
    frame = frame.assign(item=item, **{WIN: win})
    frame = frame.rename(columns={old: new for old, new in _NAMES.items() if new not in frame})
    source = Source("AlpacaEval", path, len(frame))
    notes += _check_totals(frame, path) if path else []
    grouping = ("dataset",) if "dataset" in frame else ()
    return Part(
        Table(frame, (source,), tuple(notes), outcome=WIN, item_columns=grouping),
        title,
    )


def _check_totals(frame: pd.DataFrame, path: Path) -> list[Note]:
    board = path.with_name("leaderboard.csv")
    if "model" not in frame or not board.is_file():
        return []
    try:
        rows = read_cells(board, needed=["win_rate"])
        theirs = dict(zip(rows.iloc[:, 0], as_numbers(rows["win_rate"], str(board)), strict=True))
    except ShotstatsError as error:
        return [unreadable_note(board, error, "the win rates are unchecked")]
    ours = {str(name): 100 * rate for name, rate in frame.groupby("model")[WIN].mean().items()}
    listed = [name for name in ours if name in theirs]
    short = short_names(listed)
    problems = [
        f"the win rate of {short.get(name, name)} is {ours[name]:.4g}, not {theirs[name]:.4g}"
        for name in listed
        if not math.isclose(ours[name], theirs[name], abs_tol=0.006)
    ]
    return [totals_note("AlpacaEval", path, problems)] if listed else []
