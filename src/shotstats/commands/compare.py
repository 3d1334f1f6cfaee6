"""``shotstats.compare``."""

from dataclasses import asdict
from typing import Any, Unpack

import pandas as pd

from shotstats.analysis.compare import compare_levels
from shotstats.analysis.levels import split
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.commands.inputs import Inputs, TableLike, TableOptions, prepare
from shotstats.commands.output import Output
from shotstats.commands.rows import question_fields, with_group
from shotstats.reports.comparison_text import comparison_text

_FIELDS = ("level", "baseline", "estimate", "se", "df", "low", "high", "pvalue", "pvalue_adjusted")


def compare(
    *tables: TableLike,
    these_items: bool = False,
    all_pairs: bool = False,
    **options: Unpack[TableOptions],
) -> Output[Comparisons]:
    """Does each level's effect survive the variance between example sets?"""
    return compare_of(prepare(tables, **options), these_items=these_items, all_pairs=all_pairs)


def compare_of(
    inputs: Inputs, *, these_items: bool = False, all_pairs: bool = False
) -> Output[Comparisons]:
    """Do as `compare` does, for a table that is already read."""
    table, question = inputs.table, inputs.question
    levels = split(table.frame, question)
    result = compare_levels(levels, question, these_items=these_items, all_pairs=all_pairs)
    return Output(
        result=result,
        text=comparison_text(result, table.caveats),
        key="comparisons",
        rows=pd.DataFrame([with_group(each.group, _row(each)) for each in result.comparisons]),
        extra={
            **question_fields(question),
            "margin": question.margin,
            "details": [with_group(each.group, _details(each)) for each in result.comparisons],
            "caveats": table.caveats,
        },
        notes=(*table.notes, *result.notes),
    )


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
        "scope": asdict(each.scope),
        "per_item": each.per_item and asdict(each.per_item),
    }
