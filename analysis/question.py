"""What is asked of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from shotstats.design.factors import DEFAULT_DESIGN, Design

Direction = Literal["higher", "lower", "unknown"]

#: When a check in CI fails.
Rule = Literal["worse", "unproven"]


@dataclass(frozen=True, kw_only=True)
class Question:
    """The factor to compare, the outcome to compare it on, and the rules of the verdict.

    Attributes
    ----------
    by
        Columns whose groups are analysed apart, besides those in ``design.columns.APART``.
    better
        Which direction of the outcome is the good one.
    margin
        The smallest difference that matters, in the outcome's own units.
    unit
        The outcome's unit, such as ``"$"`` or ``"ms"``; ``"%"`` says that it is a rate.
    design
        The sources of variation, and which of them were sampled.
    task_weights
        What each task counts for in an overall result; 1 unless it is named here.
    checked_by
        For an outcome that a judge gave, the column with trusted scores for a random part of it.
    planned
        How many sets, or items if it has no sets, the study will have when it is finished.
    chosen_among
        How many candidates the level was picked from, on other data; 0 if it was not picked.
    """

    factor: str = "wording"
    outcome: str = "correct"
    baseline: str | None = None
    by: tuple[str, ...] = ()
    better: Direction = "higher"
    margin: float | None = None
    unit: str | None = None
    alpha: float = 0.05
    design: Design = DEFAULT_DESIGN
    task_weights: Mapping[str, float] = field(default_factory=dict)
    checked_by: Mapping[str, str] = field(default_factory=dict)
    planned: int | None = None
    chosen_among: int = 0

    @property
    def checks(self) -> str | None:
        """The column by which this outcome is corrected, if there is one."""
        return self.checked_by.get(self.outcome)
