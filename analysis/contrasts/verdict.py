"""Holm's adjustment and the four verdicts."""

import numpy as np

from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.question import Question
from shotstats.analysis.results import Interval, Verdict
from shotstats.analysis.stats.arrays import Floats


def holm(pvalues: Floats) -> Floats:
    """Adjust along the last axis (Holm 1979). Loading statsmodels for this would take 0.5 s.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.3]))
    array([0.08, 0.03, 0.3 ])
    """
    order = np.argsort(pvalues, axis=-1)
    steps = np.take_along_axis(pvalues, order, -1) * np.arange(pvalues.shape[-1], 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(steps, axis=-1), 1.0)
    return np.take_along_axis(adjusted, np.argsort(order, axis=-1), -1)


def gain(question: Question) -> float:
    """The sign of a change for the better. An unknown direction counts as higher."""
    return -1.0 if question.better == "lower" else 1.0


def decide(
    estimate: float, interval: Interval, pvalue_adjusted: float, n_sets: int, question: Question
) -> Verdict:
    """Give the verdict of one contrast. ``n_sets`` is 0 when the design has none."""
    if pvalue_adjusted < question.alpha:
        return "better" if gain(question) * estimate > 0 else "worse"
    if within_margin(interval, question) and not 0 < n_sets < SETS_FOR_EQUIVALENCE:
        return "equivalent"
    return "inconclusive"


def within_margin(interval: Interval, question: Question) -> bool:
    """Whether a margin was given and the whole interval lies inside it."""
    margin = question.margin
    return margin is not None and -margin < interval.low and interval.high < margin
