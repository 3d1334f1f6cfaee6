"""``run``: from a study to its report."""

from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from shotstats.commands.declaration import command
from shotstats.commands.options import FailIf, IncludeText, Markdown, Overwrite, ScoreOptions

if TYPE_CHECKING:
    from shotstats.commands.output import Output
    from shotstats.reports.results import Results


@command
def run(
    study: str | PathLike[str] | dict[str, Any] | None = None,
    output: str | PathLike[str] = "shotstats-run",
    *,
    include_text: IncludeText = False,
    overwrite: Overwrite = False,
    fail_if: FailIf = None,
    margin: float | str | None = None,
    markdown: Markdown = None,
    **options: Unpack[ScoreOptions],
) -> "Output[Results]":
    """Score a study, analyse it, and write ``report.html`` and ``report.pdf``.

    Parameters
    ----------
    study
        A study file or, in Python, a dict with its keys. Without one, the bundled study
        of film reviews is run.
    output
        The run folder. Only what it lacks is scored.
    margin
        The smallest difference that matters, in place of the study's own.
    """
    from shotstats import score
    from shotstats.commands.option_checks import gate_rule, parse_margin
    from shotstats.study.file import BUNDLED_STUDY

    gate_rule(fail_if, markdown)  # before anything is paid for
    parse_margin(margin)
    score(BUNDLED_STUDY if study is None else study, output, **options)
    from shotstats.commands.report import report

    return report(
        output,
        output=output,
        include_text=include_text,
        overwrite=overwrite,
        fail_if=fail_if,
        margin=margin,
        markdown=markdown,
    )
