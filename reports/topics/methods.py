"""A methods paragraph to paste into a paper, its references, and the prompts."""

import math
from collections.abc import Iterator, Sequence
from importlib import metadata

from shotstats.analysis.inference import FEW_SETS, FEW_SETS_WIDENING, SETS_FOR_EQUIVALENCE
from shotstats.analysis.question import Question
from shotstats.analysis.results import Comparison, Comparisons, Scope
from shotstats.design.factors import ITEM, ORDER, ROW, TASK
from shotstats.reports.document.bibliography import reference_list
from shotstats.reports.document.blocks import Aside, Bullets, Paragraph, Section
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.topics.checked import checks_method
from shotstats.reports.topics.comparisons.sentences import doubt_of
from shotstats.reports.topics.design import join, outcome_name, plurals, quoted, term_noun
from shotstats.reports.topics.prose import plural, singular, size_of
from shotstats.reports.topics.rates.section import topic_of
from shotstats.reports.topics.sequential import sequential_methods
from shotstats.reports.topics.study import prompts_section, study_sentences
from shotstats.reports.topics.tasks import weighting

_BIBTEX = "references.bib has these as BibTeX."

_MEAN_METHODS = {
    "wilson": "Wilson's (Wilson 1927)",
    "t": "Student's (with shotstats' own allowance where nearly all items agree)",
    "model": "from a mixed model of the sampled factors (with shotstats' own corrections)",
    "bootstrap": "from the bootstrap",
}

_ALLOWANCES = {
    "ties": "items that differ but were not drawn, where most items tie",
    "rare_rate": "one more item that always fails or passes, where that is rare",
    "own_skew": "the skew of a level's own paraphrases or sets",
}


def methods_paragraph(results: Results) -> str:
    """Say what was done, as far as this table shows it."""
    sentences = [*_design(results)]
    if results.comparisons:
        sentences += _tests(results.comparisons)
    sentences.append(f"Intervals are at the {confidence(results.question.alpha)} level.")
    if results.rates:
        sentences.append(topic_of(results.rates).method)
        sentences += _of_wins(results.rates) if isinstance(results.rates, Comparisons) else ()
    else:
        means = (*results.main_summary.means, *results.summary.means)
        methods = dict.fromkeys(_MEAN_METHODS[mean.method] for mean in means)
        sentences.append(f"Those of single means are {' or '.join(methods)}.")
    sentences += filter(None, [checks_method(results.question)])
    if results.diagnosis.calibration:
        sentences.append("Calibrated results use contextual calibration (Zhao et al. 2021).")
    if ranking := results.diagnosis.ranking:
        pairs = ", averaged over pairs of classes (Hand and Till 2001)," * (
            len(ranking.classes) > 2
        )
        sentences.append(
            f"Each prompt's AUC{pairs} was compared in the same way, through its items' placement "
            "values (DeLong et al. 1988)."
        )
    return " ".join([*sentences, f"The analysis used shotstats {metadata.version('shotstats')}."])


def methods_section(results: Results, paragraph: str) -> Section:
    """Return the section, around the `methods_paragraph`."""
    return Section(
        "Methods",
        [
            Paragraph(paragraph),
            prompts_section(results),
            Section("References", [Bullets(reference_list(paragraph)), Aside(_BIBTEX)]),
        ],
    )


def _design(results: Results) -> Iterator[str]:
    means, question = results.main_summary.means, results.question
    n_levels = len({mean.level for mean in means})
    size = size_of([mean.scope for mean in means])
    subject = f" under {n_levels:,} {plural(question.factor)}, each" if n_levels > 1 else ""
    yield f"We measured {outcome_name(question)}{subject} with {size}."
    yield from study_sentences(results)
    if apart := results.groups.columns:
        yield f"Results were analysed apart by {join(apart)}."


def _tests(result: Comparisons) -> Iterator[str]:
    question, rows = result.question, result.comparisons
    against = f"Each {singular(question.factor)} was compared with {quoted(question.baseline)}"
    totals = result.overall.comparisons if result.overall else ()
    tested = [each for each in (*rows, *totals) if not each.too_few]
    if not tested:
        yield f"{against}, but there were too few sets, judges or observations for a test."
        return
    ways = dict.fromkeys(_estimator(each) for each in rows if not each.too_few)
    yield f"{against} {'; or, where the design differs, '.join(ways) or 'in each task'}."
    yield from dict.fromkeys(text for each in rows for text in _additions(each.scope))
    if totals:
        yield _over_tasks(question, [each.scope for each in totals])
    yield from _corrections(tested)
    yield from sequential_methods(result)
    sizes = [f"{len(rows):,} tests"] * (len(rows) > 1)
    sizes += [f"apart from those for {len(totals):,} overall ones"] * (len(totals) > 1)
    if sizes:
        yield f"P-values, but not intervals, were adjusted for {', and '.join(sizes)} (Holm 1979)."
    if question.margin:
        margin = Units(result.scale).size(question.margin)
        enough = f" and there were at least {SETS_FOR_EQUIVALENCE} sets"
        enough *= any(each.scope.n_sets for each in tested)
        yield f"An effect counted as equivalent if its interval lay within ±{margin}{enough}."
    if any(each.n_missing for each in rows):
        yield "A verdict had to hold both without the missing outcomes and with the worst score."
    doubts = filter(None, map(doubt_of, tested))
    for column in dict.fromkeys(doubt.name for doubt in doubts if doubt.kind == "fixed"):
        yield f"The groups of {quoted(column)} were taken as sampled where that changed a verdict."
    if any(each.sign_unit for each in rows):
        yield "Sign tests were exact and two-sided, with ties left out."


