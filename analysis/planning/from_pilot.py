"""Plans for every contrast of a pilot's table: for ``power``, and for the report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from shotstats.analysis.contrasts.alternatives import groups_pvalue
from shotstats.analysis.contrasts.compare import compare, within
from shotstats.analysis.contrasts.groupings import groupings
from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.levels import Split, split
from shotstats.analysis.planning.cheapest import search, with_references
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.next_study import next_study
from shotstats.analysis.planning.options import PlanOptions
from shotstats.analysis.planning.overall import overall_pilots
from shotstats.analysis.planning.pilot import Pilot, Sides, measure, sides_of
from shotstats.analysis.planning.plan import plan, with_curves
from shotstats.analysis.planning.pricing import PilotRun, dollars_of, run_of
from shotstats.analysis.planning.results import Plans, Search
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.design.factors import TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.table import Table

MOST_PLANS = 200

_MOST_IN_REPORT = 4
_USUAL_EFFECT = 0.02
#: Stricter than for a verdict, since groups that differ by chance will not do so again.
_GROUPS_ALPHA = 0.01

_MARGIN_AS_GOAL = "No goal was given, so the plan is for an effect as large as the study's margin."
_NAMED_SETS = "The pilot's sets were chosen by name; the next study draws its sets at random."
_GROUPED = (
    "The effect differs between the groups of {column!r}, so the plan takes them as sampled, as "
    "compare would. If only these groups matter, name the column with --fixed."
)
_UNMATCHED = "{level!r} and {baseline!r}{within} have designs that cannot be matched."


def plan_from_table(
    table: Table, question: Question, options: PlanOptions, unused: Sequence[str] = ()
) -> Plans:
    """Plan each contrast of ``table`` and, for a run, the size of the whole next study."""
    columns = list(_groups_that_differ(table, question, unused))
    question = replace(question, design=question.design.including(*columns))
    levels = split(table.frame, question)
    notes = [*levels.notes, *(Note("grouped", _GROUPED, column=name) for name in columns)]
    options.check_units(levels.scale)
    if not options.goal.size and question.margin:
        options = replace(options, goal=replace(options.goal, size=question.margin))
        notes.append(Note("margin_as_goal", _MARGIN_AS_GOAL))
    run = run_of(table, question)
    _check_run(run, options)
    contrasts = list(sides_of(levels, question, notes))
    n_tasks = len({group.get(TASK.name) for group, _ in levels.groups})
    if (n := len(contrasts) // n_tasks) > MOST_PLANS:
        raise ShotstatsError(
            f"That is {n:,} contrasts, and the limit for planning is {MOST_PLANS}. "
            "Give a table with only the levels that the next study will have."
        )
    pilots = _pilots(contrasts, levels, options, notes)
    options.counts.check(pilots)
    result = _priced(_plans(pilots, levels, question, options, run), table, question)
    if run and (options.counts.items or 0) > run.n_items:
        notes.append(
            Note("few_items", "The study's data file has only {n:,} items.", n=run.n_items)
        )
    if run and options.write:
        result = replace(result, next_study=next_study(run, result.search, options.write))
        if isinstance(run.manifest.study.design.sets, dict):
            notes.append(Note("named_sets_redrawn", _NAMED_SETS))
    return replace(result, notes=(*table.notes, *notes), caveats=table.caveats)


def plan_for_report(
    table: Table, compared: Comparisons, unused: Sequence[str] = (), *, seed: int
) -> Plans:
    """Plan the unresolved contrasts with the widest intervals or, if there are none, the widest.

    The effect is the margin, or else two points of a rate. For another outcome nothing says what
    would matter, so the goal is to halve the widest interval. Several tasks are planned overall.
    """
    question, rows = compared.question, (compared.overall or compared).comparisons
    candidates = [each for each in rows if each.verdict == "inconclusive"] or rows
    chosen = sorted(candidates, key=lambda each: (each.too_few, each.low - each.high))
    names = [(each.group, each.level) for each in chosen[:_MOST_IN_REPORT]]
    effect, alpha = question.margin or _USUAL_EFFECT, question.alpha
    goal = Goal(size=effect, either_sign=True, alpha=alpha, comparisons=len(rows))
    if not (question.margin or compared.scale.is_rate or chosen[0].too_few):
        size = float(f"{(chosen[0].high - chosen[0].low) / 4:.2g}")
        goal = Goal(kind="half_width", size=size, power=None, alpha=alpha)
    doubts = (other for each in chosen for other in each.alternatives if other.is_doubt)
    design = question.design.including(
        *(each.name for each in doubts if each.kind == "fixed"),
        *_groups_that_differ(table, question, unused),
    )
    levels = split(table.frame, replace(question, design=design))
    contrasts = [
        (group, level, baseline)
        for group, level, baseline in sides_of(levels, question, [])
        if any(name == level.name and part.items() <= group.items() for part, name in names)
    ]
    options = PlanOptions(goal=goal, seed=seed)
    pilots = _pilots(contrasts, levels, options, [])
    run = run_of(table, question) if len(chosen) <= _MOST_IN_REPORT else None
    result = _priced(_plans(pilots, levels, question, options, run), table, question)
    return with_curves(result, seed=seed)


def _groups_that_differ(table: Table, question: Question, unused: Sequence[str]) -> Iterator[str]:
    """The unused columns whose groups clearly differ, and so would count in the next verdict."""

    @cache
    def rows(*columns: str) -> Sequence[Comparison]:
        asked = replace(question, design=question.design.including(*columns))
        found = (compare if question.baseline is not None else win_rates)(table.frame, asked)
        return (found.overall or found).comparisons

    for column in groupings(table.frame, question, unused):
        with suppress(ShotstatsError):  # as a factor it may leave nothing to compare
            pairs = zip(rows(), rows(column), strict=False)
            if any(groups_pvalue(*each, column) < _GROUPS_ALPHA / len(rows()) for each in pairs):
                yield column


def _priced(result: Plans, table: Table, question: Question) -> Plans:
    plans = (
        replace(each, dollars=dollars_of(table.frame, question, each.pilot, each.final))
        if each.proposed
        else each
        for each in result.plans
    )
    return replace(result, plans=tuple(plans))


def _check_run(run: PilotRun | None, options: PlanOptions) -> None:
    if run is None and (options.budget or options.write):
        raise ShotstatsError(
            "--budget and --write need the pilot's study and costs. Give one run folder, of one "
            "task and of models whose tokens were counted, without --by or --fixed item."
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
            notes.append(Note("skipped", _UNMATCHED, **names))
    if not pilots:
        raise ShotstatsError(
            f"There is no contrast to plan for. {' '.join(map(str, notes[-3:]))} Score the levels "
            "on the same sets and items."
        )
    return overall_pilots(pilots, levels, seed=options.seed)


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
