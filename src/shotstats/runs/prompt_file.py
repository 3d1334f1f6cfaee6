"""Every prompt of a schedule as a table, for a model that runs elsewhere."""

from collections.abc import Iterator
from os.path import lexists
from pathlib import Path

import numpy as np
import pandas as pd

from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.runs.design_columns import DesignColumns
from shotstats.runs.table_file import SUFFIXES, ToCsv, table_writer
from shotstats.study.schedule import Schedule

_FRAME_ROWS = 20_000


def write_prompts(schedule: Schedule, path: Path, to_csv: ToCsv, *, overwrite: bool) -> None:
    """Write a row for each prediction, with its prompt and an empty ``output``."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise ShotstatsError(f"Cannot write {path}. End its name in .jsonl, .csv or .parquet.")
    if lexists(path) and not overwrite:
        raise ShotstatsError(f"{path} exists and may hold answers. Rename it, or pass --overwrite.")

    def unchanged_csv(frame: pd.DataFrame) -> str:
        # A CSV file could keep such text from running only by changing it.
        if (text := to_csv(frame)) != frame.to_csv(index=False, lineterminator="\r\n"):
            raise ShotstatsError(
                "Some of this study's text starts with =, +, - or @, which a spreadsheet "
                "would run as a formula. Write a .jsonl or .parquet file."
            )
        return text

    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file, table_writer(file, suffix, unchanged_csv) as write:
        for frame in _frames(schedule):
            write(frame)


def _frames(schedule: Schedule) -> Iterator[pd.DataFrame]:
    texts, design = schedule.texts(), DesignColumns(schedule)
    carried = pd.DataFrame({w: texts.kind(w).export_columns() for w in schedule.study.wordings}).T
    step = max(_FRAME_ROWS // len(schedule.shares[-1]), 1)
    for start in range(0, len(schedule.prompts), step):
        prompts = schedule.prompts[start : start + step]
        shares = [np.array(schedule.shares[prompt.share]) for prompt in prompts]
        frame = design.rows(range(start, start + len(prompts)), shares)
        for name, by_wording in carried.items():
            frame[name] = frame["wording"].astype("str").map(by_wording)
        whole = []
        for prompt in prompts:
            prefix, items = texts.prefix(prompt).text, texts.queries(prompt).items
            whole += [prefix + items[row].text for row in schedule.shares[prompt.share]]
        yield frame.assign(prompt=whole, output="")
