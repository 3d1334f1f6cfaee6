"""What planning returns. Effects, widths and standard deviations are in the outcome's units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot, PilotObstacle
from shotstats.analysis.planning.rates import RatePlan
from shotstats.analysis.planning.size import Size
from shotstats.analysis.question import Question
from shotstats.analysis.scale import Scale
from shotstats.design.factors import Factor
from shotstats.design.notes import Note

#: With fewer sets than this in the pilot, a range is rough.
SETS_FOR_RANGE = 30
#: One minus the level of a range.
RANGE_ALPHA = 0.1

#: Why no size is given: the pilot, a size beyond the limit, or the factor that is a floor.
Obstacle = PilotObstacle | Literal["size"] | Factor


@dataclass(frozen=True, kw_only=True)
class Performance:
    """What studies of one size achieve. Where the goal has no effect, the last three are None.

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

    size: Size
    effect: float | None
    power: float | None
    half_width: float
    detectable: float
    sign_power: float | None
    wrong_sign: float | None
    exaggeration: float | None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The next study of one contrast.

    Attributes
    ----------
    size
        What was asked for. Unless it was ``given``, its `Size.n` is the pilot's.
    planned
        The smallest such study that meets the goal, or the given one. ``None`` if there is an
        ``obstacle``.
    low, high
        A 90% range, from the pilot's uncertainty, for the `Size.n` that is needed. An end is
        ``None`` if no number would do, and both are for a given size.
    power_range
        That range for the power of a given size.
    least_items
        Where items are the floor, how many it takes before any number of sets can be enough.
    enlarged
        Where there is a floor, a study with more of that factor that meets the goal.
    cheaper
        A study with other numbers of items or paraphrases that meets it with clearly fewer answers.
    as_piloted
        A study of the pilot's own size, at the goal's effect.
    curve
        The chance of meeting the goal at each `Size.n` of the `final` size, if it was asked for.
    dollars
        What the `proposed` study would cost, with its baseline, if the pilot's rows have costs.
    """

    pilot: Pilot
    size: Size
    given: bool
    planned: Performance | None = None
    low: int | None = None
    high: int | None = None
    power_range: tuple[float, float] | None = None
    obstacle: Obstacle | None = None
    least_items: int | None = None
    enlarged: Performance | None = None
    cheaper: Performance | None = None
    as_piloted: Performance | None = None
    curve: Mapping[int, float] | None = None
    dollars: float | None = None

    @property
    def rough(self) -> bool:
        """Whether the pilot has too few sets for its range to be relied on."""
        return self.pilot.is_measured and 0 < self.pilot.size.sets < SETS_FOR_RANGE

    @property
    def proposed(self) -> Performance | None:
        """The study that meets the goal, enlarged if need be."""
        return self.planned or self.enlarged

    @property
    def final(self) -> Size:
        """The size of that study or, if there is none, the size that was asked for."""
        return self.proposed.size if self.proposed else self.size


@dataclass(frozen=True, kw_only=True)
class Priced:
    """A size for the whole study, with its cost and what it does for its hardest contrast.

    ``phrases`` is for each wording that has several; ``None`` if each keeps its own.
    """

    size: Size
    phrases: int | None
    tokens: float
    seconds: float | None
    dollars: float | None
    hardest: Performance | None = None


@dataclass(frozen=True)
class Spending:
    """The most that a study may cost."""

    amount: float
    unit: Literal["seconds", "dollars"] = "seconds"


@dataclass(frozen=True, kw_only=True)
class Search:
    """The sizes that were found for a run's study.

    Attributes
    ----------
    options
        By kind: ``"pilot"``, ``"planned"`` for the plans' largest size, ``"shared"`` and
        ``"per set"`` for the best with shared items and with each set's own.
    best
        The kind to run; ``None`` if no size will do.
    budget
        With one, the best size is the most precise, not the cheapest.
    n_items
        How many items there are to draw from.
    """

    options: Mapping[str, Priced]
    best: str | None
    budget: Spending | None
    n_items: int


@dataclass(frozen=True, kw_only=True)
class Plans:
    """Every contrast's plan for one goal.

    Attributes
    ----------
    rate
        For a plain rate, which has no contrasts: its number of judgments.
    detectable
        In place of plans, where nobody set a goal: the effect that the study in hand could detect.
    from_run
        The pilot is a run of a study file.
    question
        ``None`` when there was no pilot.
    next_study
        The text of the study file for the best size of ``search``, if one was asked for.
    """

    goal: Goal
    scale: Scale
    plans: tuple[Plan, ...] = ()
    rate: RatePlan | None = None
    detectable: float | None = None
    from_run: bool = False
    question: Question | None = None
    search: Search | None = None
    next_study: str | None = None
    notes: tuple[Note, ...] = ()
    caveats: tuple[Note, ...] = ()
