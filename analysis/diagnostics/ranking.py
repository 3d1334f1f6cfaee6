"""Did a level change how the model ranks the items, or only where it draws the line?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.diagnostics.predictions import Predictions, read_predictions
from shotstats.analysis.levels import group_columns
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons
from shotstats.analysis.scale import PLAIN
from shotstats.analysis.stats.arrays import Codes, Flags, Floats, combine, lookup
from shotstats.design.columns import LOG_PROBABILITY, REPEAT
from shotstats.design.factors import ITEM
from shotstats.errors import ShotstatsError


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Each level against the baseline, on what a threshold cannot change and on what it does.

    Attributes
    ----------
    auc
        The outcome is a prompt's area under the ROC curve.
    lean
        With two classes, the outcome is the log-odds of the second over the first. It is
        ``None`` for a calibrated outcome, since calibration is itself such a shift.
    """

    classes: tuple[str, ...]
    auc: Comparisons
    lean: Comparisons | None


def ranking(frame: pd.DataFrame, question: Question) -> Ranking | None:
    """Compare the levels' AUC, which no shift in a label's log-probability can change.

    With more than two classes it is the mean AUC of every pair of classes (Hand and Till 2001),
    each pair ranked by the difference of its two log-probabilities.

    Each row gets a pseudo-value from its placement among the other classes' rows of the same
    prompt (DeLong et al. 1988). Their mean is the prompt's AUC and their variance is its
    sampling variance, so `compare` gives an interval that covers new sets and new items.

    Needs the ``logprob_`` columns or, for two classes, ``log_odds``.

    Examples
    --------
    >>> frame = pd.DataFrame({"item": range(20), "label": ["x", "y"] * 10, "prediction": "x"})
    >>> frame["correct"], frame["logprob_x"], frame["logprob_y"] = 1, 0.0, np.arange(20.0)
    >>> shifted = frame.assign(logprob_x=3.0)
    >>> both = pd.concat([frame.assign(wording="a"), shifted.assign(wording="b")])
    >>> result = ranking(both, Question(baseline="a"))
    >>> result.auc.comparisons[0].estimate, result.lean.comparisons[0].estimate
    (0.0, -3.0)
    """
    levels = list(read_predictions(frame, question))
    scores = _scores(frame, levels) if levels and ITEM.name in frame else None
    if scores is None:
        return None
    classes, auc = levels[0].classes, np.full(len(frame), np.nan)
    for level in levels:
        known = np.isfinite(scores[level.rows]).all(axis=1)
        rows = level.rows[known]
        auc[rows] = auc_pseudo_values(scores[rows], level.label[known], level.prompt[known])
    columns = {*group_columns(frame, question), question.factor, *question.design.names, REPEAT}
    design = frame[[name for name in frame if name in columns]]
    asked = replace(question, outcome="value", better="higher", margin=None, unit=None)
    try:
        areas = compare(design.assign(value=auc), asked)
    except ShotstatsError:  # No prompt has items of two classes.
        return None
    lean = None
    if len(classes) == 2 and not question.outcome.endswith("_calibrated"):
        odds = np.where(np.isnan(auc), np.nan, scores[:, 1] - scores[:, 0])
        lean = compare(design.assign(value=odds), replace(asked, better="unknown"))
    areas, lean = replace(areas, scale=PLAIN), lean and replace(lean, scale=PLAIN)
    return Ranking(classes=classes, auc=areas, lean=lean)


def auc_pseudo_values(scores: Floats, labels: Codes, prompts: Codes) -> Floats:
    """Return a value a row whose mean in each prompt is its AUC; NaN if it has one class.

    ``scores`` has shape (rows, classes).

    Examples
    --------
    >>> scores = np.array([[0, 0.1], [0, 0.4], [0, 0.35], [0, 0.8]])
    >>> auc_pseudo_values(scores, np.array([0, 0, 1, 1]), np.zeros(4, int))
    array([1.25, 0.25, 0.25, 1.25])
    """
    n_rows, n_classes = np.bincount(prompts), scores.shape[1]
    total, n_pairs, influence = np.zeros(len(n_rows)), np.zeros(len(n_rows)), np.zeros(len(labels))
    for j in np.unique(labels)[:-1]:
        # Class j against every later class k at once: each of its rows is in all of those pairs.
        own, later = np.flatnonzero(labels == j), np.flatnonzero(labels > j)
        rows = np.concatenate([own.repeat(n_classes - j - 1), later])
        k = np.concatenate([np.tile(np.arange(j + 1, n_classes), len(own)), labels[later]])
        pair = combine((prompts[rows], k), len(rows))  # of classes, in one prompt
        placed, n_own = _placements(scores[rows, k] - scores[rows, j], labels[rows] == k, pair)
        area, prompt = np.bincount(pair, placed / n_own / 2), lookup(pair, prompts[rows])
        has_both = ~np.isnan(area)
        total += np.bincount(prompt[has_both], area[has_both], len(n_rows))
        n_pairs += np.bincount(prompt[has_both], minlength=len(n_rows))
        pull = np.where(has_both[pair], (placed - area[pair]) / n_own, 0)
        influence += np.bincount(rows, pull, len(labels)) * n_rows[prompts]
    values: Floats = (total[prompts] + influence) / np.where(n_pairs, n_pairs, np.nan)[prompts]
    return values


def _placements(score: Floats, is_upper: Flags, pair: Codes) -> tuple[Floats, Floats]:
    """Each row's share of the other class that it is rightly ranked against; its class's size."""
    order = np.argsort(score)
    # NumPy sorts 16-bit numbers by radix.
    order = order[np.argsort(pair[order].astype(np.min_scalar_type(pair.max())), kind="stable")]
    tie = np.zeros(len(score), dtype=np.intp)  # numbers the runs of equal scores within a pair
    tie[order[1:]] = np.cumsum((np.diff(score[order]) != 0) | (np.diff(pair[order]) != 0))
    tied, sizes = (
        np.bincount(2 * each + is_upper, minlength=2 * each.max() + 2).reshape(-1, 2)
        for each in (tie, pair)
    )
    other = 1 - is_upper
    others_below = (tied.cumsum(axis=0) - tied / 2)[tie, other]
    others_below -= (sizes.cumsum(axis=0) - sizes)[pair, other]
    below = others_below / np.where(sizes, sizes, np.nan)[pair, other]
    return np.where(is_upper, below, 1 - below), sizes[pair, 1 - other].astype(float)


def _scores(frame: pd.DataFrame, levels: list[Predictions]) -> Floats | None:
    """Each class's log-probability in each row, give or take a constant a row."""

    def numbers(name: str) -> Floats:
        return pd.to_numeric(frame[name], errors="coerce").to_numpy(float, na_value=np.nan)

    names = [LOG_PROBABILITY + name for name in levels[0].classes]
    if set(names) <= set(frame):
        return np.column_stack([numbers(name) for name in names])
    # With a third answer on offer, the log-odds are not those of one class over the other.
    if len(names) > 2 or "log_odds" not in frame or any(2 in level.prediction for level in levels):
        return None
    scores, odds = np.zeros((len(frame), 2)), numbers("log_odds")
    for level in levels:
        scores[level.rows, level.label] = odds[level.rows]
    return scores
