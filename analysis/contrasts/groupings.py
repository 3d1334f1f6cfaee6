"""Which of a table's unused columns could be groups that its rows were sampled in."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.question import Question
from shotstats.analysis.stats.observations import Observations
from shotstats.design.columns import REPEAT

#: The right answer describes an item, and a wording often does help one class and harm another.
_CLASS = re.compile(
    r"(?i)(?:.*[ _.-])?(?:label|class|gold|target|answer(?:key)?|truth|expected)(?:[ _.-].*)?"
)


def groupings(frame: pd.DataFrame, question: Question, unused: Sequence[str]) -> Iterator[str]:
    """Yield the columns that put a level's rows in groups, and that are no result of the level."""
    apart = group_columns(frame, question)
    design = [
        name for name in (*question.design.names, REPEAT) if name in frame and name not in apart
    ]
    design = [name for name in design if name != question.factor]
    names = [n for n in unused if ":" not in n and not _CLASS.fullmatch(n) and _has_names(frame[n])]
    if not names:
        return
    classes = [name for name in ("label", "gold") if name in frame and _has_names(frame[name])]
    known = [*apart, question.factor, *design, *classes, question.outcome]
    codes = {name: encode(frame[name]).codes for name in (*known, *names)}
    rows = Observations(codes, np.zeros(len(frame)))

    def n_cells(*columns: str) -> int:
        return int(rows.index(*apart, *columns).max()) + 1

    def follows(name: str, *columns: str) -> bool:
        return n_cells(*columns, name) == n_cells(*columns)

    for name in names:
        n_groups = n_cells(question.factor, name)
        if (
            follows(name, question.factor)
            or 2 * n_groups > n_cells(question.factor, *design) > n_cells(question.factor)
            or 2 * n_groups > len(frame)
        ):
            continue
        is_class = any(
            follows(name, column) and n_cells(column) < n_cells(*design) for column in classes
        )
        is_factor = any(n_cells(name) == n_cells(each) == n_cells(name, each) for each in design)
        # An attribute of the cell is the same under every level, and a level's own groups occur
        # under no other. Anything else, such as the reason that a reply ended, is a result.
        is_given = not design or follows(name, *design) or follows(question.factor, name)
        if is_given and not (is_class or is_factor or follows(question.outcome, name)):
            yield name


def _has_names(column: pd.Series) -> bool:
    """Whether a column could name groups, as text or whole numbers do."""
    if column.dtype.kind == "f":
        return bool((column.dropna() % 1 == 0).all())
    return column.dtype != object or bool(column.map(np.isscalar).any())
