"""The difference between two levels, before any adjustment for other contrasts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from shotstats.analysis.contrasts.pairing import pair
from shotstats.analysis.estimate import (
    Estimate,
    Phrases,
    estimate_mean,
    measure_phrases,
    total_variance,
)
from shotstats.analysis.levels import Level, Split, all_orders
from shotstats.analysis.results import NewSet
from shotstats.analysis.stats.mixed.fit import Components
from shotstats.analysis.stats.observations import Observations


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A level minus its baseline.

    Attributes
    ----------
    differences
        ``None`` when the rows have no design to be paired by.
    phrases
        What was added for paraphrases that belong to one side only.
    """

    estimate: Estimate
    differences: Observations | None
    phrases: Phrases
    level_mean: float
    baseline_mean: float
    n_unpaired: int


def contrast(level: Level, baseline: Level, table: Split, *, these_items: bool) -> Contrast | None:
    """Estimate ``level`` minus ``baseline``; ``None`` if they have no cell in common."""
    first, second = level.observations, baseline.observations
    if "row" in first.codes and "row" in second.codes:
        return _independent(first, second, table.span)
    phrases = Phrases()
    if not table.shared_phrases:
        for side in (first, second):
            phrases += measure_phrases(side, span=table.span, these_items=these_items)
        first, second = first.mean_over("phrase"), second.mean_over("phrase")
    pairs = pair(first, second)
    if pairs is None:
        return None
    differences = pairs.differences
    shared = measure_phrases(differences, span=table.span, these_items=these_items)
    estimate = estimate_mean(
        differences.mean_over("phrase"),
        span=table.span,
        phrases=phrases + shared,
        all_orders=all_orders(level, baseline),
        these_items=these_items,
    )
    return Contrast(
        estimate=estimate,
        differences=differences,
        phrases=phrases,
        level_mean=pairs.first.mean_over("phrase").mean(),
        baseline_mean=pairs.second.mean_over("phrase").mean(),
        n_unpaired=pairs.n_unpaired,
    )


def predict_new_set(
    estimate: Estimate, *, alpha: float, gain: float, reach: float
) -> NewSet | None:
    """Predict the effect under one new set in one new order, taking set effects as normal.

    The interval is that of Higgins, Thompson and Spiegelhalter (2009), on sets − 1 degrees of
    freedom. ``gain`` is 1 if higher is better, else −1; no effect is beyond ``reach``.
    """
    scope, test, variances = estimate.scope, estimate.inference, estimate.components.variances
    if scope.n_sets < 3:
        return None
    between = sum(variances.get(name, 0.0) for name in ("set", "set:order"))
    # A variance that came out as zero is only known to be below its own standard error.
    noise = sum(variances.get(name, 0.0) for name in ("set:item", "residual"))
    between = max(between, noise / max(scope.n_items, 1) * np.sqrt(2 / (scope.n_sets - 1)))
    sd = float(np.sqrt(between + total_variance(test).value[0]))
    centre, half = float(test.estimate[0]), -sd * float(stdtrit(scope.n_sets - 1, alpha / 2))
    chance = float(stdtr(scope.n_sets - 1, gain * centre / sd))
    return NewSet(max(centre - half, -reach), min(centre + half, reach), chance)


def _independent(first: Observations, second: Observations, span: float) -> Contrast:
    """Welch's test."""
    one, other = (estimate_mean(side, span=span) for side in (first, second))
    a, b = one.inference, other.inference
    inference = replace(
        a,
        estimate=a.estimate - b.estimate,
        se=np.hypot(a.se, b.se),
        df=(total_variance(a) + total_variance(b)).df * (min(len(first), len(second)) > 1),
        allowance=a.allowance + b.allowance,
    )
    scope = replace(one.scope, n_items=len(first) + len(second), sampled=("row",))
    return Contrast(
        estimate=Estimate(inference, Components(variances={}, merged={}, converged=True), scope),
        differences=None,
        phrases=Phrases(),
        level_mean=first.mean(),
        baseline_mean=second.mean(),
        n_unpaired=0,
    )
