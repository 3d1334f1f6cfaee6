"""From raw scores to the outcome columns of the long table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import LOG_PROBABILITY
from shotstats.metrics import METRICS, absent_word_share, score_answers
from shotstats.runs.generated import Answer

Floats = NDArray[np.float64]


def log_prior(content_free: Floats) -> Floats:
    """Return the log of the labels' mean share over the content-free items (Zhao et al. 2021).

    ``content_free`` holds log-probabilities, of shape (items, classes).
    """
    shares = content_free - np.logaddexp.reduce(content_free, axis=1, keepdims=True)
    prior: Floats = np.logaddexp.reduce(shares, axis=0) - np.log(len(shares))
    return prior


def label_outcomes(labels: pd.Series, log_probabilities: Floats, priors: Floats) -> dict[str, Any]:
    """Predict each row's class, raw and calibrated. The arrays have shape (rows, classes)."""
    classes, right = labels.cat.categories, labels.cat.codes.to_numpy()
    is_right = right[:, None] == np.arange(len(classes))
    columns: dict[str, Any] = {}
    for suffix, scores in ("", log_probabilities), ("_calibrated", log_probabilities - priors):
        best = scores.argmax(axis=1)
        best_other = np.where(is_right, -np.inf, scores).max(axis=1)
        columns[f"prediction{suffix}"] = pd.Categorical.from_codes(best, categories=classes)
        columns[f"correct{suffix}"] = (best == right).astype(np.int8)
        columns[f"log_odds{suffix}"] = scores[is_right] - best_other
    for name, column in zip(classes, log_probabilities.T, strict=True):
        columns[LOG_PROBABILITY + name] = column
    return columns | {"label_mass": np.exp(log_probabilities).sum(axis=1)}


def answer_outcomes(
    golds: pd.Series, answers: Sequence[Answer], sources: Sequence[str], metric: str
) -> dict[str, Any]:
    """Score generated answers by every metric. ``correct`` is a full score by ``metric``."""
    outputs = [answer.output for answer in answers]
    scores = score_answers(outputs, golds, list(METRICS))
    finishes = [answer.finish for answer in answers]
    return {
        "output": pd.array(outputs, dtype="str"),
        "raw_output": pd.array([answer.raw_output for answer in answers], dtype="str"),
        "finish": pd.Categorical(finishes, categories=["stop", "length", "end"]),
        "raw_complete": [answer.raw_complete for answer in answers],
        "correct": np.equal(scores[metric], 1).astype(np.int8),
        **scores,
        "absent_words": list(map(absent_word_share, outputs, sources)),
    }
