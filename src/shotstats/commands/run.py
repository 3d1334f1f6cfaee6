"""``run``: from a study to its report."""

from os import PathLike
from typing import Any, Unpack

from shotstats.commands.output import Output
from shotstats.commands.score import ScoreOptions, score
from shotstats.study.file import BUNDLED_STUDY


def run(
    study: str | PathLike[str] | None = None,
    output: str | PathLike[str] = "shotstats-run",
    *,
    include_text: bool = False,
    overwrite: bool = False,
    **options: Unpack[ScoreOptions],
) -> Output[Any]:
    """Score ``study``, analyse it, and write ``report.html`` and ``report.pdf`` to ``output``.

    Parameters
    ----------
    study
        A study file. Without one, the bundled study of film reviews is run.
    include_text, overwrite
        As in `shotstats.report`.
    options
        As in `shotstats.score`.
    """
    score(BUNDLED_STUDY if study is None else study, output, **options)
    from shotstats.commands.report import report

    return report(output, output=output, include_text=include_text, overwrite=overwrite)
