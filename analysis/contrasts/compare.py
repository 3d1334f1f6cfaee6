"""Does a level's effect survive the variance between sets, orders and items?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import Any

import numpy as np
import pandas as pd

from shotstats.analysis.checked.levels import for_contrast
from shotstats.analysis.combined import estimate_over_tasks, over_tasks
from shotstats.analysis.contrasts.contrast import Contrast, contrast
from shotstats.analysis.contrasts.new_set import predict_new_set
from shotstats.analysis.contrasts.verdict import decide, gain
from shotstats.analysis.estimate import Estimate, estimate_mean
from shotstats.analysis.inference import skewness
from shotstats.analysis.levels import Level, Split, describe, split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.sampling import item_means
from shotstats.analysis.sequential.looks import FINAL, most_cautious
from shotstats.analysis.stats.holm import holm
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.stats.progress import Progress
from shotstats.analysis.stats.sign_test import SignTest, sign_test
from shotstats.analysis.weights import by_set
from shotstats.design.factors import CLUSTER, ITEM, PHRASE, ROW, SET, TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion

MOST_CONTRASTS = 50_000

_COUNTS = ("n_pairs", "n_unpaired", "n_missing", "level_unreadable", "baseline_unreadable")


def compare(frame: pd.DataFrame, question: Question, *, all_pairs: bool = False) -> Comparisons:
    """Compare each level of the factor with the baseline, within each group.

    Each contrast's paired differences are fitted by REML as
    ``d ~ 1 + (1 | set) + (1 | set:order) + (1 | item) + (1 | set:item)``.
    Sets, orders and items are assumed to be random draws.

    Parameters
    ----------
    all_pairs
        Compare every two levels. No baseline is needed.

    Examples
    --------
    >>> a = [0.5, 0.7] * 5
    >>> frame = pd.DataFrame({"wording": ["a"] * 10 + ["b"] * 10, "set": [*range(10)] * 2})
    >>> frame["correct"] = a + [1.3 - each for each in a]
    >>> (result,) = compare(frame, Question(baseline="a")).comparisons
    >>> round(result.estimate, 3), result.verdict
    (0.1, 'inconclusive')
    """
    return compare_levels(split(frame, question), question, all_pairs=all_pairs)


def compare_levels(table: Split, question: Question, *, all_pairs: bool = False) -> Comparisons:
    """Do as `compare` does, for a table that is already split."""
    found, parts, skipped = [], [], list[Note]()
    for group, level, baseline in plan_contrasts(table, question, skipped, all_pairs=all_pairs):
        result = contrast(level, baseline, table)
        if result is None:
            text = "{level!r} and {baseline!r}{within} have designs that cannot be matched."
            skipped.append(_skipped(text, group, level=level.name, baseline=baseline.name))
            continue
        each = replace(
            comparison_of(result, group, level.name, baseline.name, table, question),
            n_missing=level.n_missing + baseline.n_missing,
            level_unreadable=level.n_unreadable,
            baseline_unreadable=baseline.n_unreadable,
        )
        found.append(each)
        parts += [(each, result.estimate)] * (TASK.name in group)
    if not found:
        raise ShotstatsError(
            f"Nothing can be compared. {' '.join(map(str, skipped[:3]))} Score the levels on the "
            "same sets "
            "and items, or use `shotstats summary` for each level's mean."
        )
    whole = overall(parts, table, question)
    totals = whole.comparisons if whole else ()
    noted = totals if sum(each.scope.count(TASK) for each in totals) == len(found) else found
    rows = judged(found, table, question, [*table.notes, *skipped, *_warnings(noted)])
    return replace(rows, overall=whole)


def judged(
    family: Sequence[Comparison], table: Split, question: Question, notes: Sequence[Note] = ()
) -> Comparisons:
    """Return ``family`` as one result, with its verdicts."""
    comparisons = tuple(adjust(family, question))
    return Comparisons(
        question=question, comparisons=comparisons, scale=table.scale, notes=tuple(notes)
    )


def adjust(family: Sequence[Comparison], question: Question) -> list[Comparison]:
    """Adjust the p-values across ``family`` by Holm's method, and give the verdicts."""
    adjusted = holm(np.array([each.pvalue for each in family])).tolist()
    return [_judged(*each, question) for each in zip(family, adjusted, strict=True)]


