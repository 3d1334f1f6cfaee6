"""Successive halving (Karnin et al. 2013): drop the worse half, and double the rest's data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.results import Verdict
from shotstats.analysis.stats.arrays import Floats

#: Every candidate gets so many hands before any size is chosen.
FIRST_HANDS = 4

#: A cut is made once the size that it needs is at most so many times that in hand.
_NEAR_ENOUGH = 1.25

#: In the last cut, two candidates that differ by the margin are so many standard errors apart.
_SEPARATION = 2.25

#: A candidate that trails the leader by so many standard errors goes, even from the better half.
_OUT_OF_REACH = 1.6


@dataclass(frozen=True)
class Standing:
    """A candidate's mean at the last cut that it took part in, and the predictions behind it."""

    name: str
    mean: float
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class Pick:
    """The winning ``level``, its verdict on fresh data, and the prompt to ship.

    Attributes
    ----------
    wording
        Whose prompt that is: the winner's, unless it then scored no more than the baseline.
    drawn_examples
        The prompt's examples are one random set of many that it was measured with.
    """

    level: str
    baseline: str
    verdict: Verdict
    wording: str
    prompt: str
    drawn_examples: bool


@dataclass(frozen=True)
class Cut:
    """The candidates that were left after ``n_hands``, best first, and those that go on."""

    ranked: list[int]
    means: list[float]
    n_hands: int
    kept: list[int]


def halve(
    n_candidates: int,
    scores_at: Callable[[list[int], int], Floats | None],
    *,
    margin: float,
    first: int = FIRST_HANDS,
    most: float = math.inf,
) -> Iterator[Cut]:
    """Yield each cut, until one candidate is left or ``scores_at`` gives nothing.

    ``scores_at(candidates, n_hands)`` scores these candidates up to so many hands, and returns
    their means, of shape (candidates, units). A unit is an example set or an item. ``first`` and
    ``most`` bound the hands.
    """
    left, hands = list(range(n_candidates)), first
    while len(left) > 1 and (scores := scores_at(left, hands)) is not None:
        variance = _variance_of_difference(scores, margin)
        final = min(variance * (_SEPARATION / margin) ** 2 * hands, most)
        if final * _share_of_final(len(left)) <= hands * _NEAR_ENOUGH:
            means = scores.mean(axis=1)
            order = np.argsort(-means.round(12), kind="stable")  # a tie goes to the earlier
            ranked, near = [left[at] for at in order], means.max() - _OUT_OF_REACH * variance**0.5
            left = ranked[: min(math.ceil(len(left) / 2), int(np.sum(means >= near)))]
            yield Cut(ranked, means[order].tolist(), hands, left)
        hands = max(math.ceil(final * _share_of_final(len(left))), hands)


def _variance_of_difference(scores: Floats, margin: float) -> float:
    """That between two candidates' means, from how they all vary over the units."""
    n, units = scores.shape
    left = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    variance = float(np.sum(left**2)) / max((n - 1) * (units - 1), 1)
    # Candidates that have always agreed may still differ a little in as many units again.
    return float(2 * max(variance, margin / units) / units)


def _share_of_final(n_candidates: int) -> float:
    """What share of the last cut's size the cut among ``n_candidates`` gets: 1/8 among 16."""
    return float(2.0 ** (1 - math.ceil(math.log2(n_candidates))))
