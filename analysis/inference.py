"""From an estimate and its variance to an interval and a p-value, for many studies at once.

Each end of the interval lies q + a(2q² + 1) standard errors from the estimate. Here q is the t
quantile, on at most S − 1 degrees of freedom for S sets, and a = g / (6√S) is the first
Cornish-Fisher correction of the t statistic for skewness g on that side (Johnson 1978).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.fit import Variance

#: With fewer sets than this, a rare set that differs is too easily missed to claim equivalence.
SETS_FOR_EQUIVALENCE = 30
#: With fewer sets than this, the interval is stretched.
FEW_SETS = 10

# A sample that missed the rare sets shows no skew, and that is just when it misleads. So a has
# a floor on both sides, which fades past 30 sets. A large g means that the rare sets were seen
# and have already raised the standard error, so a has a cap. Under these, from 10 sets up, a 95%
# interval is less than 1.25 times as wide as Satterthwaite's.
_LEAST_A, _MOST_A = 0.03, 0.07
_STRETCH = 1.4


@dataclass(frozen=True, kw_only=True)
class Inference:
    """The test of n studies of one design. Every array has shape (n,).

    Attributes
    ----------
    se, df
        As REML and Satterthwaite give them.
    n_sets
        0 when the design has no sets.
    skew
        Of the sets' means.
    allowance
        Variance that is added to ``se**2`` for the interval, as when the data are nearly all alike.
    """

    estimate: Floats
    se: Floats
    df: Floats
    n_sets: int
    skew: Floats
    allowance: Floats

    def interval(self, alpha: float = 0.05) -> tuple[Floats, Floats]:
        """The lower and the upper ends, which exclude zero exactly when `pvalue` < ``alpha``."""
        q = -stdtrit(self._df, alpha / 2)
        low, high = (
            self.estimate
            + side * self._scale * (q + self._skew_coefficient(side) * (2 * q * q + 1))
            for side in (-1.0, 1.0)
        )
        return np.where(self.df > 0, low, -np.inf), np.where(self.df > 0, high, np.inf)

    def pvalue(self) -> Floats:
        """Two-sided: the α at which the interval's nearer end touches zero."""
        a = self._skew_coefficient(-np.sign(self.estimate))
        t = np.maximum(np.abs(self.estimate) / self._scale - a, 0)
        q = 2 * t / (1 + np.sqrt(1 + 8 * a * t))  # the root of 2aq² + q = t
        return np.where(self.df > 0, 2 * stdtr(self._df, -q), 1.0)

    @property
    def _df(self) -> Floats:
        most = self.n_sets - 1 if self.n_sets > 1 else np.inf
        return np.where(self.df > 0, np.minimum(self.df, most), 1.0)

    @property
    def _scale(self) -> Floats:
        stretch = _STRETCH if 0 < self.n_sets < FEW_SETS else 1.0
        return np.maximum(
            np.sqrt(self.se**2 + self.allowance) * stretch, np.finfo(float).tiny ** 0.25
        )

    def _skew_coefficient(self, side: Floats | float) -> Floats:
        """The coefficient a, below the estimate (−1) or above it (1)."""
        if not self.n_sets:
            return np.zeros_like(self.estimate)
        least = _LEAST_A * min(1, SETS_FOR_EQUIVALENCE / self.n_sets)
        a = np.clip(side * self.skew / (6 * np.sqrt(self.n_sets)), least, _MOST_A)
        # The more the items and the noise decide the variance, the larger df, and the less skew.
        return np.asarray(a * self._df / np.maximum(self.df, self._df))


def infer(
    estimate: Floats,
    variance: Variance,
    *,
    set_means: Floats | None,
    item_means: Floats | None,
    span: float,
) -> Inference:
    """Complete the test from a fit and the means (n, sets) and (n, items) of what was sampled.

    ``span`` is the outcome's range, by which an item that was not drawn may differ.
    """
    n_sets = 0 if set_means is None else set_means.shape[1]
    allowance, n_items = np.zeros_like(estimate), 1
    if item_means is not None and item_means.shape[1] > 1:
        allowance, n_items = _tie_allowance(item_means, span), item_means.shape[1]
    elif set_means is not None and n_sets > 1:
        step = np.where(np.abs(estimate) > 1e-9 * span, estimate, span)
        allowance = np.where(variance.value > 0, 0.0, (2 * step / n_sets) ** 2)
    df = np.where(variance.value > 0, variance.df, (n_sets or n_items) - 1)
    return Inference(
        estimate=estimate,
        se=np.sqrt(variance.value),
        df=df * (n_sets != 1),
        n_sets=n_sets,
        skew=np.zeros_like(estimate) if set_means is None else skewness(set_means),
        allowance=allowance,
    )


def widening(means: Floats) -> float:
    """How many times Student's the longer arm of a 95% interval would be, if these were sets."""
    n, one = len(means), np.ones(1)
    skew = skewness(means[None])
    test = Inference(
        estimate=0 * one, se=one, df=(n - 1) * one, n_sets=n, skew=skew, allowance=0 * one
    )
    return float(np.abs(test.interval()).max() / stdtrit(n - 1, 0.975))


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


def _tie_allowance(means: Floats, span: float) -> Floats:
    """Variance for items that differ but were not drawn, where most of those drawn tie.

    If none of n items differs, this gives about Wilson's bound for 0 of n, times ``span``. It
    fades as items that differ are seen, so that the test follows the exact one at small counts,
    and sooner if they differ only in part, as an item does that changes under a few of the sets.
    """
    n = means.shape[1]
    gaps = (means - np.median(means, axis=1, keepdims=True)) / span
    m = np.sum(np.abs(gaps) > 1e-9, axis=1)
    size = (1 + np.sum(gaps**2, axis=1)) / (m + 1)  # mean square, with one imagined at full size
    return np.where(m < n / 2, (2 * span / n) ** 2 * np.exp(-((m / size / 6) ** 2)), 0.0)
