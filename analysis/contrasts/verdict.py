"""The four verdicts."""

from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE
from shotstats.analysis.question import Question
from shotstats.analysis.results import Verdict
from shotstats.analysis.stats.interval import Interval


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
