"""Plans from a pilot's table: for ``power``, and for the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from shotstats.analysis.levels import Split, split
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pair, Pilot, measure, pairs_of, unpairable
from shotstats.analysis.planning.plan import plan, with_curves
from shotstats.analysis.planning.results import Plan, Plans, Search
from shotstats.analysis.results import Comparisons
from shotstats.commands.inputs import Inputs
from shotstats.commands.output import Output
from shotstats.commands.power_options import Counts, check_units
from shotstats.commands.power_output import plans_output
from shotstats.commands.power_run import (
    Run,
    market_of,
    next_study,
    run_of,
    search,
    with_references,
)
from shotstats.errors import ShotstatsError
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.topics.power_text import study_comment, written_text
from shotstats.runs.atomic import write_files

MOST_PLANS = 200

_MOST_IN_REPORT = 4
_USUAL_EFFECT = 0.02


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is asked of a pilot. ``typed`` is the goal's size as the user wrote it."""

    goal: Goal
    typed: object = None
    counts: Counts = field(default_factory=Counts)
    these_items: bool = False
    budget: float | None = None
    write: Path | None = None


def require_goal(goal: Goal, *, given: bool) -> None:
    """Refuse to size a study for nothing."""
    if not goal.size and not given:
        raise ShotstatsError(
            "Say what the study is for: --effect 0.02 to detect two points, --half-width 0.02 for "
            "an interval that narrow, or --margin 0.02 to show equivalence. Choose an effect that "
            "would matter, not the one that the pilot happened to show."
        )


def plan_from_table(inputs: Inputs, request: Request) -> Output[Plans]:
    """Plan each contrast of the table and, for a run, the design of the whole next study."""
    table, question = split(inputs.table.frame, inputs.question), inputs.question
    notes = [*map(str, inputs.table.notes), *table.notes]
    check_units(request.goal, request.typed, scale=table.scale)
    if not request.goal.size and question.margin:
        request = replace(request, goal=replace(request.goal, size=question.margin))
        notes.append(
            "No goal was given, so the plan is for an effect as large as the study's margin."
        )
    run = None if request.these_items else run_of(inputs)
    _check_run(run, request)
    pairs = list(pairs_of(table, question, notes))
    if len(pairs) > MOST_PLANS:
        raise ShotstatsError(
            f"That is {len(pairs):,} contrasts, and the limit for planning is {MOST_PLANS}. Give a "
            "table with only the levels that the next study will have."
        )
    pilots = _pilots(pairs, table, request, inputs.seed, notes)
    request.counts.check(pilots)
    plans, found = _plans(pilots, request, run, inputs.seed)
    if run and (request.counts.items or 0) > run.n_items:
        notes.append(f"The study's data file has only {run.n_items:,} items.")
    result = Plans(
        goal=request.goal, plans=plans, scale=table.scale, question=question, search=found
    )
    output = plans_output(result, notes, [*map(str, inputs.table.caveats)])
    return _written(output, run, request.write) if run and request.write else output


def power_for_report(inputs: Inputs, compared: Comparisons) -> Output[Plans]:
    """Plan the unresolved contrasts with the widest intervals or, if there are none, the widest.

    The effect is the margin, or else two points of a rate. For another outcome nothing says what
    would matter, so the goal is to halve the widest interval.
    """
    question, rows = inputs.question, compared.comparisons
    unresolved = [each for each in rows if each.verdict == "inconclusive"]
    chosen = sorted(unresolved or rows, key=lambda each: (each.too_few, each.low - each.high))
    names = [(each.group, each.level) for each in chosen[:_MOST_IN_REPORT]]
    goal = Goal(size=question.margin or _USUAL_EFFECT, either_sign=True, alpha=question.alpha)
    goal = replace(goal, comparisons=len(rows))
    if not (question.margin or compared.scale.is_rate or chosen[0].too_few):
        size = float(f"{(chosen[0].high - chosen[0].low) / 4:.2g}")
        goal = Goal(kind="half_width", size=size, power=None, alpha=question.alpha)
    table, request = split(inputs.table.frame, question), Request(goal=goal)
    pairs = [pair for pair in pairs_of(table, question, []) if (pair[0], pair[1].name) in names]
    pilots = _pilots(pairs, table, request, inputs.seed, [])
    whole = len(unresolved or rows) <= _MOST_IN_REPORT
    plans, found = _plans(pilots, request, run_of(inputs) if whole else None, inputs.seed)
    result = Plans(goal=goal, plans=plans, scale=table.scale, question=question, search=found)
    return plans_output(with_curves(result, seed=inputs.seed))


def _check_run(run: Run | None, request: Request) -> None:
    if run is None and (request.budget or request.write):
        raise ShotstatsError(
            "--budget and --write need the pilot's study and timings. Give one run folder, "
            "without --by or --these-items."
        )
    if request.budget and request.counts.sets:
        raise ShotstatsError("--budget chooses the number of sets. Leave out --sets.")
    if run and request.write and request.counts.phrases:
        raise ShotstatsError(
            "--write keeps the pilot's paraphrases. Leave out --phrases, and edit them in the file."
        )


def _pilots(
    pairs: Sequence[Pair], table: Split, request: Request, seed: int, notes: list[str]
) -> list[Pilot]:
    pilots = []
    for pair in pairs:
        phrases, these_items = request.counts.phrases, request.these_items
        if pilot := measure(pair, table, phrases=phrases, these_items=these_items, seed=seed):
            pilots.append(pilot)
        else:
            notes.append(unpairable(pair))
    if not pilots:
        raise ShotstatsError(
            f"There is no contrast to plan for. {' '.join(notes[-3:])} Score the levels on the "
            "same sets and items."
        )
    return pilots


def _plans(
    pilots: Sequence[Pilot], request: Request, run: Run | None, seed: int
) -> tuple[tuple[Plan, ...], Search | None]:
    goal, counts, budget = request.goal, request.counts, request.budget
    market = run and market_of(run, counts)
    deck = (run.manifest.study.design.items or run.n_items) if run else None
    designs = [counts.design(pilot, deck) for pilot in pilots]
    given = [bool(budget) or counts.fixes(design) or bool(counts.sets) for design in designs]
    require_goal(goal, given=all(given))
    usable = [pilot for pilot in pilots if not pilot.lack]
    found = None
    if market and all(given) and not budget:
        found = Search(options={}, best="planned", budget=None, n_items=market.n_items)
    elif market and usable:
        found = search(usable, goal, market, counts, budget=budget, seed=seed)
    if market and found and found.best and budget:
        designs = [market.view(found.options[found.best].design, pilot) for pilot in pilots]
    plans = tuple(
        plan(pilot, design, goal, given=fixed, seed=seed)
        for pilot, design, fixed in zip(pilots, designs, given, strict=True)
    )
    return plans, with_references(found, plans, market) if found and market else None


def _written(output: Output[Plans], run: Run, path: Path) -> Output[Plans]:
    result = output.result
    if result.search is None or result.search.best is None:
        raise ShotstatsError(
            f"No design meets this goal with the {run.n_items:,} items of the data file and "
            f"this pilot, so {path} was not written. Run this without --write to see what would, "
            "or give --budget or --sets."
        )
    design = result.search.options[result.search.best].design
    text = next_study(run, design, path.parent, comment=study_comment(result))
    write_files({path: text.encode()})
    notes = []
    if isinstance(run.manifest.study.design.sets, dict):
        notes.append(
            "The pilot's sets were chosen by name; the next study draws its sets at random."
        )
    return output.adding(
        Paragraph(*written_text(path, design).split("\n")), notes=notes, study=str(path)
    )
