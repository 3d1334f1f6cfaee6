"""Intervals for a count of independent successes."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from shotstats.analysis.stats.bootstrap import Seed
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.wilson import wilson

_N_RESAMPLES = 199_999


@dataclass(frozen=True, kw_only=True)
class Count:
    """A rate and its intervals. Those that would have no width are ``None``."""

    successes: int
    trials: int
    estimate: float
    se: float
    alpha: float
    wilson: Interval
    bootstrap: Interval | None
    normal: Interval | None


def count_intervals(successes: int, trials: int, *, alpha: float = 0.05, rng: Seed = 0) -> Count:
    """Give Wilson's, the percentile bootstrap's and the normal interval. Assumes independence.

    Examples
    --------
    >>> result = count_intervals(255, 400)
    >>> round(result.se, 4), round(result.normal.low, 3), round(result.wilson.low, 4)
    (0.024, 0.59, 0.5893)
    """
    rate = successes / trials
    se = math.sqrt(rate * (1 - rate) / trials)
    half = -NormalDist().inv_cdf(alpha / 2) * se
    # Resampling 0s and 1s is drawing from a binomial, whatever the number of trials.
    means = np.random.default_rng(rng).binomial(trials, rate, _N_RESAMPLES) / trials
    low, high = np.quantile(means, [alpha / 2, 1 - alpha / 2]).tolist()
    return Count(
        successes=successes,
        trials=trials,
        estimate=rate,
        se=se,
        alpha=alpha,
        wilson=wilson(successes, trials, alpha=alpha),
        bootstrap=Interval(low, high) if low < high else None,
        normal=Interval(max(rate - half, 0), min(rate + half, 1)) if se else None,
    )
