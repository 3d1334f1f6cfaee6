"""From an estimate and its variance to an interval and a p-value, for many studies at once.

The test is Student's, on a standard error and degrees of freedom that carry our corrections:

    test_se = widening × √(se² + allowance)        test_df = min(df, most_df)
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.design.factors import ITEM, JUDGE, ORDER, Factor

#: With fewer sets than this, a rare set that differs is too easily missed to claim equivalence.
SETS_FOR_EQUIVALENCE = 30

#: With fewer sets than this, the interval is widened by `FEW_SETS_WIDENING`.
FEW_SETS = 10
FEW_SETS_WIDENING = 1.6

#: A rate this near to 0 or 1 may rest on a few items that were not drawn.
RARE = 0.05


@dataclass(frozen=True, kw_only=True)
class Inference:
    """The test of n studies of one design. Every array has shape (n,).

    Attributes
    ----------
    se, df
        As REML and Satterthwaite give them. ``df`` is 0 where no test is possible.
    allowance
        Variance for what the sample cannot show, as when its items are nearly all alike.
    widening, most_df
        See `widening`, and `infer`.
    """

    estimate: Floats
    se: Floats
    df: Floats
    allowance: Floats
    widening: float = 1.0
    most_df: float = math.inf

    @cached_property
    def test_se(self) -> Floats:
        """The standard error of the interval and the p-value."""
        se: Floats = self.widening * np.sqrt(self.se**2 + self.allowance)
        return np.maximum(se, np.finfo(float).tiny ** 0.25)

    @property
    def test_df(self) -> Floats:
        """Their degrees of freedom."""
        return np.minimum(self.df, self.most_df)

    def interval(self, alpha: float = 0.05) -> tuple[Floats, Floats]:
        """The lower and the upper ends, which exclude zero exactly when `pvalue` < ``alpha``."""
        half = np.where(self.df > 0, -self.test_se * stdtrit(self.test_df, alpha / 2), np.inf)
        return self.estimate - half, self.estimate + half

    def pvalue(self) -> Floats:
        """Two-sided, against zero."""
        t = np.abs(self.estimate) / self.test_se
        return np.where(self.df > 0, 2 * stdtr(self.test_df, -t), 1.0)


def infer(
    estimate: Floats,
    variance: Variance,
    sampled: Mapping[Factor, int],
    allowance: Floats | float = 0.0,
    least_df: Floats | float = 0.0,
) -> Inference:
    """Complete the test, given how many values each shared, sampled factor has.

    A variance that is estimated as zero gives Satterthwaite's rule nothing to doubt, so the degrees
    of freedom are at most those of a t test over the sets or the clusters. Five judges or more
    need no such cap, since they seldom differ much on which level is better.
    """
    uncapped = [ORDER.name, ITEM.name]
    uncapped += [f.name for f, n in sampled.items() if f.name == JUDGE.name and JUDGE.is_sampled(n)]
    outer = [n for factor, n in sampled.items() if factor.name not in uncapped]
    skewed = [n for factor, n in sampled.items() if factor.skewed]
    most_df = min((n - 1 for n in outer if n > 1), default=math.inf)
    df_if_constant = min(most_df, max(sampled.values(), default=1) - 1)
    df = np.where(variance.value > 0, variance.df, df_if_constant)
    return Inference(
        estimate=estimate,
        se=np.sqrt(variance.value),
        df=np.maximum(df, least_df) * (1 not in skewed),
        allowance=allowance + np.zeros_like(estimate),
        widening=max(
            (widening(n) if n >= FEW_SETS else FEW_SETS_WIDENING for n in skewed), default=1.0
        ),
        most_df=most_df,
    )


def fewest_df(shared: Variance, own: Sequence[int]) -> Floats:
    """The least df of a sum of the ``shared`` variance and those of samples of the sizes ``own``.

    The parts' errors are added as if independent, though they may cancel.
    """
    return np.minimum(np.where(shared.value > 0, shared.df, np.inf), min(own, default=1) - 1)


def widening(count: int) -> float:
    """How many times wider an interval is made for resting on ``count`` sets or paraphrases.

    Most sets change an effect little, and a few change it a lot. A sample that missed those shows
    a small variance and no skew, so no correction that reads the sample can help. The constants
    were chosen on the populations of the coverage benchmark.

    Examples
    --------
    >>> [round(widening(count), 2) for count in (10, 30, 100)]
    [1.3, 1.15, 1.05]
    """
    return 1 + 6 / (count + 10)


def tie_allowance(means: Floats, span: float) -> Floats:
    """Variance for items that differ but were not drawn, where most of ``means`` (n, items) tie.

    If none of n items differs, this gives about Wilson's bound for 0 of n, times ``span``. It
    fades as items that differ are seen, so that the test follows the exact one at small counts,
    and sooner if they differ only in part, as an item does that changes under a few of the sets.
    """
    n = means.shape[1]
    middle = np.sort(means, axis=1)[:, [(n - 1) // 2, n // 2]]  # several times quicker than median
    gaps = (means - (middle[:, :1] + middle[:, 1:]) / 2) / span
    m = (np.abs(gaps) > 1e-9).sum(axis=1)
    size = (1 + (gaps**2).sum(axis=1)) / (m + 1)  # mean square, with one imagined at full size
    return np.where(m < n / 2, (2 * span / n) ** 2 * np.exp(-((m / size / 6) ** 2)), 0.0)


def rare_allowance(n_items: int, rate: float) -> float:
    """Variance for one more item that always fails, or always passes, where that is rare.

    Repeats make such a rate look precise, though a few items may hold nearly all of it.

    Examples
    --------
    >>> [round(rare_allowance(100, rate) ** 0.5, 4) for rate in (0, 0.99, 0.05)]
    [0.01, 0.0089, 0.0]
    """
    return max(1 - min(rate, 1 - rate) / RARE, 0) / n_items**2


def skewness(values: Floats) -> Floats:
    """The bias-adjusted skewness of each row; 0 where it is undefined."""
    n = values.shape[1]
    if n < 3:
        return np.zeros(len(values))
    centred = values - values.mean(axis=1, keepdims=True)
    sd = centred.std(axis=1, keepdims=True)
    z = centred / np.where(sd > 1e-9 * np.abs(values).max(axis=1, keepdims=True), sd, np.inf)
    result: Floats = np.mean(z * z * z, axis=1) * np.sqrt(n * (n - 1)) / (n - 2)
    return result
