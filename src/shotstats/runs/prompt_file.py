"""Every prompt of a schedule as a table, for a model that runs elsewhere."""

import json
from collections.abc import Iterable, Iterator
from os.path import lexists
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.runs.design_columns import DesignColumns
from shotstats.runs.table_file import SUFFIXES, ToCsv, table_writer
from shotstats.study.interleaving import Predictions, interleaved
from shotstats.study.prompts import Prompt, Texts
from shotstats.study.schedule import Schedule

_FRAME_ROWS = 20_000
_TYPES = {
    **dict.fromkeys(["choices", "stop", "metric"], "str"),
    "max_tokens": "Int64",
    "temperature": "float64",
    "sampling_seed": "Int64",
    "thinking": "boolean",
    "messages": "str",
    "prompt": "str",
}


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
    texts = schedule.texts()
    design, prompts = DesignColumns(schedule, texts), schedule.prompts
    # Every frame has the columns that any wording needs, since the file has one header.
    firsts = {(prompt.task, prompt.wording): prompt for prompt in prompts}.values()
    samples = (_asked(texts, prompt, schedule.shares[prompt.share][:1]) for prompt in firsts)
    names = sorted({name for sample in samples for name in sample}, key=list(_TYPES).index)
    for positions, items in _in_frames(interleaved(schedule)):
        order = np.argsort(positions, kind="stable")  # the columns are made a prompt at a time
        present, starts = np.unique(positions[order], return_index=True)
        shares = np.split(items[order], starts[1:])
        frame = design.rows(present.tolist(), shares)
        columns: dict[str, list[Any]] = {name: [] for name in names}
        for position, share in zip(present.tolist(), shares, strict=True):
            asked = _asked(texts, prompts[position], share.tolist())
            for name, column in columns.items():
                column += own if isinstance(own := asked.get(name), list) else [own] * len(share)
        typed = {name: pd.Series(each, dtype=_TYPES[name]) for name, each in columns.items()}
        yield frame.assign(**typed, output="").take(np.argsort(order))


def _in_frames(groups: Iterable[Predictions]) -> Iterator[Predictions]:
    """Join small groups, and cut large ones."""
    waiting = np.empty((2, 0), np.int64)
    for group in groups:
        waiting = np.hstack([waiting, group])
        while waiting.shape[1] > _FRAME_ROWS:
            frame, waiting = np.hsplit(waiting, [_FRAME_ROWS])
            yield frame
    yield waiting


def _asked(texts: Texts, prompt: Prompt, share: list[int]) -> dict[str, Any]:
    """The columns of one prompt's rows, each one value or a list."""
    prefix, kind, items = texts.prefix(prompt), texts.kind(prompt), texts.queries(prompt).items
    queries, rows = [items[n] for n in share], texts.items(prompt).rows
    columns = kind.export_columns([rows[n] for n in share])
    columns["prompt"] = [prefix.whole(query.text) for query in queries]
    if prefix.chat:
        chats = (prefix.messages(query.text) for query in queries)
        columns["messages"] = [json.dumps(chat, ensure_ascii=False) for chat in chats]
        columns["thinking"] = prefix.thinking
    if decoding := kind.decoding:
        columns["max_tokens"] = decoding.max_tokens
        columns["temperature"] = decoding.temperature
        if decoding.temperature:
            columns["sampling_seed"] = [query.seed for query in queries]
    return columns
