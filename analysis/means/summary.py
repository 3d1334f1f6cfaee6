"""Each level's mean, with the interval that its design calls for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.analysis.estimate import Estimate, estimate_mean, measure_unshared, shared_part
from shotstats.analysis.levels import Level, Split, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Mean, Summary
from shotstats.analysis.stats.bootstrap import Seed, bootstrap
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.stats.wilson import wilson
from shotstats.analysis.weights import set_weights
from shotstats.design.factors import ITEM, ORDER, ROW, SET
from shotstats.design.notes import Note


def summarise(
    frame: pd.DataFrame, question: Question, *, bootstrap: bool = False, rng: Seed = 0
) -> Summary:
    """Estimate each level's mean within each group, weighting its sets equally.

    With several sets or five paraphrases the interval is the mixed model's. Otherwise items are
    the independent units: the interval is Wilson's for 0s and 1s, and Student's for the rest.

    Parameters
    ----------
    bootstrap
        Resample sets and items instead, wherever that gives an interval of real width.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "plain", "correct": [1] * 255 + [0] * 145})
    >>> (mean,) = summarise(frame, Question()).means
    >>> mean.method, round(mean.low, 4), round(mean.high, 4)
    ('wilson', 0.5893, 0.6831)
    """
    table = split(frame, question)
    # Every level starts from one seed, so that its interval does not depend on the others.
    seed = int(np.random.default_rng(rng).integers(2**63)) if bootstrap else None
    means = [
        level_mean(level, group, table, alpha=question.alpha, seed=seed)
        for group, levels in table.groups
        for level in levels.values()
    ]
    notes = list(table.notes)
    if bootstrap and any(mean.method != "bootstrap" for mean in means):
        text = (
            "Where all outcomes are equal, or both sets and paraphrases were sampled, the "
            "bootstrap would be too narrow, so the usual interval is given."
        )
        notes.append(Note("no_bootstrap", text))
    return Summary(question=question, means=tuple(means), scale=table.scale, notes=tuple(notes))


def estimate_level(level: Level, table: Split) -> Estimate:
    """Estimate one level's mean, weighting its sets equally."""
    unshared = list(measure_unshared(level.observations, table.design, span=table.span))
    return estimate_mean(
        _shared_part(level, table),
        table.design,
        span=table.span,
        unshared=unshared,
        all_orders=level.all_orders,
        equal_sets=True,
    )


def level_mean(
    level: Level, group: Group, table: Split, *, alpha: float, seed: int | None = None
) -> Mean:
    """One level's mean; by the bootstrap if a ``seed`` is given."""
    estimate, sample = estimate_level(level, table), _shared_part(level, table)
    set_means = table.by_set_name(shared_part(level.observations, table.design))
    interval, scope = estimate.interval(alpha, table.scale.limits), estimate.scope
    clustered = [name for name in scope.sampled if name not in (ORDER.name, ITEM.name, ROW)]
    mean = Mean(
        group=group,
        level=level.name,
        estimate=float(estimate.inference.estimate[0]),
        low=interval.low,
        high=interval.high,
        method="model" if clustered else "t",
        too_few=estimate.too_few,
        set_means=set_means,
        scope=replace(scope, counts={**scope.counts, SET.name: 1})
        if len(set_means) == 1
        else scope,
        n_rows=level.n_rows,
        n_missing=level.n_missing,
    )
    if not clustered and table.scale.is_bounded and np.isin(sample.values, (0, 1)).all():
        interval = wilson(sample.values.sum(), len(sample), alpha=alpha)
        mean = replace(mean, low=interval.low, high=interval.high, method="wilson")
    if seed is not None and len(clustered) < 2:
        factor = clustered[0] if clustered else SET.name
        source = sample if table.design[factor].shared else level.observations
        groups = source.index(factor), source.index(ITEM.name, ROW)
        if any(codes.any() for codes in groups):
            weights = set_weights(source)
            interval = bootstrap(source.values, *groups, weights=weights, alpha=alpha, rng=seed)
            if interval.high - interval.low > 1e-9 * table.span:
                mean = replace(mean, low=interval.low, high=interval.high, method="bootstrap")
    return mean


def _shared_part(level: Level, table: Split) -> Observations:
    """The mean of one set speaks of that set in these orders, as a zero-shot mean of its prompt."""
    sample = shared_part(level.observations, table.design)
    return sample.mean_over(SET.name, ORDER.name) if sample.count(SET.name) == 1 else sample
