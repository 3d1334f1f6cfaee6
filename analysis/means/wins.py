"""Win rates from pairwise judgments, tested against one half."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from shotstats.analysis.contrasts.verdict import decide
from shotstats.analysis.estimate import estimate_mean, measure_phrases
from shotstats.analysis.inference import Inference, infer
from shotstats.analysis.levels import Level, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Verdict
from shotstats.analysis.stats.holm import holm
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.mixed.terms import CROSSED
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.stats.sign_test import SignTest, sign_test
from shotstats.analysis.stats.wilson import wilson

EVEN = 0.5
#: From this many judges on, a win rate speaks of new judges.
MANY_JUDGES = 5


@dataclass(frozen=True, kw_only=True)
class WinRate:
    """One level's share of wins against its opponent. A tie counts half.

    Attributes
    ----------
    low, high, pvalue
        One inference; the p-value is against `EVEN`.
    wins, losses, ties, n_missing
        Counts of judgments. A graded preference is a win if it is above one half.
    sign_test
        Over items, or over sets where there are any.
    """

    group: Group
    level: str
    opponent: str | None
    estimate: float
    se: float
    df: float
    low: float
    high: float
    pvalue: float
    pvalue_adjusted: float
    verdict: Verdict
    wins: int
    losses: int
    ties: int
    n_missing: int
    sign_test: SignTest
    n_items: int
    n_judges: int
    n_sets: int

    @property
    def n_judgments(self) -> int:
        return self.wins + self.losses + self.ties

    @property
    def too_few(self) -> bool:
        return self.df == 0


@dataclass(frozen=True)
class WinRates:
    """Every level's win rate. Holm's adjustment runs across them all."""

    question: Question
    rates: tuple[WinRate, ...]
    notes: tuple[str, ...]


def win_rates(frame: pd.DataFrame, question: Question) -> WinRates:
    """Estimate each level's win rate, counting items equally.

    Judgments of one item are averaged. Judges are crossed with items as a random effect, when
    the table's ``phrase`` is its ``judge``. With one win or loss an item, the interval is
    Wilson's and the test is its score test; otherwise both rest on Student's t.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "new", "win": [1, 0, 0.5, None]})
    >>> (rate,) = win_rates(frame, Question(outcome="win")).rates
    >>> rate.estimate, rate.n_judgments, rate.n_missing, rate.pvalue
    (0.5, 3, 1, 1.0)
    """
    if "item" not in frame:
        frame = frame.assign(item=np.arange(len(frame)))
    judged = "judge" in frame and "phrase" in frame and frame["phrase"].equals(frame["judge"])
    table, rates = split(frame, question), []
    for group, levels in table.groups:
        rows = rows_of(frame, group)
        by_level = dict(list(rows.groupby(rows[question.factor].astype("str"))))
        rates += [
            _rate(level, by_level[name], group, question, judged) for name, level in levels.items()
        ]
    adjusted = holm(np.array([rate.pvalue for rate in rates])).tolist()
    decided = (_decided(*pair, question) for pair in zip(rates, adjusted, strict=True))
    return WinRates(question, tuple(decided), table.notes)


def rows_of(frame: pd.DataFrame, group: Group) -> pd.DataFrame:
    """Return the rows of one group."""
    for name, value in group.items():
        frame = frame[frame[name] == value]
    return frame


def _rate(
    level: Level, rows: pd.DataFrame, group: Group, question: Question, judged: bool
) -> WinRate:
    lead = replace(level.observations, values=level.observations.values - EVEN)
    test, sample = _test(lead, level, judged), lead.mean_over("phrase")
    low, high = (float(np.clip(EVEN + end[0], 0, 1)) for end in test.interval(question.alpha))
    pvalue, n = float(test.pvalue()[0]), len(sample)
    independent = lead.count("item") == level.n_rows > 1 >= max(map(lead.count, ("set", "phrase")))
    if independent and (np.abs(lead.values) == EVEN).all():
        score = wilson(int(np.sum(lead.values > 0)), n, alpha=question.alpha)
        low, high = score.low, score.high
        pvalue = 2 * float(ndtr(-abs(lead.values.mean()) / EVEN * np.sqrt(n)))
    judgments = sign_test(rows[question.outcome].dropna() - EVEN)
    units = sample.by_set() if sample.count("set") > 1 else sample.mean_by("item")
    opponents = rows["opponent"].dropna().unique() if "opponent" in rows else []
    return WinRate(
        group=group,
        level=level.name,
        opponent=str(opponents[0]) if len(opponents) == 1 else None,
        estimate=EVEN + float(test.estimate[0]),
        se=float(test.se[0]),
        df=float(test.df[0]),
        low=low,
        high=high,
        pvalue=pvalue,
        pvalue_adjusted=1.0,
        verdict="inconclusive",
        wins=judgments.wins,
        losses=judgments.losses,
        ties=judgments.ties,
        n_missing=level.n_missing,
        sign_test=sign_test(units.values, tolerance=1e-12),
        n_items=lead.count("item"),
        n_judges=lead.count("phrase") if judged else 0,
        n_sets=lead.count("set"),
    )


def _test(lead: Observations, level: Level, judged: bool) -> Inference:
    """Test the mean of ``lead``, which is the outcome less one half."""
    if lead.count("set") < 2:
        lead = lead.mean_by("phrase", "item")
    if not judged or lead.count("phrase") < 2 or "set" in lead.codes:
        phrases, sample = measure_phrases(lead, span=1.0), lead.mean_over("phrase")
        return estimate_mean(
            sample, span=1.0, phrases=phrases, all_orders=level.all_orders, equal_sets=True
        ).inference
    # Judges take the place of sets, but items count equally, however the work was shared out.
    crossed = Observations({"set": lead.codes["phrase"], "item": lead.codes["item"]}, lead.values)
    items, design = crossed.index("item"), Layout(crossed, CROSSED)
    weights = 1 / (np.bincount(items)[items] * crossed.count("item"))
    test = infer(
        np.array([weights @ crossed.values]),
        fit_reml(design).combined(design.loadings(weights)),
        set_means=None,
        item_means=crossed.mean_by("item").values[None],
        span=1.0,
    )
    judges = crossed.count("set")
    # Satterthwaite's df is too high when the judges' variance is underestimated. Below five
    # judges the cap would leave no interval, so the result speaks of these judges instead.
    return replace(test, df=np.minimum(test.df, judges - 1)) if judges >= MANY_JUDGES else test


def _decided(rate: WinRate, adjusted: float, question: Question) -> WinRate:
    lead = Interval(rate.low - EVEN, rate.high - EVEN)
    verdict = decide(rate.estimate - EVEN, lead, adjusted, rate.n_sets, question)
    return replace(rate, pvalue_adjusted=adjusted, verdict=verdict)
