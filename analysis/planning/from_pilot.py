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
from shotstats.analysis.planning.cheapest import holding, search
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.next_study import next_study
from shotstats.analysis.planning.options import Counts, PlanOptions
from shotstats.analysis.planning.overall import overall_pilots
from shotstats.analysis.planning.pilot import Pilot, Sides, measure, sides_of
from shotstats.analysis.planning.plan import plan, with_curves
from shotstats.analysis.planning.pricing import PilotRun, dollars_of, run_of
from shotstats.analysis.planning.results import Plans, Search
from shotstats.analysis.planning.search import PHRASE_COUNTS
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons
from shotstats.design.factors import TASK
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.table import Table

MOST_PLANS = 200

_MOST_IN_REPORT = 4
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
    result = _plans(pilots, table, levels, question, options.among(len(pilots)), run)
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
    table: Table, compared: Comparisons, lead: Comparison, unused: Sequence[str] = (), *, seed: int
) -> Plans:
    """Plan for ``lead`` or, among few contrasts, for all that are unresolved, starting with it.

    The effect is the margin. With none there is no plan, only what the study could detect.
    Several tasks are planned overall.
    """
    question, rows = compared.question, (compared.overall or compared).comparisons
    goal = Goal(size=question.margin or 0, either_sign=True, alpha=question.alpha)
    options = PlanOptions(goal=goal, seed=seed).among(len(rows))
    few = [lead, *(each for each in rows if each is not lead and len(rows) <= _MOST_IN_REPORT)]
    chosen = [each for each in few if each.verdict == "inconclusive"] or [lead]
    if not question.margin:
        first, goal = chosen[0], options.goal
        size = None if first.too_few else goal.detectable(first.test_se, first.test_df)
        return Plans(goal=goal, scale=compared.scale, detectable=size)
    doubts = (other for each in chosen for other in each.alternatives if other.is_doubt)
    design = question.design.including(
        *(each.name for each in doubts if each.kind == "fixed"),
        *_groups_that_differ(table, question, unused),
    )
    levels = split(table.frame, replace(question, design=design))
    sides = list(sides_of(levels, question, []))
    contrasts = [
        (group, level, baseline)
        for each in chosen
        for group, level, baseline in sides
        if level.name == each.level and each.group.items() <= group.items()
    ]
    pilots = _pilots(contrasts, levels, options, [])
    run = run_of(table, question) if len(rows) <= _MOST_IN_REPORT else None
    return with_curves(_plans(pilots, table, levels, question, options, run), seed=seed)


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


def _check_run(run: PilotRun | None, options: PlanOptions) -> None:
    if run is None and (options.budget or options.write):
        raise ShotstatsError(
            "--budget and --write need the pilot's study and costs. Give one run folder, of one "
            "task and of models whose tokens were counted, without --by or --fixed item."
        )
    if options.budget and options.counts.sets:
        raise ShotstatsError("--budget chooses the number of sets. Leave out --sets.")
    if run and options.write and (options.counts.phrases or 0) > run.n_phrases:
        raise ShotstatsError(
            f"--write can keep only the {run.n_phrases} paraphrases that the study has. Lower "
            "--phrases, and add more in the file."
        )


def _pilots(
    contrasts: Sequence[Sides], levels: Split, options: PlanOptions, notes: list[Note]
) -> list[Pilot]:
    pilots = []
    for sides in contrasts:
        if pilot := measure(sides, levels, seed=options.seed):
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
    table: Table,
    levels: Split,
    question: Question,
    options: PlanOptions,
    run: PilotRun | None,
) -> Plans:
    goal, counts, budget = options.goal, options.counts, options.budget
    pool = run.n_items if run else None
    if run and not (drawn := run.manifest.study.design).in_rounds:
        pool = drawn.items or pool
    sizes = [counts.size(pilot, pool) for pilot in pilots]
    given = [bool(budget or counts.sets) or counts.fixes(size) for size in sizes]
    tests = [p.estimate.inference for p in pilots if p.estimate and not p.estimate.too_few]
    seen = max((goal.detectable(t.test_se[0], t.test_df[0]) for t in tests), default=None)
    options.require_goal(given=all(given), detectable=seen)
    found = _search(pilots, options, run, given=all(given)) if run else None
    if run and budget and found and found.best:
        best = found.options[found.best]
        pricing = run.pricing(replace(counts, phrases=best.phrases))
        sizes = [pricing.for_contrast(best.size, each) for each in pilots]
    plans, vary = [], not (run or counts.phrases)
    for pilot, size, fixed in zip(pilots, sizes, given, strict=True):
        each = plan(pilot, size, goal, given=fixed, vary=vary, seed=options.seed)
        dollars = dollars_of(table.frame, question, pilot, each.final) if each.proposed else None
        plans.append(replace(each, dollars=dollars))
    if run and found:
        beside = {}
        if not run.in_rounds:
            beside["pilot"] = run.pricing(Counts()).priced(holding([p.size for p in pilots]))
        if all(each.planned or each.given for each in plans) and not budget:
            beside["planned"] = run.pricing(counts).priced(holding([p.final for p in plans]))
        found = replace(found, options={**beside, **found.options})
    return Plans(
        goal=goal,
        scale=levels.scale,
        plans=tuple(plans),
        question=question,
        search=found,
        from_run=[source.kind for source in table.sources] == ["run"],
    )


def _search(
    pilots: Sequence[Pilot], options: PlanOptions, run: PilotRun, *, given: bool
) -> Search | None:
    """The best study for a run. One that is to be written has only the paraphrases in hand."""
    counts, usable = options.counts, [pilot for pilot in pilots if not pilot.obstacle]
    if given and not options.budget:
        return Search(options={}, best="planned", budget=None, n_items=run.pricing(counts).n_items)
    if not usable:
        return None
    tried = [counts.phrases]
    if not counts.phrases and any(pilot.samples_phrases for pilot in usable):
        tried += [n for n in PHRASE_COUNTS if not options.write or n <= run.n_phrases]
    pricings = [run.pricing(replace(counts, phrases=n)) for n in tried]
    return search(usable, options.goal, pricings, budget=options.budget, seed=options.seed)
