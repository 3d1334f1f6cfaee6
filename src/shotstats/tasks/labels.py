"""Classification by label words: the prediction is the class whose word is likeliest."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import LOG_PROBABILITY
from shotstats.tasks.query import Query

Floats = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class LabelKind:
    """A `TaskKind` whose raw result is the log-probability of each label, in sorted order.

    Attributes
    ----------
    target
        The data column with the right class.
    words
        Pairs of a class and its word, as the study gives them.
    gap
        The space that goes before a word.
    """

    target: str
    words: tuple[tuple[str, str], ...]
    gap: str

    decoding = None
    stand_ins = ("N/A", "", "[MASK]")  # of contextual calibration (Zhao et al. 2021)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.gap + word.strip() for _, word in sorted(self.words))

    @cached_property
    def _asked(self) -> tuple[str, ...]:
        return tuple(sorted(self.labels))

    def example_answer(self, row: Mapping[str, str], shown: str | None) -> str:
        return dict(self.words)[shown or row[self.target]].strip()

    def query(self, text: str, row: Mapping[str, str]) -> Query:
        return Query(text, self._asked)

    def fullness(self, raw: list[float]) -> int:
        return 0

    def settle(self, raw: list[float]) -> list[float]:
        return raw

    def read(
        self, queries: Sequence[Query], answers: Sequence[Any], stand_ins: list[Any]
    ) -> tuple[Floats, Floats]:
        """Return the log-probabilities, (items, classes), and the log prior, (classes,)."""
        by_class = [self._asked.index(label) for label in self.labels]
        return np.array(answers)[:, by_class], _log_prior(np.array(stand_ins))[by_class]

    def outcomes(
        self, frame: pd.DataFrame, prompts: Sequence[tuple[Floats, Floats]]
    ) -> dict[str, Any]:
        """Predict each row's class, raw and calibrated."""
        each, priors = zip(*prompts, strict=True)
        raw = np.concatenate(each)  # (rows, classes)
        calibrated = raw - np.repeat(priors, list(map(len, each)), axis=0)
        classes, right = frame["label"].cat.categories, frame["label"].cat.codes.to_numpy()
        is_right = right[:, None] == np.arange(len(classes))
        columns: dict[str, Any] = {}
        for suffix, scores in ("", raw), ("_calibrated", calibrated):
            best = scores.argmax(axis=1)
            best_other = np.where(is_right, -np.inf, scores).max(axis=1)
            columns[f"prediction{suffix}"] = pd.Categorical.from_codes(best, categories=classes)
            columns[f"correct{suffix}"] = (best == right).astype(np.int8)
            columns[f"log_odds{suffix}"] = scores[is_right] - best_other
        for name, column in zip(classes, raw.T, strict=True):
            columns[LOG_PROBABILITY + name] = column
        return columns | {"label_mass": np.exp(raw).sum(axis=1)}

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        classes = sorted(name for name, _ in self.words)
        return {"label": pd.Categorical([row[self.target] for row in rows], categories=classes)}

    def export_columns(self) -> dict[str, str]:
        return {"choices": json.dumps(dict(self.words))}


def _log_prior(stand_ins: Floats) -> Floats:
    """The log of the labels' mean share, from log-probabilities of shape (stand-ins, labels)."""
    shares = stand_ins - np.logaddexp.reduce(stand_ins, axis=1, keepdims=True)
    prior: Floats = np.logaddexp.reduce(shares, axis=0) - np.log(len(shares))
    return prior
