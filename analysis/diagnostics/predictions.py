"""The rows of a classification table, with their prompts and classes as codes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Codes, combine
from shotstats.design.factors import CLUSTER, DEFAULT_DESIGN, ITEM, ORDER, SET, TASK

_MOST_CLASSES = 200
#: A column with fewer items to each value holds answers or passages, not categories.
FEWEST_ITEMS_A_VALUE = 5


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One level's rows within one group.

    Attributes
    ----------
    rows
        Their positions in the table.
    prompt, set
        Numbered from 0. A prompt is one value of every factor but the items: by default, one
        paraphrase with one order of one set.
    label, prediction
        Positions in ``classes``. A prediction that is no class is ``len(classes)``.
    """

    group: Group
    level: str
    classes: tuple[str, ...]
    rows: Codes
    prompt: Codes
    set: Codes
    label: Codes
    prediction: Codes

    def counts(self, column: Codes) -> Codes:
        """Count the classes of ``column`` in each prompt; the shape is (prompts, classes)."""
        width, n_prompts = len(self.classes) + 1, int(self.prompt.max()) + 1
        counts = np.bincount(self.prompt * width + column, minlength=n_prompts * width)
        return counts.reshape(n_prompts, width)[:, :-1]


def count_items(frame: pd.DataFrame) -> int:
    """Return how many items the table has; with no such column, each row is one."""
    if ITEM.name not in frame:
        return len(frame)
    names = (name for name in (TASK.name, CLUSTER.name, ITEM.name) if name in frame)
    return (
        int(combine((encode(frame[name]).codes for name in names), len(frame)).max(initial=0)) + 1
    )


def _describes_items(frame: pd.DataFrame, name: str) -> bool:
    """Whether a factor of the user's, such as a genre, has one value for each item."""
    if name in DEFAULT_DESIGN or ITEM.name not in frame:
        return False
    items = [each for each in (TASK.name, CLUSTER.name, ITEM.name) if each in frame]
    return len(frame[[*items, name]].drop_duplicates()) == count_items(frame)


def read_predictions(frame: pd.DataFrame, question: Question) -> Iterator[Predictions]:
    """Yield each level's scored rows, if the outcome is the accuracy of predicted classes."""
    kind, calibrated, _ = question.outcome.partition("_calibrated")
    predicted = "prediction" + calibrated
    applies = kind in ("correct", "log_odds") and question.factor != "calibration"
    if not applies or not {"label", predicted} <= set(frame) or "label" in question.by:
        return
    labels, answers = encode(frame["label"]), encode(frame[predicted])
    classes = tuple(map(str, labels.names[1:]))
    if not 2 <= len(classes) <= min(_MOST_CLASSES, count_items(frame) / FEWEST_ITEMS_A_VALUE):
        return
    position = {name: at for at, name in enumerate(classes)}
    prediction = np.array([position.get(str(name), len(classes)) for name in answers.names])
    prediction[0] = len(classes)

    keys = {
        name: encode(frame[name]) for name in (*group_columns(frame, question), question.factor)
    }
    of_prompts = (n for n in question.design.names if n not in question.design.path(ITEM.name))
    of_prompts = (n for n in of_prompts if n in frame and not _describes_items(frame, n))
    design = {name: encode(frame[name]).codes for name in of_prompts}
    scored = np.flatnonzero(frame[question.outcome].notna().to_numpy() & (labels.codes > 0))
    cell = combine((column.codes[scored] for column in keys.values()), len(scored))
    for rows in np.split(scored[np.argsort(cell, kind="stable")], np.bincount(cell).cumsum()[:-1]):
        place = {name: column.names[column.codes[rows[0]]] for name, column in keys.items()}
        level = str(place.pop(question.factor))
        sets = [design[name][rows] for name in (SET.name, ORDER.name) if name in design][:1]
        yield Predictions(
            group={name: value for name, value in place.items() if value is not None},
            level=level,
            classes=classes,
            rows=rows,
            prompt=combine((codes[rows] for codes in design.values()), len(rows)),
            set=combine(sets, len(rows)),
            label=labels.codes[rows] - 1,
            prediction=prediction[answers.codes[rows]],
        )
