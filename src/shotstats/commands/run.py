"""``run``: from a study to its report."""

from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from shotstats.commands.declaration import command
from shotstats.commands.options import IncludeText, Overwrite, ScoreOptions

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
    """
    from shotstats import score
    from shotstats.study.file import BUNDLED_STUDY

    score(BUNDLED_STUDY if study is None else study, output, **options)
    from shotstats.commands.report import report

    return report(output, output=output, include_text=include_text, overwrite=overwrite)