def overall(
    parts: Sequence[tuple[Comparison, Estimate]], table: Split, question: Question
) -> Comparisons | None:
    """Each contrast over all the tasks that have it; ``None`` unless there are several."""
    keyed = [(part[0].group, (part[0].level, part[0].baseline), part) for part in parts]
    found = []
    for group, members, weights in over_tasks(keyed, table):
        rows, estimates = [each for each, _ in members], [estimate for _, estimate in members]
        looks = most_cautious(each.look or FINAL for each in rows)
        effects = np.array([each.estimate for each in rows])
        result = Contrast(
            estimate=estimate_over_tasks(estimates, weights, table),
            differences=Observations({TASK.name: np.arange(len(rows))}, effects),
            level_mean=float(weights @ [each.level_mean for each in rows]),
            baseline_mean=float(weights @ [each.baseline_mean for each in rows]),
            look=looks,
        )
        totals: dict[str, Any] = {
            name: sum(getattr(each, name) for each in rows) for name in _COUNTS
        }
        each = comparison_of(result, group, rows[0].level, rows[0].baseline, table, question)
        found.append(replace(each, **totals))
    return judged(found, table, question) if found else None


def plan_contrasts(
    table: Split, question: Question, skipped: list[Note], *, all_pairs: bool
) -> Iterator[tuple[Group, Level, Level]]:
    """Yield each group, level and baseline, adding to ``skipped`` why a group has none."""
    _check_levels(table, question, all_pairs)
    total, done, progress = _count_contrasts(table, all_pairs), count(1), Progress("Comparing")
    for group, levels in table.groups:
        if len(levels) == 1:
            skipped.append(
                _skipped("Only {level!r} was scored{within}.", group, level=next(iter(levels)))
            )
        elif not all_pairs and question.baseline not in levels:
            text = "The baseline {baseline!r} was not scored{within}."
            skipped.append(_skipped(text, group, baseline=question.baseline))
        for each in contrasts_of(levels, question, all_pairs=all_pairs):
            progress.update(f"contrast {next(done):,} of {total:,}")
            yield group, *for_contrast(*each)


def contrasts_of(
    levels: Mapping[str, Level], question: Question, *, all_pairs: bool
) -> Iterator[tuple[Level, Level]]:
    """Yield each of one group's levels with its baseline."""
    ordered = sorted(levels.values(), key=lambda level: level.name != question.baseline)
    if all_pairs:
        yield from ((level, baseline) for baseline, level in combinations(ordered, 2))
    elif question.baseline in levels:
        yield from ((level, ordered[0]) for level in ordered[1:])


def within(group: Group) -> str:
    """Name a group at the end of a clause."""
    return f" for {describe(group)}" if group else ""


def _skipped(template: str, group: Group, **fields: object) -> Note:
    return Note("skipped", template, within=within(group), **fields)


def _check_levels(table: Split, question: Question, all_pairs: bool) -> None:
    names = list(dict.fromkeys(name for _, levels in table.groups for name in levels))
    if len(names) < 2:
        raise ShotstatsError(
            f"A comparison needs two levels of {question.factor!r} with outcomes, but the table "
            f"has only {listing(names)}. Name another column with --factor, or add a table."
        )
    if question.baseline is None and not all_pairs:
        raise ShotstatsError(
            f"Name the level of {question.factor!r} to compare the others with, as in "
            f"--baseline NAME. The levels are {listing(names)}."
        )
    if question.baseline is not None and question.baseline not in names:
        raise ShotstatsError(
            f"The baseline {question.baseline!r} is not a level of {question.factor!r} with "
            f"outcomes. {suggestion(question.baseline, names)}"
        )


