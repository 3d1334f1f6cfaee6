"""A row for each contrast: unrounded for JSON, and rounded for people."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from shotstats.analysis.results import Comparison, Comparisons
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import Units, confidence, pvalue
from shotstats.reports.topics.comparisons.sentences import verdict_word
from shotstats.reports.topics.design import scope_fields
from shotstats.reports.topics.groups import GroupNames, with_group
from shotstats.reports.topics.sorting import by_interest
from shotstats.reports.topics.tables import OTHER_ROWS, numbers, tabular

_FIELDS = ("level", "baseline", "estimate", "se", "df", "low", "high", "pvalue", "pvalue_adjusted")


def comparison_rows(result: Comparisons) -> pd.DataFrame:
    """One row a contrast."""
    return pd.DataFrame([with_group(each.group, _row(each)) for each in result.comparisons])


def detail_rows(result: Comparisons) -> list[dict[str, Any]]:
    """For each contrast, what its row has no column for."""
    return [with_group(each.group, _details(each)) for each in result.comparisons]


def comparison_table(result: Comparisons, rows: Sequence[Comparison] | None = None) -> Tabular:
    """The table of ``rows``, or of every contrast."""
    rows, question = result.comparisons if rows is None else rows, result.question
    units = Units(result.scale).fitted(0, min(each.high - each.low for each in rows))
    groups = GroupNames(each.group for each in rows)
    many_baselines = len({each.baseline for each in rows}) > 1
    columns = [
        (name, "l", [groups.value(name, each.group.get(name, "")) for each in rows])
        for name in groups.columns
    ]
    columns.append((question.factor, "l", [each.level for each in rows]))
    if many_baselines:
        columns.append(("against", "l", [each.baseline for each in rows]))
    effect = units.heading("effect")
    columns += [
        (effect, "r", [units.number(each.estimate, signed=True) for each in rows]),
        (f"{confidence(question.alpha)} CI", "r", [_interval(each, units) for each in rows]),
        ("p", "r", [pvalue(each.pvalue, alpha=question.alpha) for each in rows]),
    ]
    if len(result.comparisons) > 1:
        adjusted = [pvalue(each.pvalue_adjusted, alpha=question.alpha) for each in rows]
        columns.append(("Holm p", "r", adjusted))
    if any(each.sign_unit for each in rows):
        tests = [each.sign_test for each in rows]
        heading = "up-down-tied" if question.better == "unknown" else "won-lost-tied"
        columns.append((heading, "r", [f"{t.wins}-{t.losses}-{t.ties}" for t in tests]))
        columns.append(("sign p", "r", [pvalue(t.pvalue, alpha=question.alpha) for t in tests]))
    columns.append(("verdict", "l", [verdict_word(each, result) for each in rows]))
    return Tabular.from_columns(columns)


def contrast_table(
    name: str, caption: str, result: Comparisons, *, most: int = OTHER_ROWS
) -> Tabular:
    """The table that `shotstats compare` prints. If it is cut, the leading contrasts stay."""
    rows = result.comparisons if len(result.comparisons) <= most else by_interest(result)
    return tabular(name, caption, comparison_table(result, rows), numbers(rows), most=most)


def _row(each: Comparison) -> dict[str, Any]:
    signs, new = each.sign_test, each.new_set
    return {
        **{name: getattr(each, name) for name in _FIELDS},
        "verdict": each.verdict,
        "wins": signs.wins,
        "losses": signs.losses,
        "ties": signs.ties,
        "sign_pvalue": signs.pvalue,
        "level_mean": each.level_mean,
        "baseline_mean": each.baseline_mean,
        **({"new_set_low": new.low, "new_set_high": new.high} if new else {}),
        **({"win_chance": new.win_chance} if new else {}),
        "n_sets": each.scope.n_sets,
        "n_items": each.scope.n_items,
        "n_pairs": each.n_pairs,
        "n_unpaired": each.n_unpaired,
    }


def _details(each: Comparison) -> dict[str, Any]:
    names = ("level", "baseline", "too_few", "skew", "sign_unit", "set_differences")
    return {
        **{name: getattr(each, name) for name in names},
        **asdict(each.components),
        "scope": scope_fields(each.scope),
        "per_item": each.per_item and asdict(each.per_item),
    }


def _interval(each: Comparison, units: Units) -> str:
    return "too few to estimate" if each.too_few else units.interval(each.low, each.high)
