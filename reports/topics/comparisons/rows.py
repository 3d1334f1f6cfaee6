"""A row for each contrast: unrounded for JSON, and rounded for people."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from shotstats.analysis.results import Alternative, Comparison, Comparisons
from shotstats.design.factors import PHRASE
from shotstats.reports.document.blocks import Tabular, TextColumn
from shotstats.reports.document.numbers import Units, confidence, pvalue
from shotstats.reports.topics.comparisons.sentences import doubt_of, verdict_word
from shotstats.reports.topics.design import scope_fields, scoring_name, size_fields
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.sorting import by_interest
from shotstats.reports.topics.tables import OTHER_ROWS, level_columns, numbers, tabular
from shotstats.reports.topics.tasks import task_table

_FIELDS = ("level", "baseline", "estimate", "se", "df", "low", "high", "pvalue", "pvalue_adjusted")
_COUNTS = ("n_pairs", "n_unpaired", "n_missing", "level_unreadable", "baseline_unreadable")


def comparison_rows(result: Comparisons) -> pd.DataFrame:
    """One row a contrast."""
    return pd.DataFrame([with_group(each.group, _row(each)) for each in result.comparisons])


def detail_rows(result: Comparisons) -> list[dict[str, Any]]:
    """For each contrast, what its row has no column for."""
    return [with_group(each.group, _details(each)) for each in result.comparisons]


def comparison_table(result: Comparisons, rows: Sequence[Comparison] | None = None) -> Tabular:
    """The table of ``rows``, or of every contrast."""
    rows, alpha = result.comparisons if rows is None else rows, result.question.alpha
    columns = [*_names(result, rows), *effect_columns(result, rows)]
    columns.append(("p", "r", [pvalue(each.pvalue, alpha=alpha) for each in rows]))
    if len(result.comparisons) > 1:
        columns.append(("adjusted p", "r", [pvalue(c.pvalue_adjusted, alpha=alpha) for c in rows]))
    tests = [each.sign_test if each.sign_unit else None for each in rows]
    heading = "up-down-tied" if result.question.better == "unknown" else "won-lost-tied"
    columns += [
        (heading, "r", [f"{t.wins}-{t.losses}-{t.ties}" if t else "" for t in tests]),
        ("sign p", "r", [pvalue(t.pvalue, alpha=alpha) if t else "" for t in tests]),
        *_verdicts(result, rows),
    ]
    return Tabular.from_columns(column for column in columns if any(column[2]))


def tasks_table(result: Comparisons, overall: Comparisons) -> Tabular:
    """A row for each task, with a column for each contrast if there are several."""
    rows, alpha = result.comparisons, result.question.alpha
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in rows))
    many_baselines = len({each.baseline for each in rows}) > 1

    def name_of(each: Comparison) -> str:
        return each.level + f" − {each.baseline}" * many_baselines

    def cell(each: Comparison) -> str:
        word = "" if each.verdict == "inconclusive" else verdict_word(each, result)
        return f"{word} {units.number(each.estimate, signed=True)}".strip()

    names = list(dict.fromkeys(map(name_of, [*by_interest(overall), *rows])))
    if len(names) > 1:
        caption = f"Each task's change{units.in_unit}, with its verdict if it has one."
        return task_table(rows, names, name_of, cell, caption)
    return Tabular.from_columns(
        [
            *_names(result, rows)[:-1],
            (
                "items",
                "r",
                [f"{each.scope.n_items:,}" if each.scope.n_items else "" for each in rows],
            ),
            (rows[0].baseline, "r", [units.value(each.baseline_mean) for each in rows]),
            (rows[0].level, "r", [units.value(each.level_mean) for each in rows]),
            *effect_columns(result, rows),
            ("adjusted p", "r", [pvalue(each.pvalue_adjusted, alpha=alpha) for each in rows]),
            *_verdicts(result, rows),
        ]
    )


def alternatives_table(result: Comparisons, rows: Sequence[Comparison]) -> Tabular | None:
    """Each of ``rows`` under each other assumption; ``None`` if there are none."""
    pairs = [(each, other) for each in rows for other in each.alternatives]
    if not pairs:
        return None
    others, units = [other for _, other in pairs], Units(result.scale)
    return Tabular.from_columns(
        [
            *_names(result, [each for each, _ in pairs]),
            ("with", "l", [_assumption(other, units) for other in others]),
            *effect_columns(result, others),
            ("verdict", "l", [verdict_word(other, result) for other in others]),
        ]
    )


def contrast_table(
    name: str, caption: str, result: Comparisons, *, most: int = OTHER_ROWS
) -> Tabular:
    """The table that `shotstats compare` prints. If it is cut, the leading contrasts stay."""
    rows = result.comparisons if len(result.comparisons) <= most else by_interest(result)
    return tabular(name, caption, comparison_table(result, rows), numbers(rows), most=most)


def correction_fields(each: Comparison) -> dict[str, float]:
    """What turns a fit's ``se`` and ``df`` into those of the interval and the p-value."""
    added = each.corrections
    ours = {"widening": added.widening, "allowance": float(sum(added.allowances.values()))}
    return {"test_se": each.test_se, "test_df": each.test_df, **ours}


