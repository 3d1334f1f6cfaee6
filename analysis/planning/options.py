"""What the user asks of a plan, checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from pathlib import Path

from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.results import Spending
from shotstats.analysis.planning.size import UNLIMITED, Size, most_planned
from shotstats.analysis.scale import Scale
from shotstats.design.factors import ITEM, ORDER, PHRASE, SET
from shotstats.errors import ShotstatsError

_LEAST_ALPHA = 1e-9
_MOST_ORDERS = 100_000


@dataclass(frozen=True, kw_only=True)
class Counts:
    """The counts that the user fixed."""

    sets: int | None = None
    orders: int | None = None
    items: int | None = None
    items_per_set: int | None = None
    phrases: int | None = None

    def __post_init__(self) -> None:
        limits = {"sets": (2, most_planned(SET)), "orders": (1, _MOST_ORDERS)}
        limits["phrases"] = (1, most_planned(PHRASE))
        for name, value in asdict(self).items():
            if value is not None:
                _check_count(name, value, *limits.get(name, (2, most_planned(ITEM))))
        if self.items and (self.items_per_set or 0) > self.items:
            raise ShotstatsError(
                "--items-per-set cannot exceed --items, which they are taken from."
            )

    def size(self, pilot: Pilot, n_items: int | None = None) -> Size:
        """The pilot's size with these counts. Sets' own items come from ``n_items``, if known."""
        size = self.paraphrased(pilot.size)
        if size.sets:
            orders = min(self.orders or size.orders, pilot.population.most_orders)
            size = size.resized(SET, self.sets or size.sets).resized(ORDER, orders)
        if size.sets and size.items and self.items_per_set:
            pool = self.items or n_items or UNLIMITED
            return replace(size.resized(ITEM, self.items_per_set), item_pool=pool)
        if size.items and self.items:
            return replace(size.resized(ITEM, self.items), item_pool=0)
        return replace(size, item_pool=n_items) if size.item_pool and n_items else size

    def paraphrased(self, size: Size) -> Size:
        """``size`` with this many paraphrases, unless its wordings are single sentences."""
        return size.resized(PHRASE, (size.phrases > 1 and self.phrases) or size.phrases)

    def fixes(self, size: Size) -> bool:
        """Whether the count that a plan would solve for is given."""
        solved = ITEM if size.solved.name in size.item_path else size.solved
        return getattr(self, f"{solved.name}s", None) is not None

    def check(self, pilots: Sequence[Pilot]) -> None:
        """Refuse a count of something that no pilot has measured."""
        sizes = [pilot.size for pilot in pilots]
        for name in ("sets", "orders", "items_per_set"):
            if getattr(self, name) and not any(size.sets for size in sizes):
                raise ShotstatsError(
                    f"{flag(name)} needs a pilot with example sets, and this one has none. If a "
                    "column names them, pass --column set=NAME; with no pilot, give --sd-set."
                )
        if (self.items or self.items_per_set) and not any(size.items for size in sizes):
            raise ShotstatsError(
                "The pilot does not show how items vary, so their number cannot be changed. Leave "
                "it out, or give a table with a row for each item, without --fixed item."
            )
        most = max((pilot.population.most_orders for pilot in pilots if pilot.size.sets), default=0)
        if (self.orders or 0) > most:
            raise ShotstatsError(
                f"A set of these examples has only {most:,} orders. Lower --orders."
            )
        phrase = sizes[0].design[PHRASE.name]
        if phrase.is_sampled(self.phrases or 0) > phrase.is_sampled(max(s.phrases for s in sizes)):
            raise ShotstatsError(
                f"--phrases {self.phrases} needs the variance between paraphrases, and so a pilot "
                f"with at least {phrase.sampled_from} of them. With no pilot, give --sd-phrase."
            )


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """What is asked of a plan.

    Attributes
    ----------
    comparisons
        How many contrasts the next study will test; ``None`` for as many as the pilot has.
    typed
        The goal's size as the user wrote it.
    write
        Where the next study's file is to go.
    """

    goal: Goal
    comparisons: int | None = None
    typed: object = None
    counts: Counts = field(default_factory=Counts)
    budget: Spending | None = None
    write: Path | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        goal = self.goal
        if self.comparisons is not None:
            _check_count("comparisons", self.comparisons, 1, 1_000_000)
        if goal.alpha < _LEAST_ALPHA:
            raise ShotstatsError(f"A plan needs an alpha of at least {_LEAST_ALPHA:g}. Raise it.")
        if goal.either_sign and goal.kind != "effect":
            raise ShotstatsError(f"{flag(goal.kind)} has no sign. Leave out --either-sign.")
        if goal.kind == "margin" and (goal.power or 0) > (most := 1 - 1.5 * goal.alpha):
            raise ShotstatsError(
                f"With no true effect, {goal.alpha:.0%} of studies still say better or worse, so "
                f"the power to show equivalence cannot be planned above {most:g}. Lower --power."
            )

    def check_units(self, scale: Scale) -> None:
        """Refuse a goal that is not in the units of the outcome."""
        option, size = flag(self.goal.kind), self.goal.size
        if scale.is_bounded and abs(size) >= 1:
            raise ShotstatsError(
                f"{option} {self.typed} spans the whole range of an outcome that runs from 0 to 1. "
                f"For {size:g} points, write {option} {size:g}% or {option} {size / 100:g}."
            )
        if not scale.is_bounded and str(self.typed).strip().endswith("%"):
            raise ShotstatsError(
                f"{option} {self.typed} needs an outcome from 0 to 1. Give it in its own units, "
                "with no %."
            )

    def among(self, n_contrasts: int) -> "PlanOptions":
        """Return these options for Holm's test of so many contrasts, unless a number was given."""
        return replace(self, goal=replace(self.goal, comparisons=self.comparisons or n_contrasts))

    def require_goal(self, *, given: bool, detectable: float | None = None) -> None:
        """Refuse to size a study for nothing, saying what the pilot could detect."""
        if not self.goal.size and not given:
            seen = f"This pilot could detect an effect of {detectable:.2g}. " if detectable else ""
            raise ShotstatsError(
                f"{seen}Say what the study is for: --effect 0.02 to detect two points, "
                "--half-width 0.02 for an interval that narrow, or --margin 0.02 to show "
                "equivalence. Choose an effect that would matter, not one that a pilot showed."
            )


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return f"--{name.replace('_', '-')}"


def _check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ShotstatsError(
            f"{flag(name)} is {value!r}, but must be a whole number from {least} to {most:,}."
        )
