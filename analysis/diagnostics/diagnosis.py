"""Every diagnostic that a table supports, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from shotstats.analysis.diagnostics.answers import AnswerShares, answer_shares
from shotstats.analysis.diagnostics.calibration import Calibration, calibration
from shotstats.analysis.diagnostics.label_bias import LabelBias, label_bias
from shotstats.analysis.diagnostics.orders import OrderSpread, order_spread
from shotstats.analysis.diagnostics.positions import PositionBias, position_bias
from shotstats.analysis.diagnostics.ranking import Ranking, ranking
from shotstats.analysis.diagnostics.selection import Selection, selection
from shotstats.analysis.diagnostics.subgroups import Subgroups, subgroups
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons
from shotstats.analysis.stats.bootstrap import Seed


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """The diagnostics of one table. One that the table does not support is empty or ``None``."""

    answers: tuple[AnswerShares, ...]
    label_bias: tuple[LabelBias, ...]
    orders: tuple[OrderSpread, ...]
    positions: tuple[PositionBias, ...]
    calibration: Calibration | None
    ranking: Ranking | None
    selection: tuple[Selection, ...]
    subgroups: Subgroups | None


def diagnose(
    frame: pd.DataFrame,
    question: Question,
    comparisons: Comparisons | None = None,
    *,
    item_columns: Sequence[str] = (),
    rng: Seed = 0,
) -> Diagnosis:
    """Run each diagnostic. Those about contrasts run only if ``comparisons`` is given.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "label": ["x", "y"] * 10, "prediction": "x"})
    >>> diagnose(frame.assign(correct=[1, 0] * 10), Question()).answers[0].n_collapsed
    1
    """
    columns, as_scored = ["label", *item_columns], replace(question, checked_by={})
    return Diagnosis(
        answers=answer_shares(frame, question),
        label_bias=label_bias(frame, question),
        orders=order_spread(frame, as_scored),
        positions=position_bias(frame, question),
        calibration=calibration(frame, as_scored),
        ranking=ranking(frame, question) if comparisons else None,
        selection=selection(comparisons, rng=rng) if comparisons else (),
        subgroups=subgroups(frame, question, columns=columns) if comparisons else None,
    )
