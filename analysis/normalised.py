"""The outcome's twin, where options differ in length: the same with or without normalising."""

from dataclasses import replace

import pandas as pd

from shotstats.analysis.question import Question
from shotstats.design.columns import NORMALISED


def other_scoring(frame: pd.DataFrame, question: Question) -> tuple[pd.DataFrame, Question] | None:
    """The table and the question for the twin; ``None`` unless there is one and it differs.

    Where a task has no twin, its own outcome stands in, so that both cover the same rows.
    """
    own = question.outcome
    name = own.removesuffix(NORMALISED) if own.endswith(NORMALISED) else own + NORMALISED
    if name not in frame or question.checks or not {own, name} & {"correct", "acc"}:
        return None
    plain = frame[own].astype(float)
    twin = pd.to_numeric(frame[name], errors="coerce").astype(float).fillna(plain)
    twin = twin.where(plain.notna())
    if twin.equals(plain):
        return None
    return frame.assign(**{name: twin}), replace(question, outcome=name)
