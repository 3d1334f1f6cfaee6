"""How many independent judgments a plain rate, or a win rate, needs."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.stats.wilson import wilson
from shotstats.errors import ShotstatsError

#: With fewer of the rarer outcome expected, the normal interval is too narrow.
_RARE = 10


@dataclass(frozen=True, kw_only=True)
class RatePlan:
    """A number of judgments, and what it achieves.

    Attributes
    ----------
    formula
        The number that the normal formula gives, unrounded; ``None`` if the number was given.
    by_wilson
        The half-width is that of Wilson's interval, since one outcome is rare.
    effect, power
        The distance from ``rate`` that is to be detected, with its sign, and the chance of that.
    """

    rate: float
    judgments: int
    formula: float | None
    half_width: float
    by_wilson: bool
    effect: float | None
    power: float | None


def plan_rate(rate: float, goal: Goal, *, judgments: int | None = None) -> RatePlan:
    """Size an interval around ``rate``, or the score test that tells ``rate + effect`` from it.

    Examples
    --------
    >>> found = plan_rate(0.85, Goal(kind="half_width", size=0.03))
    >>> round(found.formula, 1), found.judgments
    (544.2, 545)
    """
    effect, formula = goal.effect, None
    z = -float(ndtri(goal.test_alpha / 2))
    if goal.either_sign:  # the side nearer one half is the noisier
        effect = math.copysign(effect, 0.5 - rate)
    if not 0 < rate + effect < 1:
        raise ShotstatsError(
            f"A rate of {rate:g} with an effect of {effect:+g} is not between 0 and 1. Change one."
        )
    null, true = _sd(rate), _sd(rate + effect)
    if judgments is None:
        beyond = float(ndtri(goal.power or 0.5)) * true if effect else 0.0
        formula = (max(z * null + beyond, 0) / goal.size) ** 2
        judgments = max(math.ceil(formula - 1e-9), 1)
        if not effect:
            sizes = range(judgments, math.ceil(max(formula, _RARE / min(rate, 1 - rate))))
            judgments += bisect_left(
                sizes, True, key=lambda n: _half_width(rate, n, goal.alpha) <= goal.size
            )
    shortfall = z * null - abs(effect) * math.sqrt(judgments)
    return RatePlan(
        rate=rate,
        judgments=judgments,
        formula=formula,
        half_width=_half_width(rate + effect, judgments, goal.alpha),
        by_wilson=_is_rare(rate + effect, judgments),
        effect=effect or None,
        power=float(ndtr(-shortfall / true)) if effect else None,
    )


def _sd(rate: float) -> float:
    return math.sqrt(rate * (1 - rate))


def _is_rare(rate: float, n: int) -> bool:
    return n * min(rate, 1 - rate) < _RARE


def _half_width(rate: float, n: int, alpha: float) -> float:
    normal = -float(ndtri(alpha / 2)) * _sd(rate) / math.sqrt(n)
    if not _is_rare(rate, n):
        return normal
    interval = wilson(rate * n, n, alpha=alpha)
    return (interval.high - interval.low) / 2
