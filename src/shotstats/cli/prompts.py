"""``shotstats prompts``."""

from typing import Annotated

from shotstats.cli.options import Json
from shotstats.cli.printing import show
from shotstats.cli.score import OUTPUT


def prompts(
    study: str, /, *, output: Annotated[str, OUTPUT], overwrite: bool = False, json: Json = False
) -> None:
    """Write every prompt of a study, for a model that runs elsewhere.

    Parameters
    ----------
    study
        A study file. It needs no models.
    output
        A .jsonl, .csv or .parquet file. Fill in its output column, and every command reads it.
    overwrite
        Replace the file if it exists, with any answers in it.
    """
    from shotstats.commands.prompts import prompts

    show(prompts(study, output, overwrite=overwrite), json=json)
