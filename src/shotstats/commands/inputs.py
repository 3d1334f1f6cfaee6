"""The options that every analysis command shares, and the table and question that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypedDict, Unpack

import pandas as pd

from shotstats.analysis.question import Question
from shotstats.table import Table

TableLike = str | PathLike[str] | pd.DataFrame


class TableOptions(TypedDict, total=False):
    """Keyword arguments of every function that analyses a table."""

    factor: str
    baseline: str | None
    outcome: str | None
    lower_is_better: bool
    by: str | Sequence[str]
    column: Mapping[str, str]
    margin: float | str | None
    alpha: float
    seed: int


@dataclass(frozen=True)
class Inputs:
    """A table, what is asked of it, and the seed of any resampling."""

    table: Table
    question: Question
    seed: int


def prepare(tables: Sequence[TableLike], **options: Unpack[TableOptions]) -> Inputs:
    """Read and stack ``tables``, and settle the question from the options and their defaults."""
    raise NotImplementedError
