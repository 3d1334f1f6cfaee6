"""The first screen: the finding, its size, one figure, the scope and what could overturn it."""

from collections.abc import Sequence
from pathlib import PurePath

from shotstats.analysis.results import Comparisons, Mean, Scope
from shotstats.analysis.scale import RATE
from shotstats.design.factors import TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Aside, Block, Caveat, Paragraph
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.topics.comparisons.section import FIRST_ROWS, effect_plots
from shotstats.reports.topics.comparisons.sentences import (
    alternative_sentences,
    doubt_of,
    effect_sentence,
    estimate_with_interval,
    scope_sentences,
    sign_sentence,
    tally_sentence,
    tasks_sentence,
    units_of,
    verdict_caveats,
    verdict_word,
)
from shotstats.reports.topics.design import join, outcome_name, quoted, scope_sentence
from shotstats.reports.topics.means import mean_plots
from shotstats.reports.topics.prose import (
    in_group,
    mean_name,
    plural,
    prefixed,
    singular,
    size_of,
    where,
)
from shotstats.reports.topics.sorting import best_first, by_interest, row_key
from shotstats.reports.topics.tasks import weights_sentence

_MOST_SENTENCES = 3
_MOST_NAMED = 3
_MOST_NOTES = 3
_LONGEST_NAME = 60


def title(results: Results) -> str:
    """The finding in plain words."""
    result, question = results.main_comparisons, results.question
    if result is None:
        return _mean_title(results)
    lead, outcome, noun = by_interest(result)[0], outcome_name(question), singular(question.factor)
    level, baseline = (_titled(name, question.factor) for name in (lead.level, lead.baseline))
    over = _over_tasks(lead.scope)
    place = over + where(lead.group, results)
    if lead.verdict in ("better", "worse"):
        verb, side = ("raises", "above") if lead.estimate > 0 else ("lowers", "below")
        size = units_of(lead, result).size(lead.estimate)
        if question.factor != "wording":
            return f"{level} is {size} {side} {baseline} in {outcome}{place}"
        return f"{level} {verb} {outcome} by {size} against {baseline}{place}"
    several = any(each.level != lead.level for each in result.comparisons)
    if lead.verdict == "equivalent":
        margin = Units(result.scale).size(question.margin or 0)
        subject = f"Every {noun}" if several else level
        return f"{subject} is within {margin} of {baseline} in {outcome}{over}"
    subject = f"any {noun}" if several else level
    if any(each.verdict == "equivalent" for each in result.comparisons):
        subject = level + where(lead.group, results)
    return f"Whether {subject} differs from {baseline} in {outcome}{over} is unresolved"


def opening(results: Results, *, plan: str = "") -> list[Block]:
    """The blocks under the title. ``plan`` says what would settle the unresolved."""
    result = results.comparisons
    if result is None:
        return [scope_line(results), Paragraph(*_mean_sentences(results)), *mean_plots(results)]
    main = result.overall or result
    leading = set(map(id, by_interest(main)[:FIRST_ROWS]))
    rows = best_first([c for c in main.comparisons if id(c) in leading], result.question)
    figure = effect_plots(rows, results, result, name="finding")
    findings = _findings(main, results, tasks_sentence(result) if result.overall else "", plan)
    return [scope_line(results), *findings, *_doubts(main, results), *figure]


def scope_line(results: Results) -> Aside:
    """The models, the task, the levels and the size of the design."""
    means, parts = results.main_summary.means, []
    for name in dict.fromkeys(name for mean in means for name in mean.group):
        values = list(dict.fromkeys(str(mean.group[name]) for mean in means if name in mean.group))
        few = len(values) <= _MOST_NAMED
        parts.append(f"{name}: {join(values)}" if few else f"{len(values):,} {plural(name)}")
    data = [PurePath(p.data.items).name for m in results.manifests for p in m.study.parts.values()]
    if data := list(dict.fromkeys(data or [each.name for each in results.inputs])):
        parts.append(f"data: {_some(data, 'file')}")
    if (n_levels := len({mean.level for mean in means})) > 1:
        parts.append(f"{n_levels:,} {plural(results.question.factor)}")
    return Aside(" · ".join([*parts, size_of([mean.scope for mean in means])]))


def warnings(results: Results) -> list[Block]:
    """What could change the reader's decision, then the notes on the input."""
    texts = [*_first(results.caveats, "warning"), _fit_caveat(results), _answers_caveat(results)]
    notes = " ".join(_first(results.notes, "note"))
    return [
        *(Caveat(text) for text in texts if text),
        *([Aside(f"Notes: {notes}")] if notes else []),
    ]


def _first(texts: Sequence[str], noun: str) -> Sequence[str]:
    if (rest := len(texts) - _MOST_NOTES) <= 1:
        return texts
    return [*texts[:_MOST_NOTES], f"See {count(rest, f'more {noun}')} under Checks."]


def _some(names: list[str], noun: str) -> str:
    few = len(names) <= _MOST_NAMED and len(join(names)) <= 2 * _LONGEST_NAME
    return join(names) if few or len(names) == 1 else count(len(names), noun)


def _over_tasks(scope: Scope) -> str:
    return f" over {count(n, TASK.noun)}" if (n := scope.count(TASK)) else ""


