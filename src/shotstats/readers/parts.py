"""What is asked of the readers, and what each input gives before all are stacked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from shotstats.design.columns import DESIGN
from shotstats.design.factors import DEFAULT_DESIGN, Design
from shotstats.design.notes import Note
from shotstats.table import Table

if TYPE_CHECKING:
    from shotstats.readers.logs.evidence import Evidence

#: The column that says which of several inputs a row is from.
FILE = "file"

#: In front of a yes-or-no outcome's name, this asks for its opposite.
NOT = "not "


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read the inputs. What is ``None`` or empty is settled from their content.

    Attributes
    ----------
    negated
        Those of the outcomes whose opposite is measured.
    groups
        Columns that split the rows, by which they are analysed apart or stratified.
    column
        Our name for a column, and the user's.
    split
        A column, and a pattern such as ``{item}__{model}`` that splits it into others.
    wide
        Whether the levels are columns.
    sheet
        Which table to read of a file that holds several.
    missing
        What the outcome holds where there is no score.
    unit
        The outcome's unit, if the user named one.
    answers
        Whether to keep the text of the answers in other tools' logs.
    quoted
        Whether to keep their items' text too, and the options that a model chose.
    scored
        Whether the table must have an outcome.
    design
        The factors that the table may have.
    named
        Columns that ``--fixed`` or ``--sampled`` names. Each is a factor, unless it stands for one.
    """

    factor: str | None = None
    baseline: str | None = None
    outcomes: tuple[str, ...] = ()
    negated: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    column: Mapping[str, str] = field(default_factory=dict)
    split: Mapping[str, str] = field(default_factory=dict)
    wide: bool = False
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    unit: str | None = None
    answers: bool = False
    quoted: bool = False
    scored: bool = True
    design: Design = DEFAULT_DESIGN
    named: tuple[str, ...] = ()

    @property
    def design_columns(self) -> tuple[str, ...]:
        """What places a row within its level."""
        return tuple(dict.fromkeys((*self.design.names, *DESIGN, *self.named)))


@dataclass(frozen=True)
class Part:
    """One input.

    Attributes
    ----------
    title
        What messages call it.
    name
        The level that the user said it is.
    run
        Shared by files that one run of a tool wrote, and which so make one level.
    renamed
        The new name of each wording that a log names by its prompt.
    evidence
        For a tool's log, what it shows of its prompts and items.
    semicolons
        Whether they stood between its cells, so that a point in a number may mark thousands.
    has_nulls
        Whether its format tells an empty text from no value.
    """

    table: Table
    title: str
    name: str | None = None
    run: str | None = None
    evidence: "Evidence | None" = None
    renamed: Mapping[str, str] = field(default_factory=dict)
    semicolons: bool = False
    has_nulls: bool = False

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @property
    def path(self) -> Path | None:
        return self.table.sources[0].path

    @property
    def file(self) -> Path | str:
        """What a note calls it."""
        return self.path or self.title

    def having(self, frame: pd.DataFrame, *notes: Note) -> Self:
        """Return this part with other rows, and with more notes."""
        return replace(self, table=self.table.having(frame, *notes))
