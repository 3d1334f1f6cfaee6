"""The options of ``power``, checked and turned into a goal and a design."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from numbers import Integral

import pandas as pd

from shotstats.analysis.estimate import PHRASES_FOR_VARIANCE
from shotstats.analysis.planning.design import ENDLESS, Design
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot, assumed
from shotstats.analysis.planning.sizing import MOST
from shotstats.analysis.scale import Scale
from shotstats.commands.option_checks import amount
from shotstats.errors import ShotstatsError

#: A number, or text such as ``"2%"``.
Amount = float | str

#: The option that gives each term's standard deviation.
SD_FLAGS = {
    "set": "--sd-set",
    "set:order": "--sd-order",
    "item": "--sd-item",
    "set:item": "--sd-set-item",
    "residual": "--sd-residual",
    "phrase": "--sd-phrase",
}

_SCALES = (1e-30, 1e30)  # within these, a variance's square is still a float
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
        limits = {"sets": (2, MOST["sets"]), "orders": (1, _MOST_ORDERS)}
        limits["phrases"] = (1, MOST["phrases"])
        for name, value in asdict(self).items():
            if value is not None:
                _check_count(_flag(name), value, *limits.get(name, (2, MOST["items"])))
        if self.items and (self.items_per_set or 0) > self.items:
            raise ShotstatsError(
                "--items-per-set cannot exceed --items, which they are dealt from."
            )

    def design(self, pilot: Pilot, n_items: int | None) -> Design:
        """The pilot's design with these counts. Sets' own items come from ``n_items``, if known."""
        design = replace(pilot.design, phrases=self.phrases or pilot.design.phrases)
        if design.sets:
            orders = min(self.orders or design.orders, pilot.population.most_orders)
            design = replace(design, sets=self.sets or design.sets, orders=orders)
        if design.sets and design.items and self.items_per_set:
            return replace(design, items=self.items_per_set, deck=self.items or n_items or ENDLESS)
        if design.items and self.items:
            return replace(design, items=self.items, deck=0)
        return replace(design, deck=n_items or design.deck) if design.deck else design

    def fixes(self, design: Design) -> bool:
        """Whether the count that a plan would solve for is given."""
        return getattr(self, design.dimension) is not None

    def check(self, pilots: Sequence[Pilot]) -> None:
        """Refuse a count of something that no pilot has measured."""
        designs = [pilot.design for pilot in pilots]
        for name in ("sets", "orders", "items_per_set"):
            if getattr(self, name) and not any(design.sets for design in designs):
                raise ShotstatsError(
                    f"{_flag(name)} needs a pilot with example sets, and this one has none. If a "
                    "column names them, pass --column set=NAME; with no pilot, give --sd-set."
                )
        if (self.items or self.items_per_set) and not any(design.items for design in designs):
            raise ShotstatsError(
                "The pilot does not show how items vary, so their number cannot be changed. Leave "
                "it out, or give a table with a row for each item, without --these-items."
            )
        most = max(
            pilot.population.most_orders for pilot in pilots if pilot.design.sets or not self.orders
        )
        if (self.orders or 0) > most:
            raise ShotstatsError(
                f"A set of these examples has only {most:,} orders. Lower --orders."
            )
        sampled = (self.phrases or 0) >= PHRASES_FOR_VARIANCE
        if sampled and all(design.phrases < PHRASES_FOR_VARIANCE for design in designs):
            raise ShotstatsError(
                f"--phrases {self.phrases} needs the variance between paraphrases, and so a pilot "
                f"with at least {PHRASES_FOR_VARIANCE} of them. With no pilot, give --sd-phrase."
            )


def goal_of(
    sizes: Mapping[str, Amount | None],
    *,
    power: Amount | None,
    either_sign: bool,
    comparisons: int,
    alpha: float,
) -> Goal:
    """Read the goal from ``sizes``: the effect, the half-width and the margin, as typed."""
    named = [name for name, typed in sizes.items() if typed is not None]
    if len(named) > 1:
        raise ShotstatsError(
            f"{' and '.join(map(_flag, named))} are different goals. Plan for one at a time."
        )
    _check_count("--comparisons", comparisons, 1, 1_000_000)
    if alpha < _LEAST_ALPHA:
        raise ShotstatsError(f"A plan needs an alpha of at least {_LEAST_ALPHA:g}. Raise it.")
    wanted = None if power is None else share(power, "--power", low=alpha, high=0.9995)
    goal = Goal(size=0, power=wanted or Goal.power, alpha=alpha, comparisons=comparisons)
    if named in ([], ["effect"]):
        size = _size(sizes["effect"], "--effect", signed=True) if named else 0
        return replace(goal, size=size, either_sign=either_sign or not named)
    if either_sign:
        raise ShotstatsError(f"{_flag(named[0])} has no sign. Leave out --either-sign.")
    size = _size(sizes[named[0]], _flag(named[0]), signed=False)
    if named == ["half_width"]:
        return replace(goal, kind="half_width", size=size, power=wanted)
    if (goal.power or 0) > 1 - 1.5 * alpha:
        raise ShotstatsError(
            f"With no true effect, {alpha:.0%} of studies still say better or worse, so the power "
            f"to show equivalence cannot be planned above {1 - 1.5 * alpha:g}. Lower --power."
        )
    return replace(goal, kind="margin", size=size)


def check_units(goal: Goal, typed: object, *, scale: Scale) -> None:
    """Refuse a goal that is not in the units of the outcome."""
    flag, size = _flag(goal.kind), goal.size
    if scale.is_bounded and abs(size) >= 1:
        raise ShotstatsError(
            f"{flag} {typed} spans the whole range of an outcome that runs from 0 to 1. For "
            f"{size:g} points, write {flag} {size:g}% or {flag} {size / 100:g}."
        )
    if not scale.is_bounded and str(typed).strip().endswith("%"):
        raise ShotstatsError(
            f"{flag} {typed} needs an outcome from 0 to 1. Give it in its own units, with no %."
        )


def share(typed: Amount, flag: str, *, low: float = 0.0, high: float = 1.0) -> float:
    """Read a probability such as ``0.8`` or ``"80%"``."""
    value = amount(typed)
    if not low < value < high:
        raise ShotstatsError(
            f"{flag} is {typed!r}, but must lie between {low:g} and {high:g}. Write 0.8 or 80%."
        )
    return value


def budget_seconds(typed: str | timedelta) -> float:
    """Read a time such as ``"30min"`` or ``"1h30m"``."""
    try:
        has_unit = isinstance(typed, timedelta) or math.isnan(amount(typed))
        time = typed if isinstance(typed, timedelta) else str(typed).lower()
        seconds = pd.Timedelta(time).total_seconds() if has_unit else math.nan
    except (ValueError, OverflowError):
        seconds = math.nan
    if not seconds > 0:
        raise ShotstatsError(f"--budget is {typed!r}. Give a time with its unit: 90s, 30min or 2h.")
    return seconds


def pilot_from_sds(typed: Mapping[str, Amount], counts: Counts) -> Pilot:
    """Stand in for a pilot with standard deviations, by term."""
    sds = {term: amount(each) for term, each in typed.items()}
    for term, sd in sds.items():
        if sd != 0 and not _SCALES[0] < sd < _SCALES[1]:
            raise ShotstatsError(f"{SD_FLAGS[term]} is {typed[term]!r}. Write it as 0.05 or 5%.")
    if not any(sds.values()):
        raise ShotstatsError("Every standard deviation is zero. Give at least one above zero.")
    has_sets = bool(sds.keys() & {"set", "set:order", "set:item"})
    has_items = bool(sds.keys() & {"item", "set:item", "residual"})
    if has_sets and has_items and not (counts.items or counts.items_per_set):
        raise ShotstatsError(
            "With no pilot, say how many items each prompt gets, as in --items 200."
        )
    if "phrase" in sds and (has_sets or has_items) and (counts.phrases or 0) < PHRASES_FOR_VARIANCE:
        raise ShotstatsError(
            f"--sd-phrase needs --phrases {PHRASES_FOR_VARIANCE} or more; fewer are only averaged."
        )
    variances = {term: sd**2 for term, sd in sds.items()}
    phrases = PHRASES_FOR_VARIANCE if "phrase" in sds else 1
    items = int(has_items or bool(counts.items or counts.items_per_set))
    return assumed(variances, Design(sets=int(has_sets), items=items, phrases=phrases))


def pilot_from_discordance(typed: Amount, goal: Goal) -> Pilot:
    """Stand in for a pilot with the share of items that only one of two systems gets right."""
    discordance = share(typed, "--discordance")
    if discordance < abs(goal.effect):
        raise ShotstatsError(
            f"Two systems that differ by {abs(goal.effect):g} disagree on at least that share of "
            "the items. Raise --discordance."
        )
    return assumed({"item": discordance - goal.effect**2}, Design(items=1), binary=True)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _size(typed: Amount | None, flag: str, *, signed: bool) -> float:
    value = amount(str(typed).replace("−", "-"))
    if not _SCALES[0] < (abs(value) if signed else value) < _SCALES[1]:
        kind = "a number other than zero" if signed else "a positive number"
        raise ShotstatsError(f"{flag} is {typed!r}, but must be {kind}, such as 0.02 or 2%.")
    return value


def _check_count(flag: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ShotstatsError(
            f"{flag} is {value!r}, but must be a whole number from {least} to {most:,}."
        )
