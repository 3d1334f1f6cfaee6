"""The first screen: the finding, its size, one figure, the scope and what could overturn it."""

from collections.abc import Sequence
from pathlib import PurePath

from shotstats.analysis.results import Comparison, Comparisons, Mean
from shotstats.reports.comparison_text import (
    effect_sentence,
    sign_sentence,
    units_of,
    verdict_caveats,
)
from shotstats.reports.design_text import (
    design_size,
    join,
    outcome_name,
    quoted,
    scope_sentence,
)
from shotstats.reports.document import Aside, Block, Caveat
from shotstats.reports.numbers import Units, confidence, count
from shotstats.reports.results import Results, by_interest
from shotstats.reports.sections.effects import FIRST_ROWS, effect_plots, tally_sentence
from shotstats.reports.sections.means import mean_plots
from shotstats.reports.sections.parts import in_focus, plural, prose, where

_MOST_SENTENCES = 3
_MOST_NAMED = 3
_MOST_NOTES = 2


def title(results: Results) -> str:
    """The finding in plain words."""
    result, outcome = results.comparisons, outcome_name(results.question)
    if result is None:
        return _mean_title(results)
    lead, several = by_interest(result)[0], len(result.comparisons) > 1
    level, baseline = quoted(lead.level), quoted(lead.baseline)
    if lead.verdict in ("better", "worse"):
        verb = "raises" if lead.estimate > 0 else "lowers"
        size = units_of(lead, result).size(lead.estimate)
        return f"{level} {verb} {outcome} by {size} against {baseline}{where(lead.group, results)}"
    levels = {each.level for each in result.comparisons}
    subject = level if len(levels) == 1 else f"the other {plural(results.question.factor)}"
    if lead.verdict == "equivalent":
        margin = Units(result.is_rate).size(results.question.margin or 0)
        return f"In {outcome}, {subject} {'is' if len(levels) == 1 else 'are'} within {margin} of {baseline}"
    if several and any(each.verdict == "equivalent" for each in result.comparisons):
        subject = f"{level}{where(lead.group, results)}"
    elif len(levels) > 1:
        subject = f"any of the other {plural(results.question.factor)}"
    return f"Whether {subject} differs from {baseline} in {outcome} is unresolved"


def opening(results: Results, *, plan: str = "", caveats: Sequence[Caveat] = ()) -> list[Block]:
    """The blocks under the title. ``plan`` says what would settle the unresolved."""
    result = results.comparisons
    if result is None:
        finding, figure = _mean_sentences(results), mean_plots(results)
    else:
        finding = _findings(result, results)
        figure = effect_plots(by_interest(result)[:FIRST_ROWS], result, name="finding")
    return [Aside(scope_line(results)), *prose(*finding), *prose(plan), *figure, *caveats]


def scope_line(results: Results) -> str:
    """The models, the task, the levels and the size of the design."""
    means = results.summary.means
    parts = []
    for name in dict.fromkeys(name for mean in means for name in mean.group):
        values = list(dict.fromkeys(str(mean.group[name]) for mean in means if name in mean.group))
        shown = join(values) if len(values) <= _MOST_NAMED else f"{len(values):,} values"
        parts.append(f"{name}: {shown}")
    data = [PurePath(manifest.study.data.items).name for manifest in results.manifests]
    data = list(dict.fromkeys(data or [each.name for each in results.inputs]))
    if data:
        parts.append(
            f"data: {join(data) if len(data) <= _MOST_NAMED else count(len(data), 'file')}"
        )
    if (n_levels := len({mean.level for mean in means})) > 1:
        parts.append(f"{n_levels:,} {plural(results.question.factor)}")
    sizes = {(mean.scope.n_sets, mean.scope.n_orders, mean.scope.n_items) for mean in means}
    largest = max(means, key=lambda mean: mean.n_rows).scope
    parts.append(("up to " if len(sizes) > 1 else "") + design_size(largest))
    return " · ".join(parts)


