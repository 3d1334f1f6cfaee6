"""Wilson's interval for a count of independent successes."""

from shotstats.analysis.results import Interval


def wilson(successes: float, n: float, *, alpha: float = 0.05) -> Interval:
    """The score interval of Wilson (1927). It has real width at 0 and at ``n`` successes.

    Examples
    --------
    >>> interval = wilson(0, 25)
    >>> interval.low, round(interval.high, 5)
    (0.0, 0.13319)
    """
    from statsmodels.stats.proportion import proportion_confint  # slow to load

    low, high = proportion_confint(successes, n, alpha=alpha, method="wilson")
    return Interval(0.0 if successes == 0 else float(low), 1.0 if successes == n else float(high))
