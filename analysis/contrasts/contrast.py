"""The difference between two levels, before any adjustment for other contrasts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.estimate import (
    Estimate,
    Unshared,
    estimate_mean,
    measure_unshared,
    shared_part,
    total_variance,
)
from shotstats.analysis.levels import Level, Split, all_orders
from shotstats.analysis.results import NewSet
from shotstats.analysis.stats.mixed.fit import Components
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.weights import mean_of_sets
from shotstats.design.factors import ITEM, ORDER, ROW, SET


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A level minus its baseline, or minus a constant.

    Attributes
    ----------
    differences
        ``None`` when the rows have no design to be paired by.
    """

    estimate: Estimate
    differences: Observations | None
    level_mean: float
    baseline_mean: float
    n_unpaired: int = 0


def contrast(level: Level, baseline: Level, table: Split) -> Contrast | None:
    """Estimate ``level`` minus ``baseline``; ``None`` if they have no cell in common."""
    first, second, design = level.observations, baseline.observations, table.design
    if ROW in first.codes and ROW in second.codes:
        return _independent(first, second, table)

    unshared: list[Unshared] = []
    if not table.shared_phrases:
        for side in (first, second):
            unshared += measure_unshared(side, design, span=table.span)
        first, second = shared_part(first, design), shared_part(second, design)
    pairs = pair(first, second)
    if pairs is None:
        return None
    unshared += measure_unshared(pairs.differences, design, span=table.span)
    estimate = estimate_mean(
        shared_part(pairs.differences, design),
        design,
        span=table.span,
        unshared=unshared,
        all_orders=all_orders(level, baseline),
    )
    return Contrast(
        estimate=estimate,
        differences=pairs.differences,
        level_mean=mean_of_sets(shared_part(pairs.first, design)),
        baseline_mean=mean_of_sets(shared_part(pairs.second, design)),
        n_unpaired=pairs.n_unpaired,
    )


def predict_new_set(
    estimate: Estimate, *, alpha: float, gain: float, largest: float
) -> NewSet | None:
    """Predict the effect under one new set in one new order, taking set effects as normal.

    The interval is that of Higgins, Thompson and Spiegelhalter (2009), on sets − 1 degrees of
    freedom. ``gain`` is 1 if higher is better, else −1; no effect is beyond ``largest``.
    """
    scope, test, variances = estimate.scope, estimate.inference, estimate.components.variances
    if scope.n_sets < 3:
        return None
    between = sum(variances.get(name, 0.0) for name in scope.design.terms([SET.name, ORDER.name]))
    # A variance that came out as zero is only known to be below its own standard error.
    noise = sum(variances.get(name, 0.0) for name in (f"{SET.name}:{ITEM.name}", "residual"))
    between = max(between, noise / max(scope.n_items, 1) * np.sqrt(2 / (scope.n_sets - 1)))
    sd = float(np.sqrt(between + total_variance(test).value[0]))
    centre, half = float(test.estimate[0]), -sd * float(stdtrit(scope.n_sets - 1, alpha / 2))
    chance = float(stdtr(scope.n_sets - 1, gain * centre / sd))
    return NewSet(max(centre - half, -largest), min(centre + half, largest), chance)


def _independent(first: Observations, second: Observations, table: Split) -> Contrast:
    """Welch's test."""
    one, other = (estimate_mean(side, table.design, span=table.span) for side in (first, second))
    a, b = one.inference, other.inference
    inference = replace(
        a,
        estimate=a.estimate - b.estimate,
        se=np.hypot(a.se, b.se),
        df=(total_variance(a) + total_variance(b)).df * (min(len(first), len(second)) > 1),
        allowance=a.allowance + b.allowance,
    )
    scope = replace(one.scope, counts={ROW: len(first) + len(second)}, sampled=(ROW,))
    return Contrast(
        estimate=Estimate(inference, Components(variances={}, merged={}, converged=True), scope),
        differences=None,
        level_mean=mean_of_sets(first),
        baseline_mean=mean_of_sets(second),
    )
