"""A table of models by benchmarks, from any of the ways in which people lay one out."""

import re

import pandas as pd

from shotstats.errors import ShotstatsError, listing
from shotstats.readers.files import text_column
from shotstats.readers.files.header import fold
from shotstats.readers.tables.values import NUMBER_LIKE, as_numbers

_BENCHMARK = ("benchmark", "task", "dataset", "eval")
_NOT_A_BENCHMARK = re.compile(
    r"(?:^|[\W_])(?:average|avg|mean|overall|total|rank|params|parameters|size|year|stderr|se|id)"
    r"(?:$|[\W_])|^unnamed|^$"
)


def leaderboard(frame: pd.DataFrame, *, model: str, outcome: str | None) -> pd.DataFrame:
    """Return scores with a row for each model and a column for each benchmark.

    ``frame`` is long, with a column of benchmarks and one of scores, or has a column for each
    benchmark, or one for each model. ``model`` is the column that tells its models apart, if
    any does. Averages, ranks and sizes are not benchmarks.
    """
    key = next((name for name in frame.columns if fold(name) in _BENCHMARK), None)
    if key and frame[model].nunique() > 1:
        return _from_long(frame, model, key, outcome)
    numbers = _number_columns(frame.drop(columns=model))
    names = [name for name in frame.columns if name not in numbers and frame[name].nunique() > 1]
    label = key or (model if model in names else next(iter(names), None))
    if label is None:
        return pd.DataFrame()
    labels = text_column(frame[label]).str.strip()
    table = pd.DataFrame(numbers).set_axis(labels.tolist())
    if table.index.has_duplicates:
        return pd.DataFrame() if labels.nunique() < len(labels) / 2 else _twice(labels, label)
    table = table.T if key else table
    return table[[name for name in table.columns if not _NOT_A_BENCHMARK.search(fold(str(name)))]]


def _from_long(frame: pd.DataFrame, model: str, key: str, outcome: str | None) -> pd.DataFrame:
    numbers = list(_number_columns(frame.drop(columns=[model, key])))
    if outcome is None and len(numbers) != 1:
        raise ShotstatsError(
            f"Name the column of scores with --outcome: one of {listing(numbers)}."
        )
    benchmark = text_column(frame[key])
    if "filter" in frame and frame["filter"].nunique() > 1:
        benchmark = (benchmark + " " + text_column(frame["filter"])).str.strip()
    scores = as_numbers(frame[outcome or numbers[0]], "The table")
    return scores.groupby([text_column(frame[model]), benchmark], sort=False).mean().unstack()


def _number_columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Parse the columns that are mostly numbers, so that a slip in one is refused, not skipped."""
    found = {}
    for name in frame.columns:
        cells = text_column(frame[name].head(200)).str.strip()
        numeric = cells.str.fullmatch(NUMBER_LIKE)
        if 2 * numeric.sum() > cells.str.contains(r"\w").sum():
            found[str(name)] = as_numbers(frame[name], "The table")
    return found


def _twice(labels: pd.Series, column: str) -> pd.DataFrame:
    raise ShotstatsError(
        f"The column {column!r} names {listing(labels[labels.duplicated()].unique())} more than "
        "once. Give each row its own name."
    )
