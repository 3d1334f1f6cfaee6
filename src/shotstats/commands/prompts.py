"""``prompts``: every prompt of a study, for a model that runs elsewhere."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.commands.declaration import command
from shotstats.commands.output import Output
from shotstats.reports.document.exports import to_csv
from shotstats.reports.topics.runs import prompts_blocks
from shotstats.runs.prompt_file import write_prompts
from shotstats.runs.study_input import schedule_for


@command
def prompts(
    study: str | PathLike[str] | dict[str, Any],
    output: str | PathLike[str],
    *,
    overwrite: bool = False,
) -> Output[Path]:
    """Write a row for each prediction of ``study``, with its prompt and an empty ``output``.

    Fill in ``output`` with the model's answers, and every command reads the file.

    Parameters
    ----------
    study
        A study file or, in Python, a dict with its keys. It needs no models.
    output
        A ``.jsonl``, ``.csv`` or ``.parquet`` file.
    overwrite
        Replace the file if it exists, with any answers in it.
    """
    schedule, path = schedule_for(study), Path(output)
    write_prompts(schedule, path, to_csv, overwrite=overwrite)
    return Output(
        result=path,
        key="files",
        rows=pd.DataFrame([{"path": str(path), "prompts": schedule.n_predictions}]),
        blocks=partial(prompts_blocks, path, schedule.n_predictions),
        notes=schedule.notes,
    )
