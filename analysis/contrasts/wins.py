"""Win rates from pairwise judgments, each a contrast against one half."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from shotstats.analysis.contrasts.compare import comparison_of, judged, overall
from shotstats.analysis.contrasts.contrast import Contrast
from shotstats.analysis.estimate import Estimate
from shotstats.analysis.levels import Level, Split, rows_of, split
from shotstats.analysis.means.summary import estimate_level
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons, Corrections, Group, Judgments
from shotstats.analysis.sampling import OF_ITEMS, shared_part
from shotstats.analysis.scale import RATE
from shotstats.analysis.sequential.looks import FINAL
from shotstats.analysis.stats.sign_test import sign_test
from shotstats.analysis.stats.wilson import wilson
from shotstats.design.factors import ITEM, SET, TASK

EVEN = 0.5


def win_rates(frame: pd.DataFrame, question: Question) -> Comparisons:
    """Compare each level's win rate with one half. A tie counts half, and items count equally.

    With one win or loss an item, the interval is Wilson's and the test is its score test.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "new", "win": [1, 0, 0.5, None]})
    >>> (rate,) = win_rates(frame, Question(outcome="win")).comparisons
    >>> rate.level_mean, rate.estimate, rate.judgments.total, rate.pvalue
    (0.5, 0.0, 3, 1.0)
    """
    if ITEM.name not in frame:
        frame = frame.assign(**{ITEM.name: np.arange(len(frame))})
    table, found = replace(split(frame, question), span=1.0, scale=RATE), []
    for group, levels in table.groups:
        rows = rows_of(frame, group)
        by_level = dict(list(rows.groupby(rows[question.factor].astype("str"))))
        found += [
            _against_even(level, by_level[name], group, table, question)
            for name, level in levels.items()
        ]
    rates = judged([each for each, _ in found], table, question, table.notes)
    whole = overall([part for part in found if TASK.name in part[0].group], table, question)
    totals = tuple(_with_totals(each, rates) for each in whole.comparisons) if whole else ()
    return replace(rates, overall=whole and replace(whole, comparisons=totals))


def _with_totals(whole: Comparison, rates: Comparisons) -> Comparison:
    """Give a win rate over tasks their judgments, and an interval that a rate can have."""
    parts = [each.judgments for each in rates.tasks_of(whole) if each.judgments]
    counts = (sum(column) for column in zip(*(astuple(part)[1:] for part in parts), strict=True))
    low, high = max(whole.low, -EVEN), min(whole.high, EVEN)
    return replace(whole, low=low, high=high, judgments=Judgments(parts[0].opponent, *counts))


def _against_even(
    level: Level, rows: pd.DataFrame, group: Group, table: Split, question: Question
) -> tuple[Comparison, Estimate]:
    lead = replace(level.observations, values=level.observations.values - EVEN)
    estimate, paired = (
        estimate_level(level, table, less=EVEN),
        shared_part(lead, table.design),
    )
    result = Contrast(
        estimate=estimate,
        differences=paired if paired.count(SET.name) > 1 else paired.mean_by(*OF_ITEMS),
        level_mean=EVEN + float(estimate.inference.estimate[0]),
        baseline_mean=EVEN,
        look=level.look,
    )
    opponents = rows["opponent"].dropna().unique() if "opponent" in rows else []
    opponent = str(opponents[0]) if len(opponents) == 1 else None
    each = comparison_of(result, group, level.name, opponent or f"{EVEN:.0%}", table, question)
    low, high, pvalue = max(each.low, -EVEN), min(each.high, EVEN), each.pvalue

    n, others = level.n_rows, (lead.count(name) for name in lead.codes if name != ITEM.name)
    if lead.count(ITEM.name) == n > 1 >= max(others, default=0) and all(abs(lead.values) == EVEN):
        look = each.look or FINAL
        score = wilson(int(np.sum(lead.values > 0)), n, alpha=look.alpha(question.alpha))
        low, high = score.low - EVEN, score.high - EVEN
        pvalue = look.pvalue(2 * float(ndtr(-abs(each.estimate) / EVEN * np.sqrt(n))))
        each = replace(each, test_se=EVEN / n**0.5, test_df=np.inf, corrections=Corrections())
    signs = sign_test(rows[question.outcome].dropna() - EVEN)
    judgments = Judgments(opponent, signs.wins, signs.losses, signs.ties, level.n_missing)
    each = replace(each, low=low, high=high, pvalue=pvalue, judgments=judgments)
    return replace(each, n_missing=level.n_missing), estimate
