"""``shotstats.compare``."""

from collections.abc import Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.contrasts.interaction import compare_across
from shotstats.analysis.contrasts.joint import LEVEL, Joint, Joints, fit_joint
from shotstats.analysis.levels import split
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.commands.declaration import command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import (
    TableOptions,
)
from shotstats.commands.output import Output, question_fields
from shotstats.commands.rates import against_even
from shotstats.readers.tables.columns import our_name
from shotstats.reports.document.blocks import Block
from shotstats.reports.publish.r_script import r_script_path, write_r_script
from shotstats.reports.topics.comparison_text import (
    comparison_blocks,
    verdict_word,
)
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.interaction_text import interaction_section
from shotstats.reports.topics.joint_text import joint_blocks, odds_ratios, source_name
from shotstats.reports.topics.rates_text import Rates

_FIELDS = ("level", "baseline", "estimate", "se", "df", "low", "high", "pvalue", "pvalue_adjusted")


@command
def compare(
    *tables: TableLike,
    these_items: bool = False,
    all_pairs: bool = False,
    joint: bool = False,
    across: str | None = None,
    r_script: str | PathLike[str] | None = None,
    **options: Unpack[TableOptions],
) -> Output[Comparisons] | Output[Rates]:
    """Does each level's effect survive the variance between example sets?

    Sets, orders and items are taken as random draws, and the verdict speaks of new ones.
    Judgments of wins, with no baseline, are compared with 50%.

    Parameters
    ----------
    tables
        Files, run folders, folders of logs or data frames. name=path names a level.
    these_items
        Speak of these items only, not of new ones.
    all_pairs
        Compare every two levels, not each with the baseline.
    joint
        Also fit one model over all levels: an omnibus test, odds ratios and a variance budget.
    across
        Also test whether each effect differs between the values of this column, such as
        model or shots.
    r_script
        Write an R script that refits the models in lme4, with its data beside it.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": ["plain"] * 10 + ["terse"] * 10, "set": [*range(10)] * 2})
    >>> plain = [0.61, 0.55, 0.72, 0.58, 0.66, 0.52, 0.69, 0.63, 0.57, 0.60]
    >>> terse = [0.68, 0.60, 0.75, 0.67, 0.70, 0.59, 0.71, 0.70, 0.63, 0.68]
    >>> frame["correct"] = plain + terse
    >>> compare(frame, baseline="plain").to_frame()[["level", "estimate", "wins", "verdict"]]
       level  estimate  wins verdict
    0  terse     0.058    10  better
    """
    inputs = prepare(tables, **options)
    if not (all_pairs or joint or across or r_script) and (wins := against_even(inputs)):
        return wins
    return compare_of(
        inputs,
        these_items=these_items,
        all_pairs=all_pairs,
        joint=joint,
        across=across and our_name(across),
        r_script=None if r_script is None else r_script_path(r_script),
    )


def compare_of(
    inputs: Inputs,
    *,
    these_items: bool = False,
    all_pairs: bool = False,
    joint: bool = False,
    across: str | None = None,
    r_script: Path | None = None,
) -> Output[Comparisons]:
    """Do as `compare` does, for a table that is already read."""
    table, question = inputs.table, inputs.question
    levels = split(table.frame, question)
    result = compare_levels(levels, question, these_items=these_items, all_pairs=all_pairs)
    notes = [*table.notes, *result.notes]
    extra = {**question_fields(question), "margin": question.margin, "caveats": table.caveats}
    extra["details"] = [with_group(each.group, _details(each)) for each in result.comparisons]
    if across:
        changes = compare_across(
            levels, question, across, these_items=these_items, all_pairs=all_pairs
        )
        words = [verdict_word(each, changes) for each in changes.comparisons]
        extra["across"] = comparison_rows(changes).assign(verdict=words)
        notes += changes.notes
    joints = fit_joint(levels, result) if joint else Joints((), ())
    if joint:
        extra["joint"] = [joint_fields(each, result) for each in joints.joints]
    if r_script:
        notes.append(write_r_script(r_script, levels, result, joints.joints))

    def blocks() -> Iterator[Block]:
        yield from comparison_blocks(result, table.caveats, across)
        if across:
            yield interaction_section(changes, across)
        for each in joints.joints:
            yield from joint_blocks(each, result)

    return Output(
        result=result,
        blocks=blocks,
        key="comparisons",
        rows=comparison_rows(result),
        extra=extra,
        notes=(*notes, *joints.notes),
    )


def comparison_rows(result: Comparisons) -> pd.DataFrame:
    """One row a contrast."""
    return pd.DataFrame([with_group(each.group, _row(each)) for each in result.comparisons])


def joint_fields(joint: Joint, result: Comparisons) -> dict[str, Any]:
    """One group's joint models, for JSON."""
    fields = asdict(joint)
    del fields["group"]
    for share in fields["budget"]:
        share["source"] = source_name(share["source"], result)
        share["merged"] = [source_name(name, result) for name in share["merged"]]
    for model in filter(None, (fields["linear"], fields["logistic"])):
        variances = model["variances"].items()
        model["variances"] = {k.replace(LEVEL, result.question.factor): v for k, v in variances}
    if joint.logistic:
        names = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
        for row, effect in zip(fields["logistic"]["effects"], joint.logistic.effects, strict=True):
            row.update(zip(names, odds_ratios(effect), strict=True))
    return with_group(joint.group, fields)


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
