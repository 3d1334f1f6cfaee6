"""What each level's calls cost and how long they took, and how many replies were cut off."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import combine
from shotstats.design.columns import USAGE


@dataclass(frozen=True, kw_only=True)
class Cost:
    """One level's calls, taking each row as one. What the table does not give is NaN.

    Attributes
    ----------
    n_priced
        The calls with a cost, of which ``cost_per_1000`` is the mean.
    input_tokens, output_tokens
        The mean of a call.
    n_cut_off
        Replies that ended at the token limit.
    """

    group: Group
    level: str
    n_calls: int
    n_priced: int
    cost_per_1000: float
    median_seconds: float
    p95_seconds: float
    input_tokens: float
    output_tokens: float
    n_cut_off: int


def costs(frame: pd.DataFrame, question: Question, *, over: str | None = None) -> Iterator[Cost]:
    """Yield each level's costs within each group; none if the table says nothing of them.

    The groups of the column ``over`` are pooled.
    """
    usage = frame.filter(USAGE).reindex(columns=USAGE).astype(float)
    usage["cut_off"] = frame["finish"].isin(["length"]) if "finish" in frame else False
    if not usage["cut_off"].any() and usage[list(USAGE)].isna().all(axis=None):
        return
    keys = [name for name in (*group_columns(frame, question), question.factor) if name != over]
    columns = {name: encode(frame[name]) for name in keys}
    cell = combine((column.codes for column in columns.values()), len(frame))
    firsts = np.unique(cell, return_index=True)[1]
    for first, (_, rows) in zip(firsts, usage.groupby(cell), strict=True):
        place = {name: each.names[each.codes[first]] for name, each in columns.items()}
        level = str(place.pop(question.factor))
        yield Cost(
            group={name: value for name, value in place.items() if value is not None},
            level=level,
            n_calls=len(rows),
            n_priced=int(rows["cost"].count()),
            cost_per_1000=1000 * float(rows["cost"].mean()),
            median_seconds=float(rows["seconds"].quantile(0.5)),
            p95_seconds=float(rows["seconds"].quantile(0.95)),
            input_tokens=float(rows["input_tokens"].mean()),
            output_tokens=float(rows["output_tokens"].mean()),
            n_cut_off=int(rows["cut_off"].sum()),
        )
