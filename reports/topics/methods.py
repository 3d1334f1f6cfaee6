"""A methods paragraph to paste into a paper, its references, and the prompts."""

from collections.abc import Iterator
from importlib import metadata

from shotstats.analysis.inference import FEW_SETS, SETS_FOR_EQUIVALENCE
from shotstats.analysis.results import Comparisons
from shotstats.reports.document.bibliography import bibtex
from shotstats.reports.document.blocks import Paragraph, Section, Verbatim
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.topics.design import join, outcome_name, quoted, term_noun
from shotstats.reports.topics.prose import plural, singular, size_of
from shotstats.reports.topics.rates.section import topic_of
from shotstats.reports.topics.study import prompts_section, study_sentences

_MEAN_METHODS = {
    "wilson": "Wilson's (Wilson 1927)",
    "t": "Student's t",
    "model": "from a mixed model with the sampled factors as random effects",
    "bootstrap": "from the bootstrap",
}


def methods_paragraph(results: Results) -> str:
    """Say what was done, as far as this table shows it."""
    sentences = [*_design(results)]
    if results.comparisons:
        sentences += _tests(results.comparisons)
    sentences.append(f"Intervals are at the {confidence(results.question.alpha)} level.")
    if results.rates:
        sentences.append(topic_of(results.rates).method)
    else:
        methods = dict.fromkeys(_MEAN_METHODS[mean.method] for mean in results.summary.means)
        sentences.append(f"Those of single means are {' or '.join(methods)}.")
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
            Section("References", [Verbatim(bibtex(paragraph), "BibTeX, also in references.bib")]),
        ],
    )


def _design(results: Results) -> Iterator[str]:
    means, question = results.summary.means, results.question
    n_levels = len({mean.level for mean in means})
    size = size_of([mean.scope for mean in means])
    subject = f" under {n_levels:,} {plural(question.factor)}, each" if n_levels > 1 else ""
    yield f"We measured {outcome_name(question)}{subject} with {size}."
    yield from study_sentences(results)
    if apart := results.groups.columns:
        yield f"Results were analysed apart by {join(apart)}."


def _tests(result: Comparisons) -> Iterator[str]:
    question, rows = result.question, result.comparisons
    fitted = {term for each in rows for term in each.components.variances}
    shared = [
        factor.name
        for factor in question.design
        if factor.shared and any(each.scope.count(factor) for each in rows)
    ]
    random = [term_noun(t, question.design) for t in question.design.terms(shared) if t in fitted]
    n_sets = [each.scope.n_sets for each in rows if each.scope.n_sets > 1]
    against = f"Each {singular(question.factor)} was compared with {quoted(question.baseline)}"
    if all(each.too_few for each in rows):
        yield f"{against}, but there were too few sets or observations for a test."
        return
    if not any(each.n_pairs for each in rows):
        yield f"{against} as independent samples (Satterthwaite 1946)."
    elif n_sets and len(random) > 1:
        yield (
            f"{against} by a linear mixed model of the paired differences, with random effects for "
            f"{join(random)} (Baayen et al. 2008), fitted by REML, with approximate degrees of "
            "freedom (Satterthwaite 1946)."
        )
    else:
        unit = "example sets" if n_sets else "items"
        yield f"{against} by a t test of the differences, paired over {unit}."
    if n_sets and any(not each.scope.n_sets for each in rows):
        yield "Without example sets, the differences were paired over items alone."
    for factor in question.design:
        if not factor.shared and any(factor.name in each.scope.sampled for each in rows):
            yield f"The variance between {factor.plural} was added to that of each effect."
    if n_sets:
        few = f", and for having fewer than {FEW_SETS} sets" if min(n_sets) < FEW_SETS else ""
        yield f"Intervals were widened for the skew of the sets' effects (Johnson 1978){few}."
    if len(rows) > 1:
        yield f"P-values, but not intervals, were adjusted for {len(rows):,} tests (Holm 1979)."
    if question.margin:
        margin = Units(result.scale).size(question.margin)
        enough = f" and there were at least {SETS_FOR_EQUIVALENCE} sets" if n_sets else ""
        yield f"An effect counted as equivalent if its interval lay within ±{margin}{enough}."
    if any(each.sign_unit for each in rows):
        yield "Sign tests were exact and two-sided, with ties left out."
