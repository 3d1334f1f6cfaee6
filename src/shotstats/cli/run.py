"""``shotstats run``."""

from typing import Annotated

from shotstats.cli.options import Json
from shotstats.cli.printing import show
from shotstats.cli.score import DEFAULT_SCORE_FLAGS, OUTPUT, ScoreFlags


def run(
    study: str | None = None,
    /,
    *,
    output: Annotated[str, OUTPUT] = "shotstats-run",
    include_text: bool = False,
    overwrite: bool = False,
    flags: ScoreFlags = DEFAULT_SCORE_FLAGS,
    json: Json = False,
) -> None:
    """Score a study, analyse it, and write report.html and report.pdf.

    Parameters
    ----------
    study
        A study file. Without one, the bundled study of film reviews is run.
    output
        The run folder. Only what it lacks is scored.
    include_text
        Show the text of items, examples and answers in the report.
    overwrite
        Replace report files that you have edited.
    """
    from shotstats.commands.run import run

    result = run(study, output, include_text=include_text, overwrite=overwrite, **flags.options())
    show(result, json=json)
