"""What more checks of the same rows would do for each contrast."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from shotstats.analysis.checked.scores import errors_of
from shotstats.analysis.contrasts.contrast import contrast
from shotstats.analysis.estimate import Estimate
from shotstats.analysis.levels import split
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import sides_of
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group


@dataclass(frozen=True, kw_only=True)
class MoreChecks:
    """One contrast's precision, by how many of each level's answers are checked.

    Attributes
    ----------
    half_widths
        How far the interval would reach on each side: now, with two and four times the checks,
        and with all.
    needed
        The checks that would meet the goal; ``None`` if there is none, or if all would not do.
    """

    group: Group
    level: str
    baseline: str
    n_checked: int
    n_scored: int
    half_widths: Mapping[int, float]
    needed: int | None


def more_checks(frame: pd.DataFrame, question: Question, goal: Goal) -> Iterator[MoreChecks]:
    """Project each contrast that has checks. Their part of its variance falls as 1/n − 1/M."""
    if not question.checks:
        return
    table = split(frame, question)
    for group, level, baseline in sides_of(table, question, []):
        sides = [each.correction for each in (level, baseline) if each.correction]
        fewest = min((side.checks for side in sides), key=lambda checks: checks.n)
        n, total, found = fewest.n, len(fewest.judge), contrast(level, baseline, table)
        if found is None or found.estimate.too_few or n == total:
            continue
        luck = sum(each.variance(side.weight) for side in sides for each in side.measured)
        added = sum(float(e.variance.value[0]) for e in errors_of(*sides))
        rest, slope = _parts(found.estimate, luck, added, n, total)
        low, high = found.estimate.inference.interval(question.alpha)
        scale = float(high[0] - low[0]) / 2 / math.sqrt(rest + slope * (1 / n - 1 / total))
        spare = goal.rough_variance - rest if goal.size else 0
        needed = math.ceil(1 / (spare / slope + 1 / total)) if spare > 0 and slope else None
        yield MoreChecks(
            group=group,
            level=level.name,
            baseline=baseline.name,
            n_checked=n,
            n_scored=total,
            half_widths={
                m: scale * math.sqrt(rest + slope * (1 / m - 1 / total))
                for m in (n, 2 * n, 4 * n, total)
                if m <= total
            },
            needed=needed and max(needed, n),
        )


def _parts(found: Estimate, luck: float, added: float, n: int, total: int) -> tuple[float, float]:
    """The variance that would stay if all were checked, and the multiple of 1/n − 1/M."""
    test = found.inference
    own = (luck + added + found.allowances.get("checks", 0.0)) * test.widening**2
    slope = own / (1 / n - 1 / total)
    # A difference of two noisy variances may be too small, but the errors' own always stays.
    return max(float(test.test_se[0]) ** 2 - own, slope / total), slope
