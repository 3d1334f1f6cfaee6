"""A cell that holds a list of scores, as a row for each."""

import numpy as np

from shotstats.design.columns import APART, REPEAT
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.columns import ITEM_NAMES
from shotstats.readers.tables.values import cell_codes, n_cells

_LIST = r"(?s)\[.*\]"


def one_score_a_row(part: Part, outcome: str, request: ReadOptions) -> Part:
    """Unpack the lists of an outcome: into items if a row is a prompt, and else into reruns."""
    frame = part.frame
    if frame[outcome].dtype.kind in "biuf":
        return part
    cells = text_column(frame[outcome])
    if not cells.str.startswith("[").any():
        return part
    named = (request.factor, "wording", *APART, *request.groups, *request.design_columns)
    keys = [name for name in dict.fromkeys(named) if name and name in frame]
    items = [name for name in frame.columns if column_key(name) in (ITEM.name, *ITEM_NAMES)]
    for name in (*keys, *items):
        if text_column(frame[name]).str.fullmatch(r"(?s)\[.*,.*\]").all():
            raise ShotstatsError(
                f"In {part.title}, both {outcome!r} and {name!r} hold lists. Write one row for "
                "each score."
            )
    cells = cells.str.strip()
    inner = cells.mask(cells.str.fullmatch(_LIST), cells.str[1:-1].str.strip())
    # A comma that is a decimal mark stands before a semicolon, and its list is refused.
    scores = inner.str.split(r"\s*,\s*|\s+", regex=True)
    rows = frame.assign(**{outcome: scores}).explode(outcome)
    rows[outcome] = text_column(rows[outcome]).str.strip("'\"")
    place = rows.groupby(level=0).cumcount().to_numpy()
    # A column such as "prompt" names the item only if it tells apart the rows of a prompt.
    rows_are_items = ITEM.name in frame or n_cells(frame, keys) < len(frame)
    if rows_are_items:
        meaning = "reruns of its row, which are averaged"
        earlier = cell_codes(rows, [REPEAT] if REPEAT in rows else [])
        rows = rows.assign(**{REPEAT: earlier * (place.max() + 1) + place})
        rows = rows if items else rows.assign(**{ITEM.name: rows.index})
    elif scores[cells != ""].map(len).nunique() == 1:
        meaning = "items, paired by their place in it"
        rows = rows.assign(**{ITEM.name: place})
    else:
        meaning = "items of its own, as the lists differ in length"
        rows = rows.assign(**{ITEM.name: np.arange(len(rows))})
    template = "In {file}, each list in {outcome!r} is taken as {meaning}."
    note = Note("score_lists", template, file=part.file, outcome=outcome, meaning=meaning)
    return part.having(rows.reset_index(drop=True), note)
