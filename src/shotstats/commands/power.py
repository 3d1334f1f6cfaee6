"""``shotstats.power``."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Unpack

import pandas as pd

from shotstats.analysis.checked.more import more_checks
from shotstats.analysis.planning import no_pilot
from shotstats.analysis.planning.from_pilot import plan_from_table
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.options import Counts, PlanOptions, flag
from shotstats.analysis.planning.plan import with_curves
from shotstats.analysis.planning.results import Plans, Spending
from shotstats.commands.declaration import Option, command, with_defaults
from shotstats.commands.inputs import TableLike, prepare
from shotstats.commands.option_checks import amount, check_alpha, check_seed
from shotstats.commands.options import TableOptions
from shotstats.commands.output import Output, question_fields
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.topics.checked import more_checks_paragraph, more_checks_rows
from shotstats.reports.topics.power.blocks import (
    power_blocks,
    power_plots,
    study_comment,
    written_study,
)
from shotstats.reports.topics.power.rows import plan_fields, plan_rows
from shotstats.runs.atomic import write_files
from shotstats.scoring.budget import start_budget

#: A number, or text such as ``"2%"``.
Amount = float | str

_SCALES = (1e-30, 1e30)  # within these, a variance's square is still a float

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
    comparisons: Annotated[int | None, _GOAL] = None,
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
) -> Output[Plans]:
    """How many example sets, items or judgments does the next study need?

    Studies are simulated from the pilot's variances, with room for their error, and put through
    the test of `compare`. The pilot's own effect plays no part.
    Give one goal: ``effect``, ``half_width``, or ``margin``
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
        How many contrasts the next study will test. Default: the pilot's.
    sets
        Give the power, and the smallest detectable effect, of this many.
    orders
        Orders a set. Default: the pilot's.
    items
        Items, or judgments; with several tasks, in each. Default: the pilot's.
    items_per_set
        Give each set this many items of its own.
    phrases
        Paraphrases a wording. Default: the pilot's, with a cheaper number if there is one.
    these_items
        Plan for a verdict on these items only, as ``fixed="item"`` does.
    budget
        Find the most precise design within this time or cost, such as ``"30min"`` or ``"$5"``.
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
        The same, between pairs of paraphrases, one of each wording.

    Examples
    --------
    >>> power(rate=0.85, half_width=0.03).to_frame()["items"].tolist()
    [545]
    >>> power(sd_set=0.05, effect=0.1, sets=20).to_frame()["power"].round(2).tolist()
    [1.0]
    """
    options = with_defaults(TableOptions, options)
    check_alpha(options["alpha"])
    check_seed(options["seed"])
    goal, typed = _goal(effect, half_width, options["margin"], power, options["alpha"])
    asked = PlanOptions(
        goal=replace(goal, either_sign=either_sign or not goal.size),
        comparisons=comparisons,
        typed=typed,
        counts=Counts(
            sets=sets, orders=orders, items=items, items_per_set=items_per_set, phrases=phrases
        ),
        budget=None if budget is None else _spending(budget),
        write=_target(write, "--write", (".toml",), overwrite),
        seed=options["seed"],
    ).among(1)
    drawing = _target(figure, "--figure", (".svg", ".pdf", ".png"), overwrite)
    sds = {
        term: _sd(sd, name)
        for term, name, sd in (
            ("phrase", "--sd-phrase", sd_phrase),
            ("set", "--sd-set", sd_set),
            ("set:order", "--sd-order", sd_order),
            ("item", "--sd-item", sd_item),
            ("set:item", "--sd-set-item", sd_set_item),
            ("residual", "--sd-residual", sd_residual),
        )
        if sd is not None
    }
    if sum(map(bool, (tables, sds, rate is not None, discordance is not None))) != 1:
        raise ShotstatsError(
            "Plan from one of these: a pilot's table or run folder, standard deviations such as "
            "--sd-set 0.05, --discordance for paired items, or --rate for a plain rate."
        )
    if tables:
        inputs = prepare(tables, **options)
        question = inputs.question
        if these_items:
            question = replace(question, design=question.design.fix(ITEM.name))
        answer = _saved(
            plan_from_table(inputs.table, question, asked, inputs.unused), asked, drawing
        )
        goal, scale = answer.result.goal, answer.result.scale
        if more := list(more_checks(inputs.table.frame, question, goal)):
            told = more_checks_paragraph(more, scale, has_goal=bool(goal.size))
            return answer.adding(told, more_checks=more_checks_rows(more))
        return answer
    unused = {"budget": budget, "write": write, "these_items": these_items, **options}
    _refuse_without_pilot(unused | {"figure": rate is not None and figure})
    if rate is not None:
        result = no_pilot.plan_from_rate(_share(rate, "--rate"), asked)
    elif discordance is not None:
        result = no_pilot.plan_from_discordance(_share(discordance, "--discordance"), asked)
    else:
        result = no_pilot.plan_from_sds(sds, asked)
    return _saved(result, asked, drawing)


def power_output(result: Plans) -> Output[Plans]:
    """One row a contrast, with the rest under ``details`` and ``designs``."""
    asked = question_fields(result.question) if result.question else {}
    return Output(
        result=result,
        key="plans",
        rows=plan_rows(result),
        blocks=lambda: power_blocks(result),
        extra=asked | plan_fields(result),
        notes=result.notes,
    )


def _saved(result: Plans, asked: PlanOptions, drawing: Path | None) -> Output[Plans]:
    """Write the next study and the figure, if they were asked for, and say so."""
    result = with_curves(result, seed=asked.seed) if drawing else result
    output, files = power_output(result), {}
    if (path := asked.write) and result.search and result.search.best:
        best = result.search.options[result.search.best]
        files[path] = f"# {study_comment(result)}\n\n{result.next_study}".encode()
        output = output.adding(written_study(best, path), study=str(path))
    if drawing and (plots := power_plots(result)):
        from shotstats.reports.figures.saving import figure_files

        kind = drawing.suffix.casefold()[1:]
        files[drawing] = figure_files(plots[0], kinds=[kind])[kind]
        output = output.adding(Paragraph(f"Wrote {drawing}. {plots[0].caption}"))
    elif drawing:
        note = Note("no_curve", "There is no curve to draw in {file}.", file=drawing)
        output = output.adding(notes=[note])
    write_files(files)
    return output


def _goal(
    effect: Amount | None,
    half_width: Amount | None,
    margin: Amount | None,
    power: Amount | None,
    alpha: float,
) -> tuple[Goal, Amount | None]:
    """Read the one goal that was given, and keep its size as it was typed."""
    sizes: dict[Literal["effect", "half_width", "margin"], Amount | None]
    sizes = {"effect": effect, "half_width": half_width, "margin": margin}
    named = [kind for kind, typed in sizes.items() if typed is not None]
    if len(named) > 1:
        raise ShotstatsError(
            f"{' and '.join(map(flag, named))} are different goals. Plan for one at a time."
        )
    kind = named[0] if named else "effect"
    size = amount(str(sizes[kind]).replace("−", "-")) if named else 0
    if named and not _SCALES[0] < (abs(size) if kind == "effect" else size) < _SCALES[1]:
        valid = "a number other than zero" if kind == "effect" else "a positive number"
        raise ShotstatsError(
            f"{flag(kind)} is {sizes[kind]!r}, but must be {valid}, such as 0.02 or 2%."
        )
    usual = None if kind == "half_width" else Goal.power
    wanted = usual if power is None else _share(power, "--power", low=alpha, high=0.9995)
    return Goal(kind=kind, size=size, power=wanted, alpha=alpha), sizes[kind]


def _share(typed: Amount, option: str, *, low: float = 0.0, high: float = 1.0) -> float:
    if not low < amount(typed) < high:
        raise ShotstatsError(
            f"{option} is {typed!r}, but must lie between {low:g} and {high:g}. Write 0.8 or 80%."
        )
    return amount(typed)


def _sd(typed: Amount, option: str) -> float:
    if amount(typed) != 0 and not _SCALES[0] < amount(typed) < _SCALES[1]:
        raise ShotstatsError(f"{option} is {typed!r}. Write it as 0.05 or 5%.")
    return amount(typed)


def _spending(typed: str | timedelta) -> Spending:
    """Read dollars, or a time such as ``"30min"`` or ``"1h30m"``."""
    with suppress(ShotstatsError):
        if (dollars := start_budget(typed).dollars) < math.inf:
            return Spending(dollars, "dollars")
    try:
        has_unit = isinstance(typed, timedelta) or math.isnan(amount(typed))
        time = typed if isinstance(typed, timedelta) else str(typed).lower()
        seconds = pd.Timedelta(time).total_seconds() if has_unit else math.nan
    except (ValueError, OverflowError):
        seconds = math.nan
    if not seconds > 0:
        raise ShotstatsError(
            f"--budget is {typed!r}. Give a time with its unit, such as 90s, 30min or 2h, or "
            "dollars in single quotes, as in '$5'."
        )
    return Spending(seconds)


def _target(
    typed: str | PathLike[str] | None, option: str, suffixes: tuple[str, ...], overwrite: bool
) -> Path | None:
    """Refuse a path of the wrong kind, or one that holds a file of the user's."""
    if typed is None:
        return None
    path = Path(typed).expanduser()
    if path.suffix.casefold() not in suffixes or path.is_dir():
        raise ShotstatsError(f"{option} takes a file name that ends in {' or '.join(suffixes)}.")
    if path.exists() and not overwrite:
        raise ShotstatsError(f"{path} exists. Give {option} another name, or add --overwrite.")
    return path


def _refuse_without_pilot(options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if value and name not in ("margin", "alpha", "seed"):
            raise ShotstatsError(
                f"{flag(name)} is no option of this plan, which has no pilot. Leave it out, or "
                "give a pilot's run folder."
            )
