"""``shotstats.report``."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from shotstats.commands.declaration import command
from shotstats.commands.inputs import TableLike, prepare
from shotstats.commands.options import IncludeText, Overwrite, Shares, Strata, TableOptions
from shotstats.commands.output import Output
from shotstats.commands.report_results import analyse
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.publish.contents import contents
from shotstats.reports.publish.folder import PAGES, RESULTS, check_folder
from shotstats.reports.publish.rendering import write_report
from shotstats.reports.results import Results


@command
def report(
    *tables: TableLike,
    output: str | PathLike[str] = "shotstats-report",
    include_text: IncludeText = False,
    overwrite: Overwrite = False,
    strata: Strata = None,
    share: Shares = None,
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
    inputs = prepare(tables, answers=True, strata=strata, share=share, **options)
    answer = analyse(inputs, include_text=include_text)
    laid_out = contents(answer.result)
    files = {RESULTS: answer.to_json() + "\n", "references.bib": laid_out.references}
    write_report(laid_out.report, folder, extra=files, overwrite=overwrite)
    paths = {Path(page).suffix[1:]: str(folder / page) for page in PAGES}
    wrote = Paragraph(f"Wrote {' and '.join(paths.values())}")
    return answer.adding(Paragraph(laid_out.plan), wrote, **paths)
