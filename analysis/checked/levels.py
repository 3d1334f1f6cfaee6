"""A table's levels, with their judge's scores replaced by corrected ones."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.analysis.checked.scores import Checks, Correction, shared_corrections, tuned_weight
from shotstats.analysis.levels import Level, Split, describe, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import JUDGE, ROW, TASK
from shotstats.errors import ShotstatsError, count

#: How every refusal of a column of checks ends.
OPT_OUT = "For the judge's scores as they are, pass --checked-by none."

#: A column that marks the outcomes that were assumed, not judged, and so take no correction.
FILLED = ":filled"


def split_corrected(frame: pd.DataFrame, question: Question) -> Split:
    """Split a table, and correct each level by its checks, with the weight for its mean."""
    as_scored, scored = replace(question, checked_by={}), frame[question.outcome].notna()
    table, trusted = split(frame, as_scored), frame[question.checks].where(scored)
    span = max(table.span, float(trusted.max() - trusted.min()))

    def cells(values: pd.Series) -> list[Observations]:
        """Average as the judge's scores were. A check is of the answer, whoever judged it."""
        rows = frame.assign(**{question.outcome: values.astype(float).where(scored)})
        levels = (level for _, each in split(rows, as_scored).groups for level in each.values())
        return [level.observations.mean_over(JUDGE.name) for level in levels]

    sums, shares = cells(trusted.fillna(0)), cells(trusted.notna())
    filled = cells(frame[FILLED]) if FILLED in frame else None
    places = [(group, level) for group, levels in table.groups for level in levels.values()]
    families: dict[object, dict[object, Checks]] = defaultdict(dict)
    found = []
    for at, (group, level) in enumerate(places):
        tasks = families[level.name, *(each for each in group.items() if each[0] != TASK.name)]
        tasks[group.get(TASK.name)] = checks = Checks(
            judge=level.observations.mean_over(JUDGE.name),
            trusted=sums[at].values / np.where(shares[at].values > 0, shares[at].values, np.nan),
            design=table.design,
            span=span,
            filled=filled[at].values if filled else 0.0,
            tasks=tasks,
        )
        _require_spread(checks, question, {**group, question.factor: level.name})
        found.append(checks)
    each = (Correction(c, tuned_weight(list(c.tasks.values())), (c,)) for c in found)
    groups = tuple(
        (group, {name: _corrected(level, next(each)) for name, level in levels.items()})
        for group, levels in table.groups
    )
    return replace(table, groups=groups, span=span)


def for_contrast(level: Level, baseline: Level) -> tuple[Level, Level]:
    """Correct two levels again, with the weight for their difference. Others stay as they are."""
    first, second = level.correction, baseline.correction
    if both := first and second and shared_corrections(first.checks, second.checks):
        return _corrected(level, both[0]), _corrected(baseline, both[1])
    return level, baseline


def _corrected(level: Level, correction: Correction) -> Level:
    scores = correction.checks.corrected(correction.weight)
    return replace(level, observations=scores, correction=correction)


def _require_spread(checks: Checks, question: Question, place: Group) -> None:
    """Refuse checks that cannot show how far the judge's error varies."""
    column = question.checks
    if checks.n < 2:
        raise ShotstatsError(
            f"For {describe(place)}, the column {column!r} has {count(checks.n, 'check')}, and a "
            f"judge may err differently there. Check some of those rows too, at random. {OPT_OUT}"
        )
    for name in (name for name, codes in checks.units.items() if name != ROW and not codes.any()):
        factor = checks.design[name]
        raise ShotstatsError(
            f"For {describe(place)}, all the checks in {column!r} are of one {factor.noun}, and a "
            f"judge may err differently on others. Spread them over the {factor.plural}. {OPT_OUT}"
        )
