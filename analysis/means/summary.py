"""Each level's mean, with the interval that its design calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.analysis.checked.scores import errors_of
from shotstats.analysis.combined import estimate_over_tasks, over_tasks
from shotstats.analysis.estimate import Estimate, estimate_mean
from shotstats.analysis.levels import Level, Split, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Mean, Summary
from shotstats.analysis.sampling import averaged, counts_of, fixed_factors, shared_part
from shotstats.analysis.stats.bootstrap import Seed, bootstrap
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.stats.wilson import wilson
from shotstats.analysis.unshared import counted_items, measure_unshared
from shotstats.analysis.weights import mean_of_sets, set_weights
from shotstats.design.factors import CLUSTER, ITEM, ORDER, ROW, SET, TASK
from shotstats.design.notes import Note


def summarise(
    frame: pd.DataFrame, question: Question, *, bootstrap: bool = False, rng: Seed = 0
) -> Summary:
    """Estimate each level's mean within each group, weighting its sets equally.

    With several sets, paraphrases or clusters the interval is the mixed model's. Otherwise items
    are independent: the interval is Wilson's for 0s and 1s, and Student's for the rest.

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
    levels = [(group, level) for group, each in table.groups for level in each.values()]
    estimates = [estimate_level(level, table) for _, level in levels]
    means = [
        level_mean(level, estimate, group, table, alpha=question.alpha, seed=seed)
        for (group, level), estimate in zip(levels, estimates, strict=True)
    ]
    notes = list(table.notes)
    if bootstrap and any(mean.method != "bootstrap" for mean in means):
        text = (
            "Where all outcomes are equal, a judge was checked, or both sets and paraphrases were "
            "sampled, the bootstrap would be too narrow, so the usual interval is given."
        )
        notes.append(Note("no_bootstrap", text))
    result = Summary(question=question, means=tuple(means), scale=table.scale, notes=tuple(notes))
    over_all = tuple(_over_tasks(means, estimates, table, question.alpha))
    return replace(result, overall=replace(result, means=over_all, notes=()) if over_all else None)


def estimate_level(level: Level, table: Split, *, less: float = 0.0) -> Estimate:
    """Estimate one level's mean, ``less`` a constant, weighting its sets equally."""
    design, seen, sample = table.design, level.observations, _shared_part(level, table)
    fixed, rate = fixed_factors(seen, design), mean_of_sets(sample)
    own = [factor.name for factor in design if not factor.shared and factor.name not in fixed]
    unshared = [measure_unshared(averaged(seen, fixed), own, design, span=table.span)]
    unshared += errors_of(level.correction)
    if level.n_counted and (design[ITEM.name].sampled_from or not sample.codes):
        unshared.append(counted_items(rate, level.n_counted))
    return estimate_mean(
        replace(sample, values=sample.values - less),
        design,
        span=table.span,
        unshared=unshared,
        rate=rate if table.scale.is_bounded else None,
        all_orders=level.all_orders,
        equal_sets=True,
        averaged_away=counts_of(seen, design),
    )


def level_mean(
    level: Level,
    estimate: Estimate,
    group: Group,
    table: Split,
    *,
    alpha: float,
    seed: int | None = None,
) -> Mean:
    """One level's mean; by the bootstrap if a ``seed`` is given."""
    sample = _shared_part(level, table)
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
        scope=scope,
        n_rows=level.n_rows,
        n_missing=level.n_missing,
        n_unreadable=level.n_unreadable,
    )
    if level.correction and not level.correction.checks.known.all():
        return replace(mean, estimate=float(np.clip(mean.estimate, *table.scale.limits)))
    is_count = level.n_counted or (np.isin(estimate.items, (0, 1)).all() and len(estimate.items))
    if not clustered and table.scale.is_bounded and is_count:
        n = level.n_counted or len(estimate.items)
        interval = wilson(min(mean.estimate * n, n), n, alpha=alpha)
        mean = replace(mean, low=interval.low, high=interval.high, method="wilson")
    if seed is not None and len(clustered) < 2 and not level.n_counted:
        factor = clustered[0] if clustered else SET.name
        source = sample if table.design[factor].shared else level.observations
        crossed = [] if factor == CLUSTER.name else [source.index(ITEM.name, ROW)]
        groups = [source.index(factor), *crossed]
        if any(codes.any() for codes in groups):
            weights = set_weights(source)
            interval = bootstrap(source.values, *groups, weights=weights, alpha=alpha, rng=seed)
            if interval.high - interval.low > 1e-9 * table.span:
                mean = replace(mean, low=interval.low, high=interval.high, method="bootstrap")
    return mean


def _over_tasks(
    means: Sequence[Mean], estimates: Sequence[Estimate], table: Split, alpha: float
) -> Iterator[Mean]:
    parts = [
        (m.group, m.level, (m, e))
        for m, e in zip(means, estimates, strict=True)
        if TASK.name in m.group
    ]
    for group, members, weights in over_tasks(parts, table):
        estimate = estimate_over_tasks([each for _, each in members], weights, table)
        interval, rows = estimate.interval(alpha, table.scale.limits), [mean for mean, _ in members]
        yield Mean(
            group=group,
            level=rows[0].level,
            estimate=estimate.value,
            low=interval.low,
            high=interval.high,
            method="model" if any(mean.method == "model" for mean in rows) else "t",
            too_few=estimate.too_few,
            set_means={},
            scope=estimate.scope,
            n_rows=sum(mean.n_rows for mean in rows),
            n_missing=sum(mean.n_missing for mean in rows),
            n_unreadable=sum(mean.n_unreadable for mean in rows),
        )


def _shared_part(level: Level, table: Split) -> Observations:
    """The mean of one set covers that set in these orders, as a zero-shot mean of its prompt."""
    sample = shared_part(level.observations, table.design)
    return sample.mean_over(SET.name, ORDER.name) if sample.count(SET.name) == 1 else sample
