"""The long table: one row per prediction, with where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import pandas as pd

from shotstats.design.notes import Note


@dataclass(frozen=True)
class Source:
    """One input of a table.

    Attributes
    ----------
    kind
        ``"run"`` for a run folder, else the file's format or the tool that wrote it.
    path
        ``None`` for a data frame.
    name
        What the column ``file`` calls it, if the table has several.
    """

    kind: str
    path: Path | None
    n_rows: int
    name: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of predictions, and what their sources say about analysing them.

    Attributes
    ----------
    notes
        What a reader of the results must know: rows missing, totals that disagree.
    caveats
        Sentences on what the design leaves untested. They belong beside any verdict.
    outcome, baseline, margin, better
        The sources' own defaults, such as a study's ``[analysis]`` settings.
    fixed
        The columns whose groups, by the sources' own word, are all that there are.
    item_columns
        The columns that describe the item, by which results may be split.
    own_columns
        Those that a run or a reader of logs made, and which so are no attributes of the items.
    adopted
        The factor that each of some columns was taken for.
    row_items
        No column named the items, so each cluster's rows were paired in the order that they came.
    task_weights
        What each task counts for in an overall result; 1 unless it is named here.
    chosen_among
        How many candidates the level was picked from, on rows that are left out.
    """

    frame: pd.DataFrame
    sources: tuple[Source, ...] = ()
    notes: tuple[Note, ...] = ()
    caveats: tuple[Note, ...] = ()
    outcome: str | None = None
    baseline: str | None = None
    margin: float | None = None
    better: Literal["higher", "lower"] | None = None
    fixed: tuple[str, ...] = ()
    item_columns: tuple[str, ...] = ()
    own_columns: tuple[str, ...] = ()
    adopted: Mapping[str, str] = field(default_factory=dict)
    row_items: bool = False
    task_weights: Mapping[str, float] = field(default_factory=dict)
    chosen_among: int = 0

    def having(self, frame: pd.DataFrame, *notes: Note) -> Self:
        """Return this table with other rows, and with more notes."""
        return replace(self, frame=frame, notes=self.notes + notes)
