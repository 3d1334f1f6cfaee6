"""Multiple choice: each item has options of its own, and the prediction is the likeliest."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shotstats.tasks.labels import Floats, per_character, predicted
from shotstats.tasks.options import ORDER, letter, options_of
from shotstats.tasks.query import Query


@dataclass(frozen=True, kw_only=True)
class ChoiceKind:
    """A `TaskKind` whose raw result is the log-probability of each option, in the order shown.

    Attributes
    ----------
    target
        The column with the right option's letter.
    lettered
        The prompt lists the options, and their letters are scored. Otherwise their text is.
    gap
        The space that goes before either.
    width
        The most options that an item has.
    """

    target: str
    lettered: bool
    gap: str
    width: int

    labels = ()
    decoding = None
    stand_ins = ()

    def words(self, row: Mapping[str, str]) -> dict[str, str]:
        """Return what a model would answer for each of a row's options, by its letter."""
        return {name: name if self.lettered else text for name, text in options_of(row).items()}

    def example_answer(self, row: Mapping[str, str], shown: str | None) -> str:
        return self.words(row)[row[self.target]]

    def query(self, text: str, row: Mapping[str, str]) -> Query:
        return Query(text, tuple(self.gap + word for word in self.words(row).values()))

    def fullness(self, raw: list[float]) -> int:
        return 0

    def settle(self, raw: list[float]) -> list[float]:
        return raw

    def read(
        self, queries: Sequence[Query], answers: Sequence[Any], stand_ins: list[Any]
    ) -> tuple[Floats, Floats, Floats]:
        """Return the scores, plain and by character, each (items, width), and the letters' mass."""
        raw, normalised = np.full((2, len(queries), self.width), -np.inf)
        for row, (query, answer) in enumerate(zip(queries, answers, strict=True)):
            # Options of one text tie exactly, whatever the rounding, and the first is chosen.
            scores = np.array([answer[query.labels.index(each)] for each in query.labels])
            raw[row, : len(scores)] = scores
            normalised[row, : len(scores)] = per_character(scores, query.labels)
        return raw, normalised, np.exp(raw).sum(axis=1) * (1 if self.lettered else np.nan)

    def outcomes(
        self, frame: pd.DataFrame, prompts: Sequence[tuple[Floats, Floats, Floats]]
    ) -> dict[str, Any]:
        """Predict each row's option, by its log-probability and by that a character."""
        raw, normalised, mass = map(np.concatenate, zip(*prompts, strict=True))
        plain = predicted(raw, frame["label"], self._letters)
        by_character = predicted(normalised, frame["label"], self._letters, "_norm", odds=False)
        return plain | by_character | {"label_mass": mass}

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        return {
            "label": pd.Categorical([row[self.target] for row in rows], categories=self._letters),
            "n_options": np.array([row[ORDER].count(" ") + 1 for row in rows], dtype=np.int32),
            "option_order": pd.Categorical([row[ORDER] for row in rows]),
        }

    def export_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        return {"choices": [json.dumps(self.words(row)) for row in rows]}

    @property
    def _letters(self) -> list[str]:
        return list(map(letter, range(self.width)))
