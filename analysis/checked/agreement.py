"""How far a judge agrees with the checks, level by level."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.checked.levels import OPT_OUT
from shotstats.analysis.checked.scores import Checks, Correction
from shotstats.analysis.levels import describe, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.weights import mean_of_sets
from shotstats.errors import ShotstatsError

#: Checks are refused if the judge's mean on them is this many standard errors from its mean on all.
_NOT_RANDOM = 4


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """One level's judge beside its checks. Repeats and several judges of one answer are averaged.

    Attributes
    ----------
    judge_mean, checked_mean, corrected_mean
        The judge's over all the answers, the checks' alone, and the two combined.
    bias
        The judge's mean less the checks', on the answers that were checked.
    agreement, kappa
        The share of checks that equal the judge's score, and Cohen's kappa. NaN unless both give
        whole or half points.
    weight
        That of the judge's scores in the corrected mean; at 0 the checks stand alone.
    """

    group: Group
    level: str
    n_scored: int
    n_checked: int
    judge_mean: float
    checked_mean: float
    corrected_mean: float
    bias: float
    agreement: float
    kappa: float
    correlation: float
    weight: float


def agreements(frame: pd.DataFrame, question: Question) -> tuple[Agreement, ...]:
    """Set each level's judge beside its checks, and refuse checks that were plainly not random."""
    if not question.checks:
        return ()
    table, found = split(frame, question), []
    for group, levels in table.groups:
        for name, correction in ((n, c) for n, each in levels.items() if (c := each.correction)):
            if _was_picked(correction.checks):
                raise ShotstatsError(
                    f"For {describe({**group, question.factor: name})}, the rows with a value of "
                    f"{question.checks!r} were not picked at random: the "
                    f"judge's mean is {correction.checks.both[1].mean():.3g} on them, and "
                    f"{correction.checks.judge.values.mean():.3g} on all. They would give a wrong "
                    f"correction, so check rows that are drawn by lot. {OPT_OUT}"
                )
            found.append(_agreement(group, name, correction, table.scale.limits))
    return tuple(found)


def _agreement(
    group: Group, level: str, correction: Correction, limits: tuple[float, float]
) -> Agreement:
    checks = correction.checks
    y, f = checks.both
    same = math.nan if (y % 0.5).any() or (f % 0.5).any() else float(np.mean(y == f))
    chance = _chance_agreement(y, f)
    return Agreement(
        group=group,
        level=level,
        n_scored=len(checks.judge),
        n_checked=checks.n,
        judge_mean=mean_of_sets(checks.judge),
        checked_mean=float(y.mean()),
        corrected_mean=float(np.clip(mean_of_sets(checks.corrected(correction.weight)), *limits)),
        bias=float(np.mean(f - y)),
        agreement=same,
        kappa=(same - chance) / (1 - chance) if chance < 1 else math.nan,
        correlation=float(np.corrcoef(y, f)[0, 1]) if np.ptp(y) and np.ptp(f) else math.nan,
        weight=correction.weight,
    )


def _chance_agreement(y: Floats, f: Floats) -> float:
    first, second = (pd.Series(each).value_counts(normalize=True) for each in (y, f))
    return float((first * second).sum())


def _was_picked(checks: Checks) -> bool:
    """Whether the judge's scores on the checks are too unlike its others for a random part."""
    every, share = checks.judge.values, checks.n / len(checks.judge)
    gaps = (checks.known - share) * (every - every.mean())
    variance = checks.n * (1 - share) * every.var()
    for name, codes in checks.units.items():
        if 2 * (codes.max() + 1) <= checks.n:  # whole items, sets or clusters were drawn
            totals = np.bincount(checks.judge.index(*checks.design.path(name)), gaps)
            variance = max(variance, len(totals) * totals.var(ddof=1))
    # One imagined extreme score allows for a skewed judge and few checks.
    return bool(gaps.sum() ** 2 > _NOT_RANDOM**2 * (variance + checks.span**2))
