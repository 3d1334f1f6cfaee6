"""Wilson's interval for a count of independent successes."""

import math
from statistics import NormalDist

from shotstats.analysis.stats.checks import check_alpha, finite_numbers
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import ShotstatsError


def wilson(successes: float, n: float, *, alpha: float = 0.05) -> Interval:
    """Give the score interval for a rate. It has real width at 0 and at ``n`` successes.

    Assumes independent trials.

    Parameters
    ----------
    successes, n
        The counts of successes and of trials. Effective counts need not be whole.
    alpha
        One minus the interval's level.

    Returns
    -------
    Interval
        With ``low`` and ``high``.

    References
    ----------
    Wilson (1927), "Probable inference, the law of succession, and statistical inference",
    Journal of the American Statistical Association 22, 209-212.

    Examples
    --------
    >>> interval = wilson(0, 25)
    >>> interval.low, round(interval.high, 5)
    (0.0, 0.13319)
    """
    check_alpha(alpha)
    counts = finite_numbers(successes, "successes"), finite_numbers(n, "n")
    if any(each.ndim for each in counts):
        raise ShotstatsError("wilson takes two counts, such as wilson(sum(scores), len(scores)).")
    successes, n = map(float, counts)
    if n <= 0 or not 0 <= successes <= n:
        raise ShotstatsError(
            f"There cannot be {successes:g} successes in {n:g} trials. Give the successes first, "
            "then n, which must be above 0."
        )
    z = -NormalDist().inv_cdf(alpha / 2)
    centre = (successes + z**2 / 2) / (n + z**2)
    half = z * math.sqrt(successes * (1 - successes / n) + z**2 / 4) / (n + z**2)
    return Interval(centre - half if successes else 0.0, centre + half if successes < n else 1.0)
