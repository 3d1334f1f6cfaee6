"""Run every analysis that a report draws on."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from shotstats.analysis.diagnostics.diagnosis import diagnose
from shotstats.analysis.diagnostics.items import MovedItem, moved_items
from shotstats.analysis.diagnostics.subgroups import item_columns
from shotstats.analysis.interaction import compare_across
from shotstats.analysis.joint import fit_joint
from shotstats.analysis.levels import Split, split
from shotstats.analysis.results import Comparisons, Summary
from shotstats.commands.inputs import Inputs
from shotstats.errors import ShotstatsError
from shotstats.metrics import METRICS
from shotstats.readers.columns import OURS
from shotstats.reports.results import Input, Results, by_interest
from shotstats.runs.folder import RunFolder
from shotstats.table import KEYS, Source, Table

#: With more groups than this, every two of them are too many to test or to read.
_MOST_GROUPS_CROSSED = 8


def gather(
    inputs: Inputs,
    summary: Summary,
    comparisons: Comparisons | None,
    *,
    notes: Sequence[str],
    include_text: bool,
) -> Results:
    """Add the joint model, the diagnostics and the provenance to the main results."""
    table, question, frame = inputs.table, inputs.question, inputs.table.frame
    others = [name for name in frame.columns if name not in (*OURS, *KEYS, *METRICS)]
    columns = table.item_columns or item_columns(frame, others)
    results = Results(
        summary=summary,
        comparisons=comparisons,
        joints=None,
        across={},
        diagnosis=diagnose(frame, question, comparisons, item_columns=columns, rng=inputs.seed),
        inputs=[_input(source) for source in table.sources],
        notes=[_without_folders(note, table) for note in dict.fromkeys(notes)],
        caveats=table.caveats,
        seed=inputs.seed,
    )
    if comparisons:
        levels = split(frame, question)
        moved = moved_items(frame, levels, by_interest(comparisons)[0])
        # Items that are not numbered may go by their text.
        numbered = all(isinstance(each.item, int) for each in moved)
        results = replace(
            results,
            joints=fit_joint(levels, comparisons, logistic=False),
            across=dict(_across(levels, comparisons)),
            moved=moved if numbered or include_text else (),
        )
    if include_text and [source.kind for source in table.sources] == ["run"]:
        results = _with_text(results, table.sources[0], results.moved)
    return results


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
    if not source.path.is_file():
        return described
    with source.path.open("rb") as file:
        return replace(described, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def _without_folders(note: str, table: Table) -> str:
    for path in (source.path for source in table.sources if source.path):
        if len(path.parts) > 1:
            note = note.replace(str(path), path.name)
    return note


def _with_text(results: Results, run: Source, moved: Sequence[MovedItem]) -> Results:
    plan = RunFolder(run.path or "").saved.plan
    texts, baseline = plan.texts(), plan.study.baseline
    prompt = max(plan.prompts, key=lambda each: (each.wording == baseline, each.shots))
    first = plan.shares[prompt.share][0]
    shown = plan.study.template(baseline).item_columns
    return replace(
        results,
        prompt=texts.prefix(prompt) + texts.items(prompt.wording)[first],
        item_text={
            number: " / ".join(plan.items[number][column] for column in shown)
            for number in {each.item for each in moved} & plan.items.keys()
        },
    )
