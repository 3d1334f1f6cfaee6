"""What contextual calibration changes, tested like any other contrast."""

from dataclasses import dataclass, replace

import pandas as pd

from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.levels import split
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons


@dataclass(frozen=True)
class Calibration:
    """Calibration's effect on each level, and each level's effect once all are calibrated.

    Attributes
    ----------
    effect
        ``"calibrated"`` against ``"raw"``. Each group also names the level of the factor.
    after
        ``None`` if there is nothing to compare with a baseline.
    """

    effect: Comparisons
    after: Comparisons | None


def calibration(frame: pd.DataFrame, question: Question) -> Calibration | None:
    """Compare the outcome with its ``_calibrated`` column, paired row by row.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "item": range(40), "correct": [0, 1] * 20})
    >>> result = calibration(frame.assign(correct_calibrated=1), Question())
    >>> result.effect.comparisons[0].estimate, result.effect.comparisons[0].verdict
    (0.5, 'better')
    """
    name = f"{question.outcome}_calibrated"
    paired = any(factor.shared and factor.name in frame for factor in question.design)
    if name not in frame or question.factor == "calibration" or not paired:
        return None
    values = pd.to_numeric(frame[name], errors="coerce").where(frame[question.outcome].notna())
    if values.isna().all():
        return None
    asked = replace(question, outcome=name)
    after = split(frame.assign(**{name: values}), asked)
    before = split(frame.assign(**{name: frame[question.outcome].where(values.notna())}), asked)
    pairs = tuple(
        (
            {**group, question.factor: level},
            {
                "raw": replace(raw[level], name="raw"),
                "calibrated": replace(calibrated[level], name="calibrated"),
            },
        )
        for (group, raw), (_, calibrated) in zip(before.groups, after.groups, strict=True)
        for level in raw
    )
    wider = max(before, after, key=lambda table: table.span)
    effect = compare_levels(
        replace(wider, groups=pairs, shared_phrases=True),
        replace(question, factor="calibration", baseline="raw"),
    )
    comparable = any(question.baseline in levels and len(levels) > 1 for _, levels in after.groups)
    return Calibration(effect, compare_levels(after, asked) if comparable else None)
