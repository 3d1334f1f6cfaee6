"""How large the next round is, and how many items each of its example sets is given."""

import math
from collections.abc import Sequence
from statistics import fmean

from shotstats.analysis.results import Comparison
from shotstats.design.factors import ORDER, PHRASE, SET

#: The first round has so many hands, over all tasks.
FIRST_HANDS = 10

_FEWEST_HANDS = 6
_GROWTH = 0.2
_SMALLEST_HAND, _LARGEST_HAND = 4, 64

# What sets add to the variance of a paired difference, as a share of what items add. On our
# populations it is from 1/14 to 1/900. It counts as much as `_PRIOR_SETS` sets of the run's own.
_USUAL_RATIO = 1 / 30
_PRIOR_SETS = 20

# In predictions a wording, times the squared margin. A verdict seldom comes before the first. A
# study that cannot reach the second is unlikely to end early, so it keeps its test for its end.
_USUAL_LEAST = 0.3
_USUAL_MOST = 1.6


def least_rows(margin: float) -> int:
    """The predictions a wording from which a run until decided has its flat boundary."""
    return math.ceil(_USUAL_LEAST / margin**2)


def has_an_end(capacity: float, margin: float) -> bool:
    """Whether a study of at most ``capacity`` predictions a wording is better planned whole."""
    return capacity < _USUAL_MOST / margin**2


def hand_size(cost_ratio: float, ratio: float) -> int:
    """The items a set at which precision is cheapest.

    It minimises cost times variance, ``(cost_ratio + n) (ratio + 1 / n)``, where ``cost_ratio`` is
    a prefix's cost over an item's, and ``ratio`` the sets' variance over the items'.

    Examples
    --------
    >>> hand_size(4, 1 / 25), hand_size(0, 1 / 25), hand_size(50, 1 / 900)
    (10, 4, 64)
    """
    return min(max(round(math.sqrt(cost_ratio / ratio)), _SMALLEST_HAND), _LARGEST_HAND)


def variance_ratio(contrasts: Sequence[Comparison]) -> float:
    """The sets' variance over the items', from the open ``contrasts`` and what is usual."""
    of_prompts = {PHRASE.name, SET.name, ORDER.name}
    between = within = 0.0
    for term, variance in (pair for c in contrasts for pair in c.components.variances.items()):
        factors = set(term.split(":"))
        between += variance * (factors <= of_prompts and PHRASE.name not in factors)
        within += variance * (not factors <= of_prompts)
    n_sets = fmean(each.scope.n_sets for each in contrasts) if within else 0
    return shrunk_ratio(between / (within or 1), n_sets)


def shrunk_ratio(seen: float, n_sets: float) -> float:
    """Weigh a ratio that was ``seen`` over ``n_sets`` against the usual one."""
    return (n_sets * seen + _PRIOR_SETS * _USUAL_RATIO) / (n_sets + _PRIOR_SETS)


def next_hands(n_rows: int, size: int, n_tasks: int = 1) -> int:
    """How many hands of ``size`` each task gets, when a wording has ``n_rows`` so far."""
    if not n_rows:
        return max(math.ceil(FIRST_HANDS / n_tasks), 2)
    return math.ceil(max(_GROWTH * n_rows / size, _FEWEST_HANDS) / n_tasks)
