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
    normalised
        Adds the prediction by log-probability a character, for words that differ in length.
    """

    target: str
    words: tuple[tuple[str, str], ...]
    gap: str
    normalised: bool = False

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
    ) -> tuple[Floats, Floats, tuple[str, ...]]:
        """Return the log-probabilities, (items, classes), the log prior and the labels."""
        by_class = [self._asked.index(label) for label in self.labels]
        prior = _log_prior(np.array(stand_ins))
        return np.array(answers)[:, by_class], prior[by_class], self.labels

    def outcomes(
        self, frame: pd.DataFrame, prompts: Sequence[tuple[Floats, Floats, tuple[str, ...]]]
    ) -> dict[str, Any]:
        """Predict each row's class, raw and calibrated."""
        each, priors, labels = zip(*prompts, strict=True)
        raw, classes = np.concatenate(each), self._classes  # (rows, classes)
        calibrated = raw - np.repeat(priors, list(map(len, each)), axis=0)
        columns = predicted(raw, frame["label"], classes)
        columns |= predicted(calibrated, frame["label"], classes, "_calibrated")
        if self.normalised:
            scores = np.concatenate(list(map(per_character, each, labels)))
            columns |= predicted(scores, frame["label"], classes, "_norm", odds=False)
        for name, column in zip(classes, raw.T, strict=True):
            columns[LOG_PROBABILITY + name] = column
        return columns | {"label_mass": np.exp(raw).sum(axis=1)}

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        labels = [row[self.target] for row in rows]
        return {"label": pd.Categorical(labels, categories=self._classes)}

    def export_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        return {"choices": json.dumps(dict(self.words))}

    @property
    def _classes(self) -> list[str]:
        return sorted(name for name, _ in self.words)


def predicted(
    scores: Floats, label: pd.Series, names: list[str], suffix: str = "", *, odds: bool = True
) -> dict[str, Any]:
    """Return the columns that follow from scores of shape (rows, names). The first best wins."""
    right, best = label.cat.set_categories(names).cat.codes.to_numpy(), scores.argmax(axis=1)
    columns: dict[str, Any] = {
        f"prediction{suffix}": pd.Categorical.from_codes(best, categories=pd.Index(names)),
        f"correct{suffix}": (best == right).astype(np.int8),
    }
    if odds:
        is_right = right[:, None] == np.arange(len(names))
        best_other = np.where(is_right, -np.inf, scores).max(axis=1)
        columns[f"log_odds{suffix}"] = scores[is_right] - best_other
    return columns


def per_character(scores: Floats, labels: Sequence[str]) -> Floats:
    """Divide by each label's characters, without its space, as lm-eval's ``acc_norm`` does."""
    normalised: Floats = scores / [len(label.strip()) for label in labels]
    return normalised


def _log_prior(stand_ins: Floats) -> Floats:
    """The log of the labels' mean share, from log-probabilities of shape (stand-ins, labels)."""
    shares = stand_ins - np.logaddexp.reduce(stand_ins, axis=1, keepdims=True)
    prior: Floats = np.logaddexp.reduce(shares, axis=0) - np.log(len(shares))
    return prior
