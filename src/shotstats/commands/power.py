"""``shotstats.power``."""

from dataclasses import replace
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Annotated, Unpack

from shotstats.analysis.planning.plan import plan, with_curves
from shotstats.analysis.planning.rates import RatePlan, plan_rate
from shotstats.analysis.planning.results import Plans
from shotstats.analysis.scale import PLAIN, RATE
from shotstats.commands.declaration import Option, command, with_defaults
from shotstats.commands.inputs import TableLike, prepare
from shotstats.commands.option_checks import check_alpha, check_seed
from shotstats.commands.options import (
    TableOptions,
)
from shotstats.commands.output import Output
from shotstats.commands.power_options import (
    SD_FLAGS,
    Amount,
    Counts,
    budget_seconds,
    check_units,
    goal_of,
    pilot_from_discordance,
    pilot_from_sds,
    share,
)
from shotstats.commands.power_output import plans_output, rate_output
from shotstats.commands.power_pilot import Request, plan_from_table, require_goal
from shotstats.errors import ShotstatsError
from shotstats.reports.document.blocks import Paragraph
from shotstats.runs.atomic import write_files

_FIGURE_KINDS = (".svg", ".pdf", ".png")

_GOAL = Option(group="Goal (or --margin, to show equivalence)")
_SIGNED = replace(_GOAL, hyphen=True)
_DESIGN = Option(group="Design")
_ASSUMED = Option(group="With no pilot")


@command
def power(
    *tables: TableLike,
    effect: Annotated[Amount | None, _SIGNED] = None,
    half_width: Annotated[Amount | None, _GOAL] = None,
    power: Annotated[Amount | None, _GOAL] = None,
    either_sign: Annotated[bool, _GOAL] = False,
    comparisons: Annotated[int, _GOAL] = 1,
    sets: Annotated[int | None, _DESIGN] = None,
    orders: Annotated[int | None, _DESIGN] = None,
    items: Annotated[int | None, _DESIGN] = None,
    items_per_set: Annotated[int | None, _DESIGN] = None,
    phrases: Annotated[int | None, _DESIGN] = None,
    these_items: Annotated[bool, _DESIGN] = False,
    budget: Annotated[str | timedelta | None, _DESIGN] = None,
    write: str | PathLike[str] | None = None,
    figure: str | PathLike[str] | None = None,
    overwrite: bool = False,
    rate: Annotated[Amount | None, _ASSUMED] = None,
    discordance: Annotated[Amount | None, _ASSUMED] = None,
    sd_set: Annotated[Amount | None, _ASSUMED] = None,
    sd_order: Annotated[Amount | None, _ASSUMED] = None,
    sd_item: Annotated[Amount | None, _ASSUMED] = None,
    sd_set_item: Annotated[Amount | None, _ASSUMED] = None,
    sd_residual: Annotated[Amount | None, _ASSUMED] = None,
    sd_phrase: Annotated[Amount | None, _ASSUMED] = None,
    **options: Unpack[TableOptions],
) -> Output[Plans] | Output[RatePlan]:
    """How many example sets, items or judgments does the next study need?

    Studies are simulated from the pilot's spread and put through the test of `compare`. The
    pilot's own effect plays no part. Give one goal: ``effect``, ``half_width``, or ``margin``
    to show equivalence within it if the true effect is zero.

    Parameters
    ----------
    tables
        The pilot: data frames, files or run folders. One run folder also gets its cheapest design.
    effect
        The difference from the baseline that is worth detecting, with its sign.
    half_width
        How far the interval may reach on each side, on average or with the chance ``power``.
    power
        The chance of success to plan for; 0.8 by default.
    either_sign
        Plan for whichever sign of the effect is harder to detect.
    comparisons
        How many contrasts the next study will test.
    sets
        Give the power, and the smallest detectable effect, of this many.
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
        Find the most precise design that can be scored in this time, such as ``"30min"``.
    write
        Write the cheapest design, or the one given, as a study on fresh sets.
    figure
        Draw the power curves in this SVG, PDF or PNG file.
    overwrite
        Let ``write`` and ``figure`` replace a file.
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

    Examples
    --------
    >>> power(rate=0.85, half_width=0.03).to_frame()["items"].tolist()
    [545]
    >>> power(sd_set=0.05, effect=0.1, sets=20).to_frame()["power"].round(2).tolist()
    [1.0]
    """
    options = with_defaults(TableOptions, options)
    alpha, seed = options["alpha"], options["seed"]
    check_alpha(alpha)
    check_seed(seed)
    sizes = {"effect": effect, "half_width": half_width, "margin": options.get("margin")}
    goal = goal_of(
        sizes, power=power, either_sign=either_sign, comparisons=comparisons, alpha=alpha
    )
    request = Request(
        goal=goal,
        typed=sizes[goal.kind],
        counts=Counts(
            sets=sets, orders=orders, items=items, items_per_set=items_per_set, phrases=phrases
        ),
        these_items=these_items,
        budget=None if budget is None else budget_seconds(budget),
        write=_target(write, "--write", (".toml",), overwrite),
    )
    drawing = _target(figure, "--figure", _FIGURE_KINDS, overwrite)
    spreads = (sd_set, sd_order, sd_item, sd_set_item, sd_residual, sd_phrase)
    sds = {term: sd for term, sd in zip(SD_FLAGS, spreads, strict=True) if sd is not None}
    sources = (tables, sds, rate is not None, discordance is not None)
    if sum(map(bool, sources)) != 1:
        raise ShotstatsError(
            "Plan from one of these: a pilot's table or run folder, standard deviations such as "
            "--sd-set 0.05, --discordance for paired items, or --rate for a plain rate."
        )
    if tables:
        output = plan_from_table(prepare(tables, **options), request)
    else:
        _check_without_table(request, options)
        if rate is not None:
            return _for_rate(share(rate, "--rate"), request, drawing)
        output = _from_assumptions(request, sds, discordance, seed)
    return _with_figure(output, drawing, seed) if drawing else output


