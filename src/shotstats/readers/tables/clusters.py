"""Items that come together, as the questions on one passage do."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from shotstats.design.factors import CLUSTER, ITEM, TASK
from shotstats.readers.files.header import column_key
from shotstats.readers.tables.values import MISSING, cell_codes, distinct, follows, n_cells

_ENDING = r"(?:_?(?:id|idx|index|no|number|text|title))?"
_NAMES = re.compile(
    r"(?:passage|paragraph|article|document|doc|story|conversation|conv|dialog(?:ue)?|thread|"
    rf"chat|cluster){_ENDING}|context_?id"
)

#: These may also name a condition, such as a short context, or a rerun.
_VAGUE_NAMES = re.compile(rf"(?:context|session){_ENDING}")
_FEW = 5  # values, below which a column may well be a condition


def names_clusters(name: str, *, surely: bool = False) -> bool:
    """Tell whether a column's name is one that clusters go by."""
    key = column_key(name)
    return bool(_NAMES.fullmatch(key) or (not surely and _VAGUE_NAMES.fullmatch(key)))


def holds_clusters(frame: pd.DataFrame, name: str, keys: Sequence[str]) -> bool:
    """Tell whether a column groups the items. ``keys`` are the columns of the design."""
    codes, sure = _codes(frame[name]), names_clusters(name, surely=True)
    known, n = frame[codes >= 0], int(codes.max()) + 1
    if n < (2 if sure else _FEW):
        return False
    if ITEM.name not in frame:
        return n_cells(known, keys) < n_cells(known, [*keys, name]) < len(known)
    item = [each for each in (TASK.name, ITEM.name) if each in frame]
    if follows(codes[codes >= 0], cell_codes(known, item)):
        return n_cells(known, [*item[:-1], name]) < n_cells(known, item)
    # Or else the items are numbered within each cluster.
    prompts = [key for key in keys if key != ITEM.name]
    tells_apart = n_cells(frame, keys) < n_cells(frame, [*keys, name]) == len(frame)
    return sure and n >= _FEW and tells_apart and n_cells(frame, [*prompts, name]) < len(frame)


def numbered_clusters(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Number the clusters, whose text reports must not show.

    Each task has those of the first of the columns ``names`` that varies in it, if any does. An
    item with a blank takes the cluster of its other rows, or else is a cluster by itself.
    """
    task = [TASK.name] * (TASK.name in frame)
    tasks, codes = cell_codes(frame, task), np.full(len(frame), -1)
    unsettled = np.ones(len(frame), bool)
    for name in names:
        own = _codes(frame[name])
        ranges = pd.Series(own).groupby(tasks)
        varies = (ranges.transform("min") < ranges.transform("max")).to_numpy()
        codes = np.where(unsettled & varies & (own >= 0), own + codes.max() + 1, codes)
        unsettled &= ~varies
    if (blank := codes < 0)[~unsettled].any():
        items = cell_codes(frame, [*task, ITEM.name]) if ITEM.name in frame else frame.index.values
        if follows(codes[~blank], items[~blank]):
            codes = pd.Series(codes).groupby(items).transform("max").to_numpy()
        codes = np.where(codes < 0, codes.max() + 1 + pd.factorize(items)[0], codes)
    return pd.Series(pd.arrays.IntegerArray(codes.astype(np.int64) + 1, unsettled), frame.index)


def numbered_rows(frame: pd.DataFrame, keys: Sequence[str]) -> np.ndarray:
    """Make items of a table's unnamed rows, which ``keys`` place in their prompt and cluster.

    If a cluster has as many under every prompt, any pairing of them gives it the same mean.
    """
    cells = frame.groupby(cell_codes(frame, keys))[CLUSTER.name]
    clusters = cell_codes(frame, [name for name in (TASK.name, CLUSTER.name) if name in frame])
    is_even = follows(cells.transform("size").to_numpy(), clusters)
    return cells.cumcount().to_numpy() if is_even else np.arange(len(frame))


def _codes(column: pd.Series) -> np.ndarray:
    """Number a column's values from 0, with −1 for a blank."""
    rows, words = distinct(column)
    words = words.str.lower()
    codes, _ = pd.factorize(words.mask(words.isin(MISSING)))
    return codes.take(rows)
