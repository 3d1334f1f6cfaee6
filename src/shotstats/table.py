"""The long table: one row per prediction, with where it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

#: Analysed apart, never pooled, unless one of them is the factor.
APART = ("model", "shots", "task", "filter")

#: What was sampled. ``order`` is nested in ``set``, and ``phrase`` in ``wording``.
DESIGN = ("phrase", "set", "order", "item", "repeat")

#: Hashes of content that a run folder adds, so that runs can be stacked whatever their
#: numbering. ``prompt_key`` is equal for two rows exactly when the same model was given
#: the same text and label words.
KEYS = ("phrase_key", "set_key", "order_key", "item_key", "prompt_key")

#: Each class has a column of this prefix and its name, with its label's log-probability.
LOG_PROBABILITY = "logprob_"

#: The outcome of pairwise judgments: 1 for a win, 0 for a loss and a half for a tie.
WIN = "win"


@dataclass(frozen=True)
class Source:
    """One input of a table.

    Attributes
    ----------
    kind
        ``"run"`` for a run folder, else the file's format or the tool that wrote it.
    path
        ``None`` for a data frame.
    """

    kind: str
    path: Path | None
    n_rows: int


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
    item_columns
        The columns that describe the item, by which results may be split.
    """

    frame: pd.DataFrame
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    outcome: str | None = None
    baseline: str | None = None
    margin: float | None = None
    better: Literal["higher", "lower"] | None = None
    item_columns: tuple[str, ...] = ()