def _findings(result: Comparisons, results: Results) -> list[str]:
    ranked = by_interest(result)
    shown = ranked if len(ranked) <= _MOST_SENTENCES else ranked[:1]

    def placed(each: Comparison) -> str:
        name = where(each.group, results).strip()
        return f"For {name[1:-1]}: " * bool(name) + effect_sentence(each, result)

    lead = ranked[0]
    sentences = [placed(lead), *verdict_caveats(lead, result), sign_sentence(lead, result)]
    sentences += map(placed, shown[1:])
    if len(shown) < len(ranked):
        sentences.append(tally_sentence(result))
    if len(ranked) > 1 and lead.verdict in ("better", "worse") and len(shown) < len(ranked):
        sentences.append("The title gives the largest, and a largest estimate tends to overstate.")
    return [*sentences, "" if lead.too_few else scope_sentence(lead.scope)]


def _mean_title(results: Results) -> str:
    means, outcome = results.summary.means, outcome_name(results.question)
    low, high = (pick(means, key=lambda mean: mean.estimate) for pick in (min, max))
    units = Units(results.summary.is_rate).fitted(low.low, low.high)
    subject = "Accuracy" if outcome == "accuracy" else f"The mean of {outcome}"
    if len(means) == 1:
        return f"{subject} is {units.value(low.estimate)}"
    return f"{subject} ranges from {units.value_interval(low.estimate, high.estimate)}"


def _mean_sentences(results: Results) -> list[str]:
    means, question = results.summary.means, results.question

    def sentence(mean: Mean) -> str:
        units = Units(results.summary.is_rate).fitted(mean.low, mean.high)
        interval = f"{confidence(question.alpha)} CI {units.value_interval(mean.low, mean.high)}"
        return (
            f"For {quoted(mean.level)}{where(mean.group, results)}, {outcome_name(question)} is "
            f"{units.value(mean.estimate)} ({'too few to estimate' if mean.too_few else interval})."
        )

    ranked = sorted(means, key=lambda mean: -mean.estimate)
    shown = ranked if len(ranked) <= _MOST_SENTENCES else [ranked[0], ranked[-1]]
    return [
        *map(sentence, shown),
        "" if ranked[0].too_few else scope_sentence(ranked[0].scope),
        f"There is no second level of {question.factor} to compare with, so nothing is tested.",
    ]


def warnings(results: Results) -> list[Caveat]:
    """What could change the reader's decision."""
    notes = list(results.notes)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"See {count(len(notes) - _MOST_NOTES, 'more note')} under Checks."]
    texts = [*results.caveats, *_answer_caveats(results), " ".join(notes)]
    return [Caveat(text) for text in texts if text]


def _answer_caveats(results: Results) -> list[str]:
    """Warn where the model hardly does the task, so that a difference may mean little."""
    if not results.diagnosis.answers or not results.question.outcome.startswith("correct"):
        return []
    answers = {each.level: each for each in in_focus(results.diagnosis.answers, results)}
    group = next(iter(answers.values())).group
    means = [m for m in results.summary.means if m.group == group and m.level in answers]
    sentences = []
    if all(mean.low <= answers[mean.level].majority_accuracy for mean in means):
        floor = Units(is_rate=True).value(answers[means[0].level].majority_accuracy)
        sentences.append(
            f"No {results.question.factor}{where(group, results)} is shown to beat the {floor} "
            "that comes of always answering with the commonest class."
        )
    collapsed, prompts = (
        sum(getattr(a, n) for a in answers.values()) for n in ("n_collapsed", "n_prompts")
    )
    if collapsed and collapsed >= prompts / 4:
        sentences.append(
            f"Under {collapsed:,} of {count(prompts, 'prompt')}{where(group, results)} the model "
            "gave nearly every item the same answer, so a change in accuracy may be only a change "
            "in that bias."
        )
    return [" ".join(sentences)] if sentences else []
