"""``prompts``: every prompt of a study, for a model that runs elsewhere."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from shotstats.commands.declaration import command
from shotstats.commands.export import write_tables
from shotstats.commands.output import Output
from shotstats.commands.study_input import plan_for
from shotstats.errors import ShotstatsError
from shotstats.reports.document.exports import to_csv
from shotstats.runs.design_columns import DesignColumns
from shotstats.study.schedule import Schedule

_BATCH_ROWS = 20_000


@command
def prompts(
    study: str | PathLike[str], output: str | PathLike[str], *, overwrite: bool = False
) -> Output[Path]:
    """Write a row for each prediction of ``study``, with its prompt and an empty ``output``.

    Fill in ``output`` with the model's answers, and every command reads the file.

    Parameters
    ----------
    study
        A study file. It needs no models.
    output
        A ``.jsonl``, ``.csv`` or ``.parquet`` file.
    overwrite
        Replace the file if it exists, with any answers in it.
    """
    path = Path(output)
    if path.suffix.lower() not in (".jsonl", ".csv", ".parquet"):
        raise ShotstatsError(f"Cannot write {path}. End its name in .jsonl, .csv or .parquet.")
    if path.exists() and not overwrite:
        raise ShotstatsError(f"{path} exists and may hold answers. Rename it, or pass --overwrite.")
    plan = plan_for(study)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_tables(path) as write:
        for frame in _batches(plan):
            # A CSV file could keep such text from running only by changing it.
            if path.suffix.lower() == ".csv" and to_csv(frame) != frame.to_csv(
                index=False, lineterminator="\r\n"
            ):
                raise ShotstatsError(
                    "Some of this study's text starts with =, +, - or @, which a spreadsheet "
                    "would run as a formula. Write a .jsonl or .parquet file."
                )
            write(frame)
    return Output(
        result=path,
        text=f"Wrote {plan.n_predictions:,} prompts to {path}\nPut each answer in its `output`.",
        key="files",
        rows=pd.DataFrame([{"path": str(path), "prompts": plan.n_predictions}]),
        notes=tuple(plan.notes),
    )


def _batches(plan: Schedule) -> Iterator[pd.DataFrame]:
    study, texts, design = plan.study, plan.texts(), DesignColumns(plan)
    step = max(_BATCH_ROWS // len(plan.shares[-1]), 1)
    for start in range(0, len(plan.prompts), step):
        batch = plan.prompts[start : start + step]
        shares = [np.array(plan.shares[prompt.share]) for prompt in batch]
        frame = design.rows(range(start, start + len(batch)), shares)
        if study.decoding:
            frame["stop"], frame["metric"] = json.dumps(study.decoding.stop), study.decoding.metric
        else:
            choices = {name: json.dumps(each.labels) for name, each in study.variants.items()}
            frame["choices"] = frame["wording"].astype("str").map(choices)
        prefixes = [texts.prefix(prompt) for prompt in batch]
        frame["prompt"] = [
            prefix + texts.items(prompt.wording)[row]
            for prompt, prefix in zip(batch, prefixes, strict=True)
            for row in plan.shares[prompt.share]
        ]
        yield frame.assign(output="")