def _of_wins(result: Comparisons) -> Iterator[str]:
    totals = result.overall.comparisons if result.overall else ()
    if totals:
        yield _over_tasks(result.question, [each.scope for each in totals])
    rows = (*result.comparisons, *totals)
    yield from _corrections([each for each in rows if 0 < each.test_df < math.inf])


def _estimator(each: Comparison) -> str:
    """Name the model of one contrast. It is called a t test only if its p-value is one's."""
    scope, design = each.scope, each.scope.design
    own = {*scope.unpaired, *scope.evened, *(f.name for f in design if not f.shared)}
    paired = [name for name in scope.sampled if name not in own]
    if not paired:
        return "by the difference of their means"
    random = [term_noun(t, design) for t in design.terms(paired) if t in each.components.variances]
    if len(random) > 1:
        return (
            f"by a linear mixed model of the paired differences, with random effects for "
            f"{join(random)} (Baayen et al. 2008), fitted by REML"
        )
    is_plain = len(paired) == len(scope.sampled) and not (scope.evened or _is_corrected(each))
    name = "a t test" if is_plain else "the mean"
    return f"by {name} of the differences, paired over {design[paired[0]].plural}"


def _additions(scope: Scope) -> Iterator[str]:
    """What was done for the factors that the levels were not paired on."""
    design = scope.design
    for name in (name for name in scope.counts if name != ORDER.name):
        if name == ROW:
            yield "The rows were taken as independent samples."
        elif name == ITEM.name and scope.counted and name in scope.sampled:
            yield "Each count's binomial variance was added (Agresti and Caffo 2000)."
        elif name not in scope.sampled and name in design and name != ITEM.name:
            yield from [f"The {design[name].plural} were averaged."] * (scope.counts[name] > 1)
        elif name in scope.sampled and (name in scope.unpaired or not design[name].shared):
            yield f"The variance between a level's own {design[name].plural} was added."
    if scope.evened:
        yield f"The offsets of {plurals(scope.evened, design)} were removed by least squares."


def _over_tasks(question: Question, scopes: Sequence[Scope]) -> str:
    spread = "their variances, and their covariance over any sets, paraphrases or judges they share"
    if any(TASK.name in scope.sampled for scope in scopes):
        spread += ", or is the variance between tasks if that is larger"
    return (
        f"An overall effect is the mean of the tasks' effects, weighted "
        f"{weighting(question, scopes)}; its variance adds {spread}."
    )


def _is_corrected(each: Comparison) -> bool:
    return not (math.isclose(each.test_se, each.se) and math.isclose(each.test_df, each.df))


def _corrections(rows: Sequence[Comparison]) -> Iterator[str]:
    """Say how the interval follows from the fit, so that a reader can compute it again."""
    student = "Intervals and p-values use Student's distribution"
    if any(c.scope.count(TASK) or not _estimator(c).startswith("by a t test") for c in rows):
        yield f"{student}, with approximate degrees of freedom (Satterthwaite 1946)."
    changed = [each for each in rows if _is_corrected(each)]
    ours = []
    for reason, why in _ALLOWANCES.items():
        if any(reason in each.corrections.allowances for each in changed):
            ours.append(f"a variance was added to the squared standard error for {why}")
    if widths := sorted({each.corrections.widening for each in changed} - {1}):
        size = " to ".join(dict.fromkeys(f"{w:.3g}" for w in (widths[0], widths[-1])))
        ours.append(
            f"the standard error was multiplied by {size} for the skew of sets' effects (by "
            f"{FEW_SETS_WIDENING} below {FEW_SETS} sets, and else by 1 + 6 / (sets + 10))"
        )
    if any(each.corrections.most_df < each.df for each in changed):
        ours.append("the degrees of freedom were at most the sets, clusters or judges, less one")
    if ours:
        yield f"These corrections are shotstats' own, not a published method: {'; '.join(ours)}."
        yield "The saved results have each correction, and the corrected test_se and test_df."
