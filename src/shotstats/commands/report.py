"""``shotstats.report``."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from shotstats.commands.audit import audit_for_report
from shotstats.commands.compare import compare_of, comparison_rows, joint_fields
from shotstats.commands.inputs import TableLike, TableOptions, prepare
from shotstats.commands.output import Output
from shotstats.commands.rates import rates_of
from shotstats.commands.report_results import gather
from shotstats.commands.summary import summary_of
from shotstats.reports.contents import contents
from shotstats.reports.folder import check_folder
from shotstats.reports.rendering import PAGES, write_report
from shotstats.reports.results import Input, Results
from shotstats.reports.sections.provenance import analysis_versions
from shotstats.study.file import model_name


def report(
    *tables: TableLike,
    output: str | PathLike[str] = "shotstats-report",
    include_text: bool = False,
    overwrite: bool = False,
    strata: str | None = None,
    share: Mapping[str, float | str] | None = None,
    **options: Unpack[TableOptions],
) -> Output[Results]:
    """Analyse a table, and write ``report.html`` and ``report.pdf`` to the folder ``output``.

    The folder also gets the Quarto source, the figures, the tables and ``results.json``.
    The rows of the answer are those of `compare` or, with nothing to compare, of `summary`.

    Parameters
    ----------
    tables
        Data frames, files or run folders.
    include_text
        Quote items, examples and answers. By default the report shows none of their text.
    overwrite
        Give up edits to the files of an earlier report. Other files are never replaced.
    strata, share
        As in `shotstats.summary`.
    """
    folder = Path(output).expanduser()
    check_folder(folder, ["report.qmd", *PAGES], overwrite=overwrite)
    inputs = prepare(tables, answers=True, strata=strata, share=share, **options)
    summary, rates, audit = summary_of(inputs), rates_of(inputs), audit_for_report(inputs)
    several = len({mean.level for mean in summary.result.means}) > 1
    compared = compare_of(inputs) if several and (inputs.question.baseline or not rates) else None
    main: Output[Any] = compared or rates or summary
    notes = [*main.notes, *(rates or summary).notes]
    if compared and strata:
        notes.insert(0, "The comparisons count every item alike; only the means weigh the strata.")
    results = gather(
        inputs,
        summary.result,
        compared.result if compared else None,
        notes=notes,
        include_text=include_text,
    )
    extra = {**main.extra, "summary": (rates or summary).rows, **_details(results)}
    extra |= {"audit": audit.to_dict()} if audit else {}
    saved = replace(main, result=results, extra=extra, notes=tuple(results.notes))
    laid_out = contents(
        results,
        rates=rates.result if rates else None,
        audit=audit.result if audit else None,
        include_text=include_text,
    )
    files = {"results.json": saved.to_json() + "\n", "references.bib": laid_out.references}
    write_report(laid_out.report, folder, extra=files, overwrite=overwrite)
    paths = {Path(page).suffix[1:]: str(folder / page) for page in PAGES}
    text = f"{main.text}\n\nWrote {' and '.join(paths.values())}"
    return replace(saved, text=text, extra=extra | paths, notes=tuple(dict.fromkeys(notes)))


def _details(results: Results) -> dict[str, Any]:
    """What ``results.json`` holds besides the JSON of the other commands."""
    result, joints = results.comparisons, results.joints
    return {
        "joint": [joint_fields(each, result) for each in joints.joints]
        if joints and result
        else [],
        "across": {name: comparison_rows(rows) for name, rows in results.across.items()},
        "diagnostics": asdict(results.diagnosis),
        "items": [asdict(each) for each in results.moved],
        "inputs": [_input_fields(each) for each in results.inputs],
        "packages": analysis_versions(),
        "seed": results.seed,
    }


def _input_fields(each: Input) -> dict[str, Any]:
    fields = asdict(replace(each, manifest=None))
    if each.manifest:
        fields["manifest"] = each.manifest.model_dump(include={"data_hashes", "packages", "models"})
        study = each.manifest.study.model_dump()
        study["models"] = [model_name(model) for model in study["models"]]
        for role in ("items", "examples"):
            study["data"][role] = study["data"][role] and Path(study["data"][role]).name
        fields["study"] = study
    return fields