def _target(
    typed: str | PathLike[str] | None, flag: str, suffixes: tuple[str, ...], overwrite: bool
) -> Path | None:
    """Refuse a path of the wrong kind, or one that holds a file of the user's."""
    if typed is None:
        return None
    path = Path(typed).expanduser()
    if path.suffix.casefold() not in suffixes or path.is_dir():
        raise ShotstatsError(f"{flag} takes a file name that ends in {' or '.join(suffixes)}.")
    if path.exists() and not overwrite:
        raise ShotstatsError(f"{path} exists. Give {flag} another name, or add --overwrite.")
    return path


def _check_without_table(request: Request, options: TableOptions) -> None:
    given = {"budget": request.budget, "write": request.write, "these_items": request.these_items}
    for name, value in {**given, **options}.items():
        if value and name not in ("margin", "alpha", "seed"):
            raise ShotstatsError(
                f"--{name.replace('_', '-')} is no option of a plan with no pilot. Leave it out, "
                "or give a pilot's run folder."
            )


def _for_rate(rate: float, request: Request, drawing: Path | None) -> Output[RatePlan]:
    goal, counts = request.goal, request.counts
    assured = goal.kind == "half_width" and goal.power is not None
    if drawing or assured or goal.kind == "margin" or counts != Counts(items=counts.items):
        raise ShotstatsError(
            "--rate is for independent judgments. It takes --half-width (the margin of error), or "
            "--effect with --power, and --items for a given number; leave out the rest."
        )
    require_goal(goal, given=counts.items is not None)
    check_units(goal, request.typed, scale=RATE)
    effect = abs(goal.effect) * (1 if rate < 0.5 else -1) if goal.either_sign else goal.effect
    if not 0 < rate + effect < 1:
        raise ShotstatsError(
            f"A rate of {rate:g} with an effect of {effect:+g} is not between 0 and 1. Change one."
        )
    return rate_output(plan_rate(rate, goal, judgments=counts.items))


def _from_assumptions(
    request: Request, sds: dict[str, Amount], discordance: Amount | None, seed: int
) -> Output[Plans]:
    goal, counts = request.goal, request.counts
    if discordance is None:
        pilot = pilot_from_sds(sds, counts)
    else:
        pilot = pilot_from_discordance(discordance, goal)
    counts.check([pilot])
    # Nothing says what the outcome is, so it is taken for a rate if every number could be one.
    is_rate = not sds or max(abs(goal.size), *pilot.population.variances) < 1
    scale = RATE if is_rate else PLAIN
    check_units(goal, request.typed, scale=scale)
    design = counts.design(pilot, None)
    require_goal(goal, given=counts.fixes(design))
    found = plan(pilot, design, goal, given=counts.fixes(design), seed=seed)
    return plans_output(Plans(goal=goal, plans=(found,), scale=scale))


def _with_figure(output: Output[Plans], path: Path, seed: int) -> Output[Plans]:
    from shotstats.reports.figures.saving import figure_files
    from shotstats.reports.topics.power import power_plots

    result = with_curves(output.result, seed=seed)
    plots = power_plots(result)
    if not plots:
        return output.adding(notes=[f"There is no curve to draw in {path}."])
    kind = path.suffix.casefold()[1:]
    write_files({path: figure_files(plots[0], kinds=[kind])[kind]})
    output.result = result
    return output.adding(Paragraph(f"Wrote {path}. {plots[0].caption}"))
