"""What planning returns. Effects, widths and standard deviations are in the outcome's units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from shotstats.analysis.planning.design import Design
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Lack, Pilot
from shotstats.analysis.question import Question
from shotstats.analysis.scale import Scale

#: With fewer sets than this in the pilot, a range is rough.
SETS_FOR_RANGE = 30
#: One minus the level of a range.
RANGE_ALPHA = 0.1

#: Why no size is given: the pilot, the floor that is in the way, or a size beyond the limit.
Obstacle = Lack | Literal["items", "phrases", "size"]


@dataclass(frozen=True, kw_only=True)
class Performance:
    """What studies of one design achieve. Where the goal has no effect, the last three are None.

    Attributes
    ----------
    effect
        The effect, with the sign that was planned for.
    power
        The chance of meeting the goal; ``None`` if no goal was given.
    detectable
        The smallest effect that gets its verdict with the power that was asked for.
    wrong_sign, exaggeration
        Among the studies that get a verdict: the share whose verdict has the wrong sign, and the
        mean size of their estimates over the true effect.
    """

    design: Design
    effect: float | None
    power: float | None
    half_width: float
    detectable: float
    sign_power: float | None
    wrong_sign: float | None
    exaggeration: float | None


@dataclass(frozen=True)
class Curve:
    """The chance of meeting the goal at each size of ``design``."""

    design: Design
    sizes: tuple[int, ...]
    powers: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The next study of one contrast.

    Attributes
    ----------
    design
        What was asked for. Unless it was ``given``, its size is the pilot's.
    planned
        The smallest such study that meets the goal, or the given one. ``None`` if there is an
        ``obstacle``.
    low, high
        A 90% range, from the pilot's uncertainty, for the size that is needed. An end is ``None``
        if no size would do, and both are for a given design.
    power_range
        That range for the power of a given design.
    least_items
        Where items are the floor, how many it takes before any number of sets can be enough.
    enlarged
        Where there is a floor, a study with more items or paraphrases that meets the goal.
    as_piloted
        A study of the pilot's own size, at the goal's effect.
    """

    pilot: Pilot
    design: Design
    given: bool
    planned: Performance | None = None
    low: int | None = None
    high: int | None = None
    power_range: tuple[float, float] | None = None
    obstacle: Obstacle | None = None
    least_items: int | None = None
    enlarged: Performance | None = None
    as_piloted: Performance | None = None
    curve: Curve | None = None

    @property
    def rough(self) -> bool:
        """Whether the pilot has too few sets for its range to be relied on."""
        return self.pilot.draws is not None and 0 < self.pilot.design.sets < SETS_FOR_RANGE

    @property
    def proposed(self) -> Performance | None:
        """The study that meets the goal, enlarged if need be."""
        return self.planned or self.enlarged


@dataclass(frozen=True, kw_only=True)
class Priced:
    """A design for the whole study, with its cost and what it does for its hardest contrast."""

    design: Design
    tokens: float
    seconds: float | None
    hardest: Performance | None = None


@dataclass(frozen=True, kw_only=True)
class Search:
    """The designs that were found for a run's study.

    Attributes
    ----------
    options
        By kind: ``"pilot"``, ``"planned"`` for the plans' largest design, ``"shared"`` and
        ``"per set"`` for the best with shared items and with each set's own.
    best
        The kind to run; ``None`` if no design will do.
    budget
        In seconds. With one, the best design is the most precise, not the cheapest.
    n_items
        How many items there are to draw from.
    """

    options: Mapping[str, Priced]
    best: str | None
    budget: float | None
    n_items: int


@dataclass(frozen=True, kw_only=True)
class Plans:
    """Every contrast's plan for one goal. ``question`` is ``None`` when there was no pilot."""

    goal: Goal
    plans: tuple[Plan, ...]
    scale: Scale
    question: Question | None = None
    search: Search | None = None
