"""Plans for every contrast of a pilot's table: for ``power``, and for the report."""

from collections.abc import Sequence
from dataclasses import replace

from shotstats.analysis.contrasts.compare import within
from shotstats.analysis.levels import Split, split
from shotstats.analysis.planning.cheapest import search, with_references
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.next_study import next_study
from shotstats.analysis.planning.options import PlanOptions
from shotstats.analysis.planning.pilot import Pilot, Sides, measure, sides_of
from shotstats.analysis.planning.plan import plan, with_curves
from shotstats.analysis.planning.pricing import PilotRun, run_of
from shotstats.analysis.planning.results import Plans, Search
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparisons
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.table import Table

MOST_PLANS = 200

_MOST_IN_REPORT = 4
_USUAL_EFFECT = 0.02

_MARGIN_AS_GOAL = "No goal was given, so the plan is for an effect as large as the study's margin."
_NAMED_SETS = "The pilot's sets were chosen by name; the next study draws its sets at random."
_UNPAIRED = "{level!r} and {baseline!r}{within} have no set and item in common."


def plan_from_table(table: Table, question: Question, options: PlanOptions) -> Plans:
    """Plan each contrast of ``table`` and, for a run, the size of the whole next study."""
    levels = split(table.frame, question)
    notes = list(levels.notes)
    options.check_units(levels.scale)
    if not options.goal.size and question.margin:
        options = replace(options, goal=replace(options.goal, size=question.margin))
        notes.append(Note("margin_as_goal", _MARGIN_AS_GOAL))
    run = run_of(table, question)
    _check_run(run, options)
    contrasts = list(sides_of(levels, question, notes))
    if len(contrasts) > MOST_PLANS:
        raise ShotstatsError(
            f"That is {len(contrasts):,} contrasts, and the limit for planning is {MOST_PLANS}. "
            "Give a table with only the levels that the next study will have."
        )
    pilots = _pilots(contrasts, levels, options, notes)
    options.counts.check(pilots)
    result = _plans(pilots, levels, question, options, run)
    if run and (options.counts.items or 0) > run.n_items:
        notes.append(
            Note("few_items", "The study's data file has only {n:,} items.", n=run.n_items)
        )
    if run and options.write:
        result = replace(result, next_study=next_study(run, result.search, options.write))
        if isinstance(run.manifest.study.design.sets, dict):
            notes.append(Note("named_sets_redrawn", _NAMED_SETS))
    return replace(result, notes=(*table.notes, *notes), caveats=table.caveats)


def plan_for_report(table: Table, compared: Comparisons, *, seed: int) -> Plans:
    """Plan the unresolved contrasts with the widest intervals or, if there are none, the widest.

    The effect is the margin, or else two points of a rate. For another outcome nothing says what
    would matter, so the goal is to halve the widest interval.
    """
    question, rows = compared.question, compared.comparisons
    candidates = [each for each in rows if each.verdict == "inconclusive"] or rows
    chosen = sorted(candidates, key=lambda each: (each.too_few, each.low - each.high))
    names = [(each.group, each.level) for each in chosen[:_MOST_IN_REPORT]]
    effect, alpha = question.margin or _USUAL_EFFECT, question.alpha
    goal = Goal(size=effect, either_sign=True, alpha=alpha, comparisons=len(rows))
    if not (question.margin or compared.scale.is_rate or chosen[0].too_few):
        size = float(f"{(chosen[0].high - chosen[0].low) / 4:.2g}")
        goal = Goal(kind="half_width", size=size, power=None, alpha=alpha)
    levels, options = split(table.frame, question), PlanOptions(goal=goal, seed=seed)
    contrasts = [
        each for each in sides_of(levels, question, []) if (each[0], each[1].name) in names
    ]
    pilots = _pilots(contrasts, levels, options, [])
    run = run_of(table, question) if len(chosen) <= _MOST_IN_REPORT else None
    return with_curves(_plans(pilots, levels, question, options, run), seed=seed)


def _check_run(run: PilotRun | None, options: PlanOptions) -> None:
    if run is None and (options.budget or options.write):
        raise ShotstatsError(
            "--budget and --write need the pilot's study and timings. Give one run folder, "
            "of models whose tokens were counted, without --by or --these-items."
        )
    if options.budget and options.counts.sets:
        raise ShotstatsError("--budget chooses the number of sets. Leave out --sets.")
    if options.write and options.counts.phrases:
        raise ShotstatsError(
            "--write keeps the pilot's paraphrases. Leave out --phrases, and edit them in the file."
        )


def _pilots(
    contrasts: Sequence[Sides], levels: Split, options: PlanOptions, notes: list[Note]
) -> list[Pilot]:
    pilots = []
    for sides in contrasts:
        if pilot := measure(sides, levels, phrases=options.counts.phrases, seed=options.seed):
            pilots.append(pilot)
        else:
            names = {"level": sides[1].name, "baseline": sides[2].name, "within": within(sides[0])}
            notes.append(Note("skipped", _UNPAIRED, **names))
    if not pilots:
        raise ShotstatsError(
            f"There is no contrast to plan for. {' '.join(map(str, notes[-3:]))} Score the levels "
            "on the same sets and items."
        )
    return pilots


def _plans(
    pilots: Sequence[Pilot],
    levels: Split,
    question: Question,
    options: PlanOptions,
    run: PilotRun | None,
) -> Plans:
    goal, counts, budget, seed = options.goal, options.counts, options.budget, options.seed
    pricing = run.pricing(counts) if run else None
    pool = (run.manifest.study.design.items or run.n_items) if run else None
    sizes = [counts.size(pilot, pool) for pilot in pilots]
    given = [bool(budget or counts.sets) or counts.fixes(size) for size in sizes]
    options.require_goal(given=all(given))
    usable, found = [pilot for pilot in pilots if not pilot.obstacle], None
    if pricing and all(given) and not budget:
        found = Search(options={}, best="planned", budget=None, n_items=pricing.n_items)
    elif pricing and usable:
        found = search(usable, goal, pricing, budget=budget, seed=seed)
        if budget and found.best:
            sizes = [pricing.for_contrast(found.options[found.best].size, each) for each in pilots]
    plans = tuple(
        plan(pilot, size, goal, given=fixed, seed=seed)
        for pilot, size, fixed in zip(pilots, sizes, given, strict=True)
    )
    found = with_references(found, plans, pricing) if found and pricing else None
    return Plans(goal=goal, scale=levels.scale, plans=plans, question=question, search=found)
