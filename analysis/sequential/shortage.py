"""Whether a contrast can still get a verdict from the items, paraphrases and sets that exist.

More scoring removes only a part of an estimate's variance. The rest is lasting: it comes from
having so many items, and no more.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import ndtri

from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE, widening
from shotstats.analysis.levels import rows_of
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison
from shotstats.analysis.sequential.looks import FINAL
from shotstats.design.factors import CLUSTER, ITEM, PHRASE, SET

_DOUBT = 1.5  # standard deviations, by which what is to come may be better than it looks
_NEARLY_ALL = 0.9
_WORTH_NAMING = 0.2
_SETS_A_PHRASE = 3
_FEWEST_ITEMS = 100  # without sets, for their variance to be believed


@dataclass(frozen=True, kw_only=True)
class Stock:
    """All that one task has for a contrast.

    Attributes
    ----------
    counts
        By factor, how many values there are. One that cannot run out is left out.
    single
        The level that has one sentence, if the other has paraphrases.
    once
        No item can be scored a second time.
    """

    counts: Mapping[str, int]
    single: str | None = None
    once: bool = False


@dataclass(frozen=True, kw_only=True)
class Shortage:
    """Why a contrast cannot be shown to be equivalent.

    Attributes
    ----------
    needs
        For each factor that is short, how many there are and how many would give a verdict
        whatever the effect.
    hopeless
        Nor is it likely to be shown to differ, however long the run.
    """

    needs: Mapping[str, tuple[int, int]]
    single: str | None
    hopeless: bool


def shortage(
    whole: Comparison,
    parts: Sequence[tuple[Comparison, Stock]],
    frame: pd.DataFrame,
    question: Question,
    *,
    spent: bool,
) -> Shortage | None:
    """Judge a contrast, which is the mean of ``parts``; ``None`` if more scoring may well do.

    ``spent`` says that there is nothing left to score.
    """
    stock, margin = parts[0][1], question.margin or 0
    n_sets, most_sets = whole.scope.n_sets, stock.counts.get(SET.name, math.inf)
    n_items = sum(own.counts[ITEM.name] for _, own in parts)
    needed = min(SETS_FOR_EQUIVALENCE, most_sets) if n_sets else min(_FEWEST_ITEMS, n_items)
    if (n_sets or whole.scope.n_items) < needed and not spent:
        return None
    lasting = dict.fromkeys((CLUSTER.name, ITEM.name, PHRASE.name, SET.name), 0.0)
    for each, own in parts:
        for name, variance in _lasting(each, own, frame, question).items():
            lasting[name] += variance / len(parts) ** 2
    if not n_sets:  # more repeats show no more items that differ
        of_items = sum(whole.corrections.allowances.get(name, 0) for name in ("ties", "rare_rate"))
        lasting[ITEM.name] += of_items * (whole.scope.n_items / n_items) ** 2
    total, look = whole.test_se**2, replace(whole.look or FINAL, share=1.0)
    floor = total if spent else min(sum(lasting.values()), total)
    passing, df = total - floor, max(whole.test_df, 1)
    least = max(floor - _DOUBT * math.sqrt((4 * floor * passing + 2 * passing**2) / df), 0)
    reach = look.critical(question.alpha, df) * math.sqrt(least)
    few_sets = most_sets < SETS_FOR_EQUIVALENCE
    spent = floor >= _NEARLY_ALL * total
    if reach < margin and not (few_sets or spent):
        return None
    may_differ = abs(whole.estimate) + _DOUBT * math.sqrt(total - least) > reach
    # An interval that is narrower than the margin lies inside it, or else excludes zero.
    times = floor / (margin / 2 / ndtri(look.alpha(question.alpha) / 2)) ** 2
    needs = {}
    for name, variance in lasting.items():
        has = n_items if name == ITEM.name else stock.counts.get(name, 0)
        # A sentence with no paraphrases counts as much as a whole sample of one.
        scale = 2 * has / (has + 1) if name == PHRASE.name and stock.single else has
        if variance > _WORTH_NAMING * sum(lasting.values()):
            needs[name] = has, max(math.ceil(scale * times), has + 1)
    if few_sets:
        needs[SET.name] = int(most_sets), max(needs.get(SET.name, (0, 0))[1], SETS_FOR_EQUIVALENCE)
    single = stock.single if PHRASE.name in needs else None
    hopeless = whole.too_few or spent or not may_differ
    return Shortage(needs=needs, single=single, hopeless=hopeless)


def _lasting(
    each: Comparison, stock: Stock, frame: pd.DataFrame, question: Question
) -> dict[str, float]:
    """By factor, the variance of one task's estimate that will be left when all is scored."""
    variances, counts, found = each.components.variances, stock.counts, {}
    if n := counts.get(PHRASE.name, 0):
        between = variances.get(PHRASE.name, 0)
        if each.scope.n_sets:  # until each has had a few sets, theirs cannot be told from it
            between *= each.scope.n_sets >= min(_SETS_A_PHRASE * n, counts.get(SET.name, math.inf))
        else:  # each level's paraphrases' means hold the noise of their items
            between -= (2 - bool(stock.single)) * variances.get(ITEM.name, 0) * n / each.n_pairs
        loading = (1 / n + bool(stock.single)) * widening(n) ** 2
        found[PHRASE.name] = max(between, 0) * loading
    if n := counts.get(SET.name, 0):
        found[SET.name] = variances.get(SET.name, 0) / n
    if n := counts.get(CLUSTER.name, 0):
        found[CLUSTER.name] = variances.get(CLUSTER.name, 0) / n
    term = ":".join([CLUSTER.name] * bool(each.scope.count(CLUSTER)) + [ITEM.name])
    of_items = variances.get(term, 0)
    if each.scope.n_sets > 1:  # until items come round again, their variance is mixed with noise
        of_items *= each.n_pairs >= 1.5 * each.scope.n_items or stock.once
    elif not stock.once:
        of_items = max(of_items - _noise(each, frame, question), 0)
    found[ITEM.name] = of_items / counts[ITEM.name]
    wider = widening(counts[SET.name]) ** 2 if SET.name in counts else 1
    return {name: wider * variance for name, variance in found.items()}


def _noise(each: Comparison, frame: pd.DataFrame, question: Question) -> float:
    """What repeats and paraphrases add to the variance of one item's difference, on average."""
    rows = rows_of(frame, each.group)
    rows = rows[rows[question.factor].isin([each.level, each.baseline])]
    cells = (
        rows[question.outcome]
        .astype(float)
        .groupby([rows[question.factor], rows[ITEM.name]], observed=True)
    )
    by_level = (cells.var() / cells.count()).groupby(level=0, observed=True).mean()
    return float(by_level.sum()) if by_level.notna().any() else math.inf
