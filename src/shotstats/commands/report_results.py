"""Run every analysis that a report draws on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shotstats.analysis.contrasts.interaction import compare_across
from shotstats.analysis.contrasts.joint import fit_joint
from shotstats.analysis.diagnostics.diagnosis import Diagnosis, diagnose
from shotstats.analysis.diagnostics.items import moved_items
from shotstats.analysis.diagnostics.subgroups import item_columns
from shotstats.analysis.levels import Split, split
from shotstats.analysis.results import Comparisons
from shotstats.commands.audit import audit_for_report
from shotstats.commands.compare import compare_of
from shotstats.commands.inputs import Inputs
from shotstats.commands.output import Output
from shotstats.commands.power_pilot import power_for_report
from shotstats.commands.rates import rates_of
from shotstats.commands.report_json import report_fields
from shotstats.commands.summary import summary_of
from shotstats.design.columns import KEYS
from shotstats.errors import ShotstatsError
from shotstats.metrics import METRICS
from shotstats.readers.tables.columns import OURS
from shotstats.reports.results import Input, Results
from shotstats.reports.topics.sorting import by_interest
from shotstats.runs.folder import RunFolder
from shotstats.study.data import file_hash
from shotstats.table import Source, Table

#: With more groups than this, every two of them are too many to test or to read.
_MOST_GROUPS_CROSSED = 8
_UNWEIGHTED = "The comparisons count every item alike; only the means weigh the strata."


def analyse(inputs: Inputs, *, include_text: bool) -> Output[Results]:
    """Answer as `compare` does, or as `summary` with nothing to compare, and add all the rest."""
    table, summary, rates = inputs.table, summary_of(inputs), rates_of(inputs)
    several = len({mean.level for mean in summary.result.means}) > 1
    wanted = inputs.question.baseline is not None or rates is None
    compared = compare_of(inputs) if several and wanted else None
    comparisons = compared.result if compared else None
    plans = power_for_report(inputs, comparisons) if comparisons else None
    audit = audit_for_report(inputs)
    main: Output[Any] = compared or rates or summary
    caveats = [*table.caveats, *([_UNWEIGHTED] if compared and inputs.strata else [])]
    notes = dict.fromkeys([*main.notes, *(rates or summary).notes])
    results = Results(
        summary=summary.result,
        comparisons=comparisons,
        rates=rates.result if rates else None,
        plans=plans.result if plans else None,
        audit=audit.result if audit else None,
        diagnosis=_diagnose(inputs, comparisons),
        include_text=include_text,
        inputs=[_input(source) for source in table.sources],
        notes=[_without_folders(str(note), table) for note in notes],
        caveats=[_without_folders(str(caveat), table) for caveat in caveats],
        seed=inputs.seed,
    )
    if comparisons:
        results = _with_contrasts(results, comparisons, inputs)
    if include_text and [source.kind for source in table.sources] == ["run"]:
        results = _with_text(results, RunFolder(table.sources[0].path or ""))
    parts = {key: part.to_dict() for key, part in (("power", plans), ("audit", audit)) if part}
    extra = {**main.extra, "summary": (rates or summary).rows, **parts, **report_fields(results)}
    return Output(
        result=results,
        key=main.key,
        rows=main.rows,
        blocks=main.blocks,
        extra=extra,
        notes=results.notes,
    )


def _diagnose(inputs: Inputs, comparisons: Comparisons | None) -> Diagnosis:
    frame = inputs.table.frame
    others = [name for name in frame.columns if name not in (*OURS, *KEYS, *METRICS)]
    columns = inputs.table.item_columns or item_columns(frame, others)
    return diagnose(frame, inputs.question, comparisons, item_columns=columns, rng=inputs.seed)


def _with_contrasts(results: Results, comparisons: Comparisons, inputs: Inputs) -> Results:
    levels = split(inputs.table.frame, inputs.question)
    moved = moved_items(inputs.table.frame, levels, by_interest(comparisons)[0])
    # Items that are not numbered may go by their text.
    numbered = all(isinstance(each.item, int) for each in moved)
    return replace(
        results,
        joints=fit_joint(levels, comparisons, logistic=False, quick=True),
        across=dict(_across(levels, comparisons)),
        moved=moved if numbered or results.include_text else (),
    )


def _across(levels: Split, comparisons: Comparisons) -> Iterator[tuple[str, Comparisons]]:
    for name in ("model", "shots") if len(levels.groups) <= _MOST_GROUPS_CROSSED else ():
        # It refuses where no two groups differ in that column alone, or share their items.
        with suppress(ShotstatsError):
            yield name, compare_across(levels, comparisons.question, name)


def _input(source: Source) -> Input:
    """Describe a source by its name alone: a report is shared, and paths name people."""
    if source.path is None:
        return Input("a data frame", source.kind, source.n_rows)
    described = Input(source.path.resolve().name, source.kind, source.n_rows)
    if source.kind == "run":
        return replace(described, manifest=RunFolder(source.path).manifest())
    return replace(described, sha256=file_hash(source.path)) if source.path.is_file() else described


def _without_folders(note: str, table: Table) -> str:
    for path in (source.path for source in table.sources if source.path):
        if len(path.parts) > 1:
            note = note.replace(str(path), path.name)
    return note


def _with_text(results: Results, run: RunFolder) -> Results:
    plan = run.saved.plan
    texts, baseline = plan.texts(), plan.study.baseline
    prompt = max(plan.prompts, key=lambda each: (each.wording == baseline, each.shots))
    first, moved = plan.shares[prompt.share][0], {each.item for each in results.moved}
    shown = plan.study.template(baseline).item_columns
    return replace(
        results,
        prompt=texts.prefix(prompt) + texts.items(prompt.wording)[first],
        item_text={
            number: " / ".join(row[column] for column in shown)
            for number, row in plan.items.items()
            if number in moved
        },
    )
