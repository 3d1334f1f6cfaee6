"""``shotstats report``."""

from typing import Annotated

from cyclopts import Parameter

from shotstats.cli.options import DEFAULT_FLAGS, Json, Shares, StrataColumn, TableFlags, pairs
from shotstats.cli.printing import show


def report(
    *tables: str,
    output: Annotated[str, Parameter(alias="-o")] = "shotstats-report",
    include_text: bool = False,
    overwrite: bool = False,
    strata: StrataColumn = None,
    share: Shares = (),
    flags: TableFlags = DEFAULT_FLAGS,
    json: Json = False,
) -> None:
    """Write the report for any table, as HTML and PDF.

    Parameters
    ----------
    tables
        Files, run folders or folders of logs. name=path names a level, and takes globs.
    output
        The folder for the report, its Quarto source, figures, tables and results.json.
    include_text
        Quote items, examples and answers in the report.
    overwrite
        Give up your edits to the files of an earlier report. Other files are never replaced.
    """
    from shotstats.commands.report import report

    answer = report(
        *tables,
        output=output,
        include_text=include_text,
        overwrite=overwrite,
        strata=strata,
        share=pairs(share, "--share"),
        **flags.options(),
    )
    show(answer, json=json)
