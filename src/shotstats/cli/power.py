"""``shotstats power``."""

from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Parameter

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


@Parameter(name="*", group="Goal (or --margin, to show equivalence)")
@dataclass(frozen=True, kw_only=True)
class GoalFlags:
    """What the next study is for.

    Parameters
    ----------
    effect
        The difference from the baseline that is worth detecting, such as 0.02 or -2%.
    half_width
        How far the interval may reach on each side.
    power
        The chance of success to plan for. Default: 0.8; a half-width is met on average.
    either_sign
        Plan for whichever sign of the effect is harder to detect.
    comparisons
        How many contrasts the next study will test.
    """

    effect: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    half_width: str | None = None
    power: str | None = None
    either_sign: bool = False
    comparisons: int = 1


@Parameter(name="*", group="Design")
@dataclass(frozen=True, kw_only=True)
class DesignFlags:
    """What is fixed about the next study.

    Parameters
    ----------
    sets
        Give the power, and the smallest detectable effect, of this many sets.
    orders
        Orders a set. Default: the pilot's.
    items
        Items, or judgments. Default: the pilot's.
    items_per_set
        Give each set this many items of its own.
    phrases
        Paraphrases a wording. Default: the pilot's.
    these_items
        Plan for a verdict on these items only.
    budget
        Find the most precise design that can be scored in this time, such as 30min.
    """

    sets: int | None = None
    orders: int | None = None
    items: int | None = None
    items_per_set: int | None = None
    phrases: int | None = None
    these_items: bool = False
    budget: str | None = None


@Parameter(name="*", group="With no pilot")
@dataclass(frozen=True, kw_only=True)
class AssumedFlags:
    """What stands in for a pilot.

    Parameters
    ----------
    rate
        The rate, or win rate, to be measured by independent judgments.
    discordance
        The share of paired items that only one of two systems gets right.
    sd_set
        The standard deviation of the effect between example sets.
    sd_order
        The same, between the orders of one set.
    sd_item
        The same, between items. By itself, it plans a study of paired items.
    sd_set_item
        The same, for one item between sets.
    sd_residual
        The same, for one item between the orders of one set.
    sd_phrase
        The same, between paraphrases.
    """

    rate: str | None = None
    discordance: str | None = None
    sd_set: str | None = None
    sd_order: str | None = None
    sd_item: str | None = None
    sd_set_item: str | None = None
    sd_residual: str | None = None
    sd_phrase: str | None = None


_GOAL, _DESIGN, _ASSUMED = GoalFlags(), DesignFlags(), AssumedFlags()


def power(
    *tables: str,
    goal: GoalFlags = _GOAL,
    design: DesignFlags = _DESIGN,
    assumed: AssumedFlags = _ASSUMED,
    write: str | None = None,
    figure: str | None = None,
    overwrite: bool = False,
    flags: TableFlags = DEFAULT_FLAGS,
    json: Json = False,
) -> None:
    """How many sets, or judgments, does the next study need?

    Parameters
    ----------
    tables
        The pilot: files or run folders. One run folder also gets its cheapest design.
    write
        Write the cheapest design, or the one given, as a study on fresh sets.
    figure
        Draw the power curves in this SVG, PDF or PNG file.
    overwrite
        Let --write and --figure replace a file.
    """
    from shotstats.commands.power import power

    options = {**asdict(goal), **asdict(design), **asdict(assumed), **flags.options()}
    show(power(*tables, write=write, figure=figure, overwrite=overwrite, **options), json=json)