def _names(result: Comparisons, rows: Sequence[Comparison]) -> list[TextColumn]:
    columns = level_columns(rows, result.question.factor)
    if len({each.baseline for each in rows}) > 1:
        columns.append(("against", "l", [each.baseline for each in rows]))
    return columns


def effect_columns(
    result: Comparisons, rows: Sequence[Comparison | Alternative]
) -> list[TextColumn]:
    """The columns of the estimates and their intervals."""
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in rows))
    ends = [
        "too few to estimate"
        if isinstance(each, Comparison) and each.too_few
        else units.interval(each.low, each.high)
        for each in rows
    ]
    return [
        (units.heading("change"), "r", [units.number(c.estimate, signed=True) for c in rows]),
        (f"{confidence(result.question.alpha)} CI", "r", ends),
    ]


def _verdicts(result: Comparisons, rows: Sequence[Comparison]) -> Iterator[TextColumn]:
    unread = [(each.level_unreadable, each.baseline_unreadable) for each in rows]
    if any(map(any, unread)):
        yield "unreadable", "r", [f"{own:,} against {other:,}" for own, other in unread]
    yield "verdict", "l", [verdict_cell(each, result) for each in rows]


def verdict_cell(each: Comparison, result: Comparisons) -> str:
    """The verdict, with what took it away if anything did."""
    return verdict_word(each, result) + (f" ({cause})" if (cause := _cause(each)) else "")


def _cause(each: Comparison) -> str | None:
    """What took the verdict away: the missing rows, or a column."""
    if doubt := doubt_of(each):
        return "missing rows" if doubt.kind == "worst_case" else doubt.name
    return None


def _assumption(other: Alternative, units: Units) -> str:
    if other.kind == "fixed":
        option = shlex.join(["--fixed", other.name])
        return f"these sentences ({option})" if other.name == PHRASE.name else option
    if other.kind == "outcome":
        return scoring_name(other.name)
    if other.kind == "judge":
        return f"judge {other.name} alone"
    return f"missing rows at {units.value(float(other.name))}"


def _row(each: Comparison) -> dict[str, Any]:
    signs, new = each.sign_test, asdict(each.new_set) if each.new_set else {}
    worst = [other for other in each.alternatives if other.kind == "worst_case"]
    return {
        **{name: getattr(each, name) for name in _FIELDS},
        "verdict": each.verdict,
        "wins": signs.wins,
        "losses": signs.losses,
        "ties": signs.ties,
        "sign_pvalue": signs.pvalue,
        "level_mean": each.level_mean,
        "baseline_mean": each.baseline_mean,
        **correction_fields(each),
        **{f"new_set_{name}" if name in ("low", "high") else name: x for name, x in new.items()},
        **size_fields(each.scope),
        **{name: getattr(each, name) for name in _COUNTS},
        **({"worst_case_estimate": worst[-1].estimate} if worst else {}),
        **({"doubt": cause} if (cause := _cause(each)) else {}),
    }


def _details(each: Comparison) -> dict[str, Any]:
    names = ("level", "baseline", "too_few", "skew", "sign_unit", "set_differences")
    return {
        **{name: getattr(each, name) for name in names},
        **asdict(each.components),
        "corrections": asdict(each.corrections),
        "look": each.look and asdict(each.look),
        "alternatives": [asdict(other) for other in each.alternatives],
        "scope": scope_fields(each.scope),
        "per_item": each.per_item and asdict(each.per_item),
    }
