"""The repaired score of replies that name a label."""

import pandas as pd

from shotstats.analysis.audit.results import LABEL_MATCH, Scorer
from shotstats.analysis.audit.scorer import TOLERANCE


def repair_labels(answers: pd.DataFrame, named: pd.Series) -> tuple[Scorer, pd.DataFrame]:
    """Score each reply by the label that it ``named``, and return the columns of `repair`.

    That is empty for an unreadable reply, whose logged score stands.
    """
    logged, unreadable = answers["logged"], named == ""
    right = (named == answers["gold"]).astype(float)
    reported = logged.fillna(right)
    n_logged, n_agree = int(logged.count()), int(((logged - right).abs() <= TOLERANCE).sum())
    scorer = Scorer(
        metric=LABEL_MATCH,
        basis="reproduces" if n_logged else "given",
        n_logged=n_logged,
        n_agree=n_agree,
    )
    repaired = right.mask(unreadable, reported)
    return scorer, answers.assign(
        place="label",
        text=answers["output"],
        reported=reported,
        repaired=repaired,
        upper=repaired,
        rerun="",
        unreadable=unreadable,
    )
