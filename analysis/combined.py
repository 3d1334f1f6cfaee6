"""A weighted sum of estimates that rest on different items, as those of several tasks do."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from shotstats.analysis.estimate import Estimate, item_allowances, tie_floor
from shotstats.analysis.inference import infer, widening
from shotstats.analysis.levels import Split
from shotstats.analysis.results import Group, Scope
from shotstats.analysis.sampling import OF_ITEMS, Draws
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.fit import Components, Variance
from shotstats.design.factors import SET, TASK, Factor

Part = TypeVar("Part")

#: Columns that may be settings of a task, in which case they do not keep tasks apart.
_OF_A_TASK = ("shots", "filter")


def over_tasks(
    parts: Sequence[tuple[Group, object, Part]], table: Split
) -> Iterator[tuple[Group, list[Part], Floats]]:
    """Gather the parts that differ in their task alone, with weights that sum to 1.

    Each part comes with its group, and with what else tells it from the others there.
    """
    groups = [group for group, _ in table.groups]
    tasks = {group.get(TASK.name) for group in groups}
    settings = [
        name
        for name in _OF_A_TASK
        if len({(group.get(TASK.name), group.get(name)) for group in groups}) == len(tasks)
        and len({group.get(name) for group in groups}) > 1
    ]
    found: dict[tuple[object, tuple[tuple[str, object], ...]], list[tuple[str, Part]]] = (
        defaultdict(list)
    )
    for group, key, part in parts:
        rest = tuple(each for each in group.items() if each[0] not in (TASK.name, *settings))
        found[key, rest].append((str(group.get(TASK.name)), part))
    for (_, shared), members in found.items():
        if len(members) > 1:
            weights = np.array([table.task_weights.get(task, 1.0) for task, _ in members])
            yield dict(shared), [part for _, part in members], weights / weights.sum()


def estimate_over_tasks(parts: Sequence[Estimate], weights: Floats, table: Split) -> Estimate:
    """The weighted mean of tasks' estimates.

    It covers new tasks if the design says so, or if some task has no interval of its own.
    """
    sampled = table.design[TASK.name].is_sampled(len(parts)) or any(p.too_few for p in parts)
    found = weighted_sum(parts, weights, table, new_parts=sampled)
    scope = found.scope
    counts = {TASK.name: len(parts), **scope.counts}
    names = (TASK.name, *scope.sampled) if sampled else scope.sampled
    return replace(found, scope=replace(scope, counts=counts, sampled=names))


def weighted_sum(
    parts: Sequence[Estimate], weights: Floats, table: Split, *, new_parts: bool = False
) -> Estimate:
    """Add the parts' variances, and their covariance where they share sets, paraphrases or judges.

    With ``new_parts``, they are a sample too, and the variance is at least that between them.
    """
    values, squares = np.array([part.value for part in parts]), weights**2
    within = squares * [part.inference.se[0] ** 2 for part in parts]
    df = np.array([max(part.inference.test_df[0], 1) for part in parts])
    variance = Variance(within.sum(keepdims=True), np.sum(2 * within**2 / df, keepdims=True))
    sampled: dict[Factor, int] = {}
    if new_parts:
        between = squares @ (values - weights @ values) ** 2 * len(parts) / (len(parts) - 1)
        value = np.maximum(variance.value, between)
        variance, sampled[TASK] = Variance.with_df(value, len(parts) - 1), len(parts)
    elif n_sets := sum(part.scope.n_sets for part in parts if part.inference.widening > 1):
        sampled[SET] = n_sets
    apart = (SET.name,) * table.tasks_have_own_sets
    if not apart and any(part.scope.n_sets == 1 for part in parts):
        sampled[SET] = 1

    allowances, rates = _allowances(parts, weights, table.span)
    for draws, covariance in covariances(parts, weights, apart):
        factor, n = table.design[draws.factor], len(draws.codes)
        variance += Variance.with_df(covariance, n - 1)
        if not draws.owner and factor.shared:
            sampled[factor] = n
        elif factor.skewed:
            allowances["own_skew"] += float(covariance[0]) * (widening(n) ** 2 - 1)
    if not variance.value[0] + sum(allowances.values()):
        allowances["ties"] = tie_floor(table.span, len(parts))
    test = infer(np.array([weights @ values]), variance, sampled, sum(allowances.values()))
    if not sampled and not variance.value[0]:
        test = replace(test, df=df.sum(keepdims=True))
    converged = all(part.components.converged for part in parts)
    return Estimate(
        inference=test
        if new_parts or not any(p.too_few for p in parts)
        else replace(test, df=0 * test.df),
        components=Components(variances={}, merged={}, converged=converged),
        scope=_scope([part.scope for part in parts]),
        allowances=allowances,
        items=np.zeros(0),
        draws=(),
        rate=rates,
    )


def _allowances(
    parts: Sequence[Estimate], weights: Floats, span: float
) -> tuple[dict[str, float], float | None]:
    """Items that tie are judged all together: a small task alone would always show too few."""
    sizes = np.array([len(part.items) for part in parts])
    rates = [part.rate for part in parts if part.rate is not None]
    rate = float(np.mean(rates)) if rates else None
    pooled, total = sizes.min() > 1, defaultdict[str, float](float)
    if pooled:
        found = item_allowances(np.concatenate([part.items for part in parts]), span, rate)
        imbalance = float(np.sum(weights**2 / sizes) * sizes.sum())
        total.update({reason: value * imbalance for reason, value in found.items()})
    for part, weight in zip(parts, weights.tolist(), strict=True):
        for reason, value in part.allowances.items():
            # A judge's slip that the checks missed is allowed for once, not in every task.
            share = weight if reason == "checks" else reason.startswith("own_") or not pooled
            total[reason] += weight**2 * value * share
    return total, rate


def covariances(
    parts: Sequence[Estimate], weights: Floats, apart: Collection[str]
) -> Iterator[tuple[Draws, Floats]]:
    """For each factor whose values recur in the parts, their covariances' sum, if positive."""
    found: dict[tuple[str, str], list[tuple[Draws, float]]] = defaultdict(list)
    for part, weight in zip(parts, weights.tolist(), strict=True):
        for draws in (each for each in part.draws if each.factor not in apart):
            found[draws.factor, draws.owner].append((draws, weight))
    for members in found.values():
        codes = np.concatenate([draws.codes for draws, _ in members])
        moves = np.concatenate([w * (each.means - each.means.mean()) for each, w in members])
        if np.bincount(codes).max() > 1:
            fewest = min((draws for draws, _ in members), key=lambda draws: len(draws.codes))
            products = np.sum(np.bincount(codes, moves) ** 2) - moves @ moves
            yield fewest, np.array([max(products, 0) / (len(fewest.codes) - 1) * fewest.loading])


def _scope(scopes: Sequence[Scope]) -> Scope:
    """Items add up over the parts, and of anything else the most that one has is given."""
    counts: Counter[str] = Counter()
    for name, n in (each for scope in scopes for each in scope.counts.items()):
        counts[name] = counts[name] + n if name in OF_ITEMS else max(counts[name], n)
    return replace(
        scopes[0],
        counts=dict(counts),
        sampled=tuple(dict.fromkeys(name for scope in scopes for name in scope.sampled)),
        unpaired=tuple(dict.fromkeys(name for scope in scopes for name in scope.unpaired)),
    )
