"""What a kind of task must do: turn an item into a query, and raw results into outcome columns."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import pandas as pd

from shotstats.tasks.query import Decoding, Query


class TaskKind(Protocol):
    """A kind of task, as one wording asks it. It is hashable, and equal ones ask alike.

    A raw result is what a back end gave for one query, as JSON holds it.
    """

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that all items share, if any, in the order of the classes."""

    @property
    def decoding(self) -> Decoding | None:
        """How replies are generated, if any are."""

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """Texts that fill the template in place of an item, and are asked after every prefix."""

    def example_answer(self, row: Mapping[str, str], shown: str | None) -> str:
        """Return what fills an example's slot. ``shown`` is the class that was drawn for it."""

    def query(self, text: str, row: Mapping[str, str]) -> Query:
        """Return what is asked of an item, given its row and the template filled with it."""

    def fullness(self, raw: Any) -> int:
        """Rank the stored results of one query. The highest counts."""

    def settle(self, raw: Any) -> Any | None:
        """Return what a raw result answers, or ``None`` if the query must be asked again."""

    def read(self, queries: Sequence[Query], answers: Sequence[Any], stand_ins: list[Any]) -> Any:
        """Gather one prompt's settled answers, and those of its stand-ins, for `outcomes`."""

    def outcomes(self, frame: pd.DataFrame, prompts: Sequence[Any]) -> dict[str, Any]:
        """Return the outcome columns of ``frame``, given what was `read` of each of its prompts.

        For speed, the prompts of all wordings that have this type of kind come together.
        """

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        """Return the table's columns that hold the items' right answers."""

    def export_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        """Return what exported prompts must carry for their replies to be scored.

        A column is one value for all the rows, or a list.
        """