def _count_contrasts(table: Split, all_pairs: bool) -> int:
    sizes = [len(levels) for _, levels in table.groups]
    if (total := sum(n * (n - 1) // 2 if all_pairs else n - 1 for n in sizes)) > MOST_CONTRASTS:
        raise ShotstatsError(
            f"That is {total:,} comparisons, over the limit of {MOST_CONTRASTS:,}. Compare fewer "
            "levels, or compare each with one baseline."
        )
    return total


def comparison_of(
    result: Contrast, group: Group, level: str, baseline: str, table: Split, question: Question
) -> Comparison:
    """One contrast's result, as yet unadjusted and with no verdict."""
    estimate, test, differences = result.estimate, result.estimate.inference, result.differences
    largest = table.scale.limits[1] - table.scale.limits[0]
    look, scope = result.look, estimate.scope
    look = look.of_planned(scope.n_sets or scope.n_items, question.planned)
    interval = estimate.interval(look.alpha(question.alpha), (-largest, largest))
    unit, signs = _signs(result, gain(question), table.span)
    if question.checks:  # corrected scores are right in the mean, but not one by one
        unit, signs = None, sign_test([])
    set_differences = {} if differences is None else table.by_set_name(differences)
    per_item = None
    if set_differences and differences is not None and differences.count(ITEM.name) > 1:
        items = Observations({ROW: np.arange(len(means := item_means(differences)))}, means)
        naive = estimate_mean(items, table.design, span=table.span)
        per_item = naive.interval(question.alpha, (-largest, largest))
    return Comparison(
        group=group,
        level=level,
        baseline=baseline,
        estimate=float(test.estimate[0]),
        se=float(test.se[0]),
        df=float(test.df[0]),
        test_se=float(test.test_se[0]),
        test_df=float(test.test_df[0]),
        corrections=estimate.corrections,
        low=interval.low,
        high=interval.high,
        pvalue=look.pvalue(float(test.pvalue()[0])),
        pvalue_adjusted=1.0,
        verdict="inconclusive",
        level_mean=result.level_mean,
        baseline_mean=result.baseline_mean,
        too_few=estimate.too_few,
        skew=float(skewness(np.array([list(set_differences.values())]))[0]),
        sign_test=signs,
        sign_unit=unit,
        set_differences=set_differences,
        per_item=per_item,
        new_set=None
        if question.checks
        else predict_new_set(result, signs, alpha=question.alpha, largest=largest),
        components=estimate.components,
        scope=scope,
        look=None if look == FINAL else look,
        n_pairs=0 if differences is None else len(differences),
        n_unpaired=result.n_unpaired,
    )


def _signs(result: Contrast, sign: float, span: float) -> tuple[str | None, SignTest]:
    """Count over the coarsest unit that is paired. Finer ones are not independent."""
    differences, scope = result.differences, result.estimate.scope
    finer = () if scope.unpaired else (CLUSTER.name, ITEM.name, PHRASE.name)
    for unit in (TASK.name, SET.name, *finer):
        if differences is not None and unit in differences.codes:
            means = by_set(differences) if unit == SET.name else differences.mean_by(unit)
            return unit, sign_test(sign * means.values, tolerance=1e-12 * span)
    return None, sign_test([])


def _judged(each: Comparison, adjusted: float, question: Question) -> Comparison:
    interval = Interval(each.low, each.high)
    verdict = decide(each.estimate, interval, adjusted, each.scope.n_sets, question)
    return replace(each, pvalue_adjusted=adjusted, verdict=verdict)


def _warnings(comparisons: Sequence[Comparison]) -> Iterator[Note]:
    """Note the unpaired rows, once for all the levels that lose as many, and any failed fit."""
    levels: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for each in comparisons:
        against = f"against {each.baseline!r}{within(each.group)}"
        if each.n_unpaired:
            left = f"left out {each.n_unpaired:,} rows with no partner"
            levels["unpaired", against, f"{left}, and used {each.n_pairs:,} pairs"].append(
                each.level
            )
        if not each.components.converged:
            problem = "the fit did not converge, so its standard error is approximate"
            levels["not_converged", against, problem].append(each.level)
    for (code, against, problem), names in levels.items():
        subject = f"{'Each of ' if names[1:] else ''}{listing(names)} {against}"
        yield Note(code, "{subject}: {problem}.", subject=subject, problem=problem)
