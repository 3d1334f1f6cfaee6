"""``shotstats.report``."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from shotstats.analysis.checked.more import more_checks
from shotstats.analysis.diagnostics.diagnosis import diagnose
from shotstats.analysis.diagnostics.items import changed_items
from shotstats.analysis.follow_up import followed_up
from shotstats.analysis.levels import split
from shotstats.analysis.planning.from_pilot import plan_for_report
from shotstats.analysis.results import Comparisons
from shotstats.commands.audit import audit_for_report
from shotstats.commands.beside import prices_of, tables_beside, with_beside
from shotstats.commands.compare import compare_of
from shotstats.commands.declaration import command
from shotstats.commands.gate import check_gate, gated
from shotstats.commands.inputs import Inputs, TableLike, count_look, prepare
from shotstats.commands.options import (
    FailIf,
    IncludeText,
    Markdown,
    Overwrite,
    Shares,
    Strata,
    TableOptions,
)
from shotstats.commands.output import Output
from shotstats.commands.power import power_output
from shotstats.commands.summary import summary_of
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.publish.contents import contents, terminal_answer
from shotstats.reports.publish.folder import PAGES, RESULTS, check_folder
from shotstats.reports.publish.item_names import named_changes
from shotstats.reports.publish.rendering import write_report
from shotstats.reports.publish.results_json import report_fields
from shotstats.reports.publish.sharing import (
    Shareable,
    described,
    shareable,
    shareable_notes,
    with_text,
)
from shotstats.reports.results import Results
from shotstats.reports.topics.sorting import leader

_UNWEIGHTED = Note(
    "unweighted", "The comparisons count every item alike; only the means weigh the strata."
)


@command
def report(
    *tables: TableLike,
    output: str | PathLike[str] = "shotstats-report",
    include_text: IncludeText = False,
    overwrite: Overwrite = False,
    strata: Strata = None,
    share: Shares = None,
    fail_if: FailIf = None,
    markdown: Markdown = None,
    **options: Unpack[TableOptions],
) -> Output[Results]:
    """Analyse a table, and write ``report.html`` and ``report.pdf`` to the folder ``output``.

    The folder also gets the Quarto source, the figures, the tables and ``results.json``.
    The rows of the answer are those of `compare` or, with nothing to compare, of `summary`.

    Parameters
    ----------
    tables
        Files, run folders, folders of logs or data frames. name=path names a level.
    output
        The folder for the report.
    """
    folder = Path(output).expanduser()
    check_folder(folder, ["report.qmd", *PAGES], overwrite=overwrite)
    inputs = prepare(
        tables, answers=True, quoted=include_text, strata=strata, share=share, **options
    )
    check_gate(inputs, fail_if, markdown)
    count_look(inputs.table)
    shown = shareable(inputs.table, inputs.question, inputs.strata, include_text=include_text)
    inputs = replace(inputs, table=shown.table, question=shown.question, strata=shown.strata)
    answer = _answer(inputs, shown)
    wins = answer.result.rates if isinstance(answer.result.rates, Comparisons) else None
    answer = gated(answer, answer.result.comparisons or wins, inputs, fail_if, markdown)
    laid_out = contents(answer.result)
    files = {RESULTS: answer.to_json() + "\n", "references.bib": laid_out.references}
    write_report(laid_out.report, folder, extra=files, overwrite=overwrite)
    paths = {Path(page).suffix[1:]: str(folder / page) for page in PAGES}
    wrote = Paragraph(f"Wrote {' and '.join(paths.values())}")
    return answer.adding(wrote, notes=shown.renamings, **paths)


def _answer(inputs: Inputs, shown: Shareable) -> Output[Results]:
    """Answer as `compare` does, or as `summary` with nothing to compare, and add all the rest."""
    table, question = inputs.table, inputs.question
    summary, audit = with_beside(summary_of(inputs), inputs), audit_for_report(inputs)
    main: Output[Any] = summary
    result, plans, changes = None, None, None
    several = len({mean.level for mean in summary.result.means}) > 1
    if several and (question.baseline is not None or summary.result.rates is None):
        main, levels = with_beside(compare_of(inputs), inputs), split(table.frame, question)
        result = followed_up(levels, main.result)
        try:
            lead = leader(result.overall or result)
            found = plan_for_report(table, result, lead, inputs.unused, seed=inputs.seed)
            plans = power_output(found)
        except ShotstatsError as error:
            note = Note("no_plan", "No next study is planned. {why}", why=error)
            result = replace(result, notes=(*result.notes, note))
        if not table.row_items and (changes := changed_items(levels, result)):
            changes = named_changes(changes, table, question, include_text=shown.text)
    diagnosis = diagnose(
        table.frame, question, result, item_columns=table.item_columns, rng=inputs.seed
    )
    notes = shareable_notes([*main.note_values, *summary.note_values])
    caveats = shareable_notes([*table.caveats, *[_UNWEIGHTED] * bool(result and inputs.strata)])
    results = Results(
        summary=summary.result,
        comparisons=result,
        rates=summary.result.rates,
        plans=plans.result if plans else None,
        audit=audit.result if audit else None,
        diagnosis=diagnosis,
        withheld=shown.withheld,
        beside=tables_beside(summary),
        prices=prices_of(inputs, summary.result, []),
        more_checks=list(more_checks(table.frame, question, plans.result.goal)) if plans else (),
        changes=changes,
        inputs=[described(source) for source in table.sources],
        notes=tuple(map(str, notes)),
        caveats=tuple(map(str, caveats)),
        seed=inputs.seed,
    )
    means = {"summary": summary.rows}
    if "overall" in summary.extra:
        means["summary_overall"] = summary.extra["overall"]
    results = with_text(results, table.sources) if shown.text else results
    parts = {
        key: part.to_dict() | {"notes": shareable_notes(part.note_values)}
        for key, part in (("power", plans), ("audit", audit))
        if part
    }
    extra = {**main.extra, **means, **parts, **report_fields(results)}
    return Output(
        result=results,
        key=main.key,
        rows=main.rows,
        blocks=(lambda: [terminal_answer(results), *tables_beside(main)])
        if result
        else main.blocks,
        extra=extra,
        notes=notes,
    )
