"""``run``: from a study to its report."""

from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from shotstats.commands.declaration import command
from shotstats.commands.options import (
    FailIf,
    IncludeText,
    Margin,
    Markdown,
    Overwrite,
    ScoreOptions,
)

if TYPE_CHECKING:
    from shotstats.commands.output import Output
    from shotstats.reports.results import Results

#: What scoring has to say that its folder does not keep.
_OF_THE_RUN = {"budget_reached", "counts_unused"}


@command
def run(
    study: str | PathLike[str] | dict[str, Any] | None = None,
    output: str | PathLike[str] = "shotstats-run",
    *,
    include_text: IncludeText = False,
    overwrite: Overwrite = False,
    fail_if: FailIf = None,
    margin: Margin = None,
    markdown: Markdown = None,
    **options: Unpack[ScoreOptions],
) -> "Output[Results]":
    """Score a study, analyse it, and write ``report.html`` and ``report.pdf``.

    Parameters
    ----------
    study
        A study file or, in Python, a dict with its keys. Without one, the bundled study
        of film reviews is run until decided.
    output
        The run folder. Only what it lacks is scored.
    """
    from shotstats import score
    from shotstats.commands.option_checks import gate_rule
    from shotstats.study.file import BUNDLED_STUDY

    gate_rule(fail_if, markdown)  # before anything is paid for
    told = _OF_THE_RUN
    if study is None:  # its counts are for those who copy it
        study, options["until_decided"], told = BUNDLED_STUDY, True, told - {"counts_unused"}
    scored = score(study, output, margin=margin, **options)
    from shotstats.analysis.sequential.halving import Pick
    from shotstats.commands.report import report
    from shotstats.reports.topics.rounds import ship_blocks

    answer = report(
        output,
        output=output,
        include_text=include_text,
        overwrite=overwrite,
        fail_if=fail_if,
        markdown=markdown,
    )
    blocks = ship_blocks(Pick(**scored.extra["pick"])) if "pick" in scored.extra else ()
    notes = (note for note in scored.note_values if note.code in told)
    return answer.adding(*blocks, notes=notes, **scored.extra)
