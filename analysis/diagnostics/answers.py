"""Which labels the model answers with, and the prompts under which it gives only one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.diagnostics.predictions import Predictions, read_predictions
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group

#: A prompt has collapsed when it gives one answer to this share of its items or more...
COLLAPSE = 0.95
#: ...and has at least this many items.
FEWEST_ITEMS = 10


@dataclass(frozen=True, kw_only=True)
class AnswerShares:
    """One level's answers within one group, pooled over its rows.

    Attributes
    ----------
    predicted, true
        Each class's share of the predictions, and of the right answers.
    n_prompts
        The prompts with enough items to tell a collapse.
    collapsed
        For each class, how many of those prompts collapsed to it.
    """

    group: Group
    level: str
    predicted: Mapping[str, float]
    true: Mapping[str, float]
    n_prompts: int
    collapsed: Mapping[str, int]

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return max(self.true.values())

    @property
    def n_collapsed(self) -> int:
        """How many prompts collapsed to any class."""
        return sum(self.collapsed.values())


def answer_shares(frame: pd.DataFrame, question: Question) -> tuple[AnswerShares, ...]:
    """Count each level's predicted classes, and its prompts that collapsed to one of them.

    A prompt whose items are themselves nearly all of the class it gives has not collapsed.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "label": ["x", "y"] * 10, "prediction": "x"})
    >>> (shares,) = answer_shares(frame.assign(correct=[1, 0] * 10), Question())
    >>> shares.predicted, shares.majority_accuracy, shares.collapsed
    ({'x': 1.0, 'y': 0.0}, 0.5, {'x': 1, 'y': 0})
    """
    return tuple(map(_shares, read_predictions(frame, question)))


def _shares(level: Predictions) -> AnswerShares:
    predicted, true = level.counts(level.prediction), level.counts(level.label)
    n_items = true.sum(axis=1, keepdims=True)
    judged = n_items >= FEWEST_ITEMS
    collapsed = judged & (predicted / n_items >= COLLAPSE) & (true / n_items < COLLAPSE)
    shares = np.array([predicted.sum(axis=0), true.sum(axis=0)]) / len(level.rows)
    return AnswerShares(
        group=level.group,
        level=level.level,
        predicted=dict(zip(level.classes, shares[0].tolist(), strict=True)),
        true=dict(zip(level.classes, shares[1].tolist(), strict=True)),
        n_prompts=int(judged.sum()),
        collapsed=dict(zip(level.classes, collapsed.sum(axis=0).tolist(), strict=True)),
    )
