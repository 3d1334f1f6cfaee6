"""The leading level's gain, with an interval that allows for its having been chosen."""

from collections import defaultdict
from dataclasses import dataclass

from shotstats.analysis.contrasts.verdict import gain
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.sequential.looks import FINAL


@dataclass(frozen=True, kw_only=True)
class Best:
    """The level of one group that differs most from the baseline in the good direction.

    Attributes
    ----------
    estimate
        As measured. Unless ``fresh``, it tends to flatter the level.
    among
        How many candidates it was chosen from, without the baseline.
    fresh
        It was measured on data that took no part in the choice.
    """

    group: Group
    level: str
    baseline: str
    estimate: float
    low: float
    high: float
    among: int
    fresh: bool


def leaders(result: Comparisons) -> tuple[Best, ...]:
    """Return the best level of each group in which there was a choice."""
    question, groups = result.question, defaultdict(list)
    for each in result.comparisons:
        if each.baseline == question.baseline and not each.too_few:
            groups[tuple(each.group.items())].append(each)
    chosen = (rows for rows in groups.values() if len(rows) > 1 or question.chosen_among)
    return tuple(_leader(rows, result) for rows in chosen)


def _leader(rows: list[Comparison], result: Comparisons) -> Best:
    """Luck can only have helped the leader, so only one end of its interval moves far.

    The near end holds for all the levels at once (Bonferroni), and so for any that is picked. The
    far end is the farthest of any level, which bounds the truly best one, and so the leader.
    """
    question, sign = result.question, gain(result.question)
    lead = max(rows, key=lambda each: sign * each.estimate)
    largest = result.scale.limits[1] - result.scale.limits[0]
    # Far out in the tail, the skew of sets' effects outgrows the interval's usual widening.
    family = max(2 * len(rows) - 2 if lead.scope.n_sets else 0, len(rows))
    reach = lead.test_se * (lead.look or FINAL).critical(question.alpha / family, lead.test_df)
    near = max(sign * lead.estimate - reach, -largest)
    far = max(max(sign * each.low, sign * each.high) for each in rows)
    low, high = sorted([sign * near, sign * far])
    fresh = len(rows) == 1
    return Best(
        group=lead.group,
        level=lead.level,
        baseline=lead.baseline,
        estimate=lead.estimate,
        low=low,
        high=high,
        among=question.chosen_among if fresh else len(rows),
        fresh=fresh,
    )