def _doubts(result: Comparisons, results: Results) -> list[Caveat]:
    """Say why any contrast besides the leading one had its verdict withheld."""
    rows = [each for each in by_interest(result)[1:] if doubt_of(each)]
    texts = [
        prefixed(
            f"For {quoted(each.level)}{where(each.group, results)}",
            " ".join(alternative_sentences(each, result)),
        )
        for each in rows[:_MOST_NAMED]
    ]
    if rest := len(rows) - len(texts):
        texts.append(f"The table of comparisons marks {count(rest, 'more such verdict')}.")
    return list(map(Caveat, texts))


def _titled(name: str, factor: str) -> str:
    if name.isdecimal() and len(name) < _LONGEST_NAME:
        return f"{factor} {name}"
    return quoted(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1].rstrip() + "…")


def _findings(result: Comparisons, results: Results, *last: str) -> list[Paragraph]:
    lead, *rest = by_interest(result)
    first = Paragraph(
        in_group(lead.group, results, effect_sentence(lead, result)),
        sign_sentence(lead, result),
        *verdict_caveats(lead, result),
        *([] if lead.too_few else scope_sentences(lead)),
        weights_sentence(result.question, [lead.scope]),
    )
    others = [
        f"{quoted(each.level)}{where(each.group, results)} is {verdict_word(each, result)}, at "
        f"{estimate_with_interval(each, result)}."
        for each in rest[:_MOST_SENTENCES]
    ]
    if len(rest) >= _MOST_SENTENCES:
        others = [tally_sentence(result)]
        if lead.verdict in ("better", "worse"):
            kind = "rise" if lead.estimate > 0 else "fall"
            others.append(f"The title gives the largest {kind}, which tends to be overstated.")
    return [first, Paragraph(*others, *last)]


def _mean_title(results: Results) -> str:
    means, subject = results.main_summary.means, mean_name(results.question)
    low, high = (pick(means, key=lambda mean: mean.estimate) for pick in (min, max))
    units = Units(results.summary.scale).fitted(low.low, low.high)
    over = _over_tasks(low.scope)
    if len(means) == 1:
        return f"{subject} is {units.value(low.estimate)}{over}"
    return f"{subject}{over} ranges from {units.value_interval(low.estimate, high.estimate)}"


def _mean_sentences(results: Results) -> list[str]:
    question = results.question

    def sentence(mean: Mean) -> str:
        units = Units(results.summary.scale).fitted(mean.low, mean.high)
        interval = f"{confidence(question.alpha)} CI {units.value_interval(mean.low, mean.high)}"
        return (
            f"For {quoted(mean.level)}{where(mean.group, results)}, {outcome_name(question)} is "
            f"{units.value(mean.estimate)} ({'too few to estimate' if mean.too_few else interval})."
        )

    ranked = sorted(results.main_summary.means, key=lambda mean: -mean.estimate)
    return [
        *map(sentence, ranked if len(ranked) <= _MOST_SENTENCES else [ranked[0], ranked[-1]]),
        "" if ranked[0].too_few else scope_sentence(ranked[0].scope),
        weights_sentence(question, [ranked[0].scope]),
        f"There is no second {singular(question.factor)} to compare with, so nothing is tested.",
    ]


def _fit_caveat(results: Results) -> str:
    rows = results.comparisons.comparisons if results.comparisons else ()
    failed = [quoted(c.level) + where(c.group, results) for c in rows if not c.components.converged]
    if not failed:
        return ""
    return (
        f"The model did not converge for {_some(failed, 'comparison')}, so the interval and the "
        "verdict there are approximate."
    )


def _answers_caveat(results: Results) -> str:
    """Warn where the model hardly does the task, so that a difference may mean little."""
    if not results.diagnosis.answers or not results.question.outcome.startswith("correct"):
        return ""
    several = results.summary.overall is not None
    answers = list(results.diagnosis.answers)
    answers = answers if several else results.in_focus(answers)
    floors = {row_key(each): each.majority_accuracy for each in answers}
    means = [mean for mean in results.summary.means if row_key(mean) in floors]
    groups = {tuple(mean.group.items()) for mean in means}
    weak = groups - {tuple(m.group.items()) for m in means if m.low > floors[row_key(m)]}
    sentences, noun = [], singular(results.question.factor)
    place = "" if several else where(answers[0].group, results)
    if weak and several:
        n_tasks = len({dict(group).get(TASK.name) for group in weak})
        sentences.append(
            f"In {count(n_tasks, TASK.noun)}, no {noun} is shown to beat "
            "always answering with the commonest class."
        )
    elif weak:
        sentences.append(
            f"No {noun}{place} is shown to beat the "
            f"{Units(RATE).value(answers[0].majority_accuracy)} that comes of always "
            "answering with the commonest class."
        )
    collapsed, prompts = sum(a.n_collapsed for a in answers), sum(a.n_prompts for a in answers)
    if collapsed and collapsed >= prompts / 4:
        sentences.append(
            f"Under {collapsed:,} of {count(prompts, 'prompt')}{place} the model gave nearly every "
            "item the same answer, so a change in accuracy may be only a change in that bias."
        )
    return " ".join(sentences)
