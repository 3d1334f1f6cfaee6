"""Does a model favour a letter, or a position, among an item's options?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shotstats.analysis.diagnostics.predictions import Predictions, read_predictions
from shotstats.analysis.levels import encode
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Floats, combine
from shotstats.design.factors import ITEM, SET, TASK


@dataclass(frozen=True, kw_only=True)
class PositionBias:
    """One level's choices by letter, over all tasks. Replies that chose none are left out.

    Attributes
    ----------
    chosen, right
        Each letter's share of the choices, and of the right answers.
    favourite, excess
        The letter whose first share is furthest above its second, and by how much.
    low, high
        The interval of the excess, allowing for its being the largest (Bonferroni).
    """

    group: Group
    level: str
    chosen: Mapping[str, float]
    right: Mapping[str, float]
    favourite: str
    excess: float
    low: float
    high: float


def position_bias(frame: pd.DataFrame, question: Question) -> tuple[PositionBias, ...]:
    """Set each letter's share of the choices beside its share of the right answers."""
    if not {"n_options", "label", "prediction"} <= set(frame):
        return ()
    frame = frame[frame["n_options"].notna() & frame["prediction"].notna()]
    if frame.empty:
        return ()
    if TASK.name in frame and question.factor != TASK.name:
        frame = _as_one_task(frame, question)
    question = replace(question, outcome="correct", checked_by={}, unit=None)
    levels = list(read_predictions(frame, question)) if "correct" in frame else []
    if not levels:
        return ()
    shares, excess = [_shares(level) for level in levels], np.full(len(frame), np.nan)
    favourites = [int(np.argmax(chosen - right)) for chosen, right in shares]
    for level, at in zip(levels, favourites, strict=True):
        excess[level.rows] = 1.0 * (level.prediction == at) - (level.label == at)
    alpha = question.alpha / len(levels[0].classes)
    found = summarise(frame.assign(correct=excess), replace(question, alpha=alpha, unit="share"))
    means = {(*mean.group.items(), mean.level): mean for mean in found.means}
    return tuple(
        PositionBias(
            group=level.group,
            level=level.level,
            chosen=dict(zip(level.classes, chosen.tolist(), strict=True)),
            right=dict(zip(level.classes, right.tolist(), strict=True)),
            favourite=level.classes[at],
            excess=mean.estimate,
            low=max(mean.low, -1.0),
            high=min(mean.high, 1.0),
        )
        for level, (chosen, right), at in zip(levels, shares, favourites, strict=True)
        for mean in [means[*level.group.items(), level.level]]
    )


def _shares(level: Predictions) -> tuple[Floats, Floats]:
    counts = (level.counts(column).sum(axis=0) for column in (level.prediction, level.label))
    chosen, right = (each / len(level.rows) for each in counts)
    return chosen, right


def _as_one_task(frame: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Pool the tasks, keeping their items, their clusters and any examples of their own apart."""
    tasks = encode(frame[TASK.name]).codes
    renumbered = {
        name: combine([tasks, encode(frame[name]).codes], len(frame))
        for name in question.design.path(ITEM.name)
        if name in frame
    }
    if len(renumbered) > 1:  # in a task with no clusters, each item is its own
        outer, inner = renumbered
        alone = renumbered[inner] + len(frame)
        renumbered[outer] = np.where(frame[outer].isna(), alone, renumbered[outer])
    if "set_key" in frame and frame["set_key"].notna().any():
        frame = frame.assign(**{SET.name: frame["set_key"]})
    return frame.drop(columns=TASK.name).assign(**renumbered)
