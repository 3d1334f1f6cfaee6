"""A report's first screen: that of the terminal, with what only a report knows, and a figure."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from shotstats.analysis.results import Mean
from shotstats.analysis.scale import RATE
from shotstats.design.factors import TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import Aside, Block, Caveat, Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.topics.audit import audit_caveat
from shotstats.reports.topics.calibration import calibration_caveat
from shotstats.reports.topics.changes import changes_sentence
from shotstats.reports.topics.comparisons.first_screen import first_screen
from shotstats.reports.topics.comparisons.section import FIRST_ROWS, effect_plots
from shotstats.reports.topics.design import join, outcome_name, quoted, scope_sentence
from shotstats.reports.topics.means import mean_plots
from shotstats.reports.topics.prose import mean_name, over_tasks, scope_line, singular, where
from shotstats.reports.topics.rates.section import rates_section, rates_title
from shotstats.reports.topics.sorting import best_first, by_interest, leader, row_key
from shotstats.reports.topics.tables import MAIN_ROWS, tabular
from shotstats.reports.topics.tasks import weights_sentence

_MOST_LISTED = 3
_LONGEST_NAMES = 120


def answer(results: Results, *, plan: str = "") -> Section:
    """The first screen without its figure. ``plan`` says what would settle the question."""
    audit = audit_caveat(results.audit) if results.audit else ""
    caveats = [audit, *_first(results.caveats, "warning")]
    caveats += [_answers_caveat(results), calibration_caveat(results)]
    if results.comparisons:
        return first_screen(
            results.comparisons,
            prices=results.prices,
            caveats=caveats,
            data=_data(results),
            changed=changes_sentence(results),
            before="First check the scoring, which may change all of this." * bool(audit),
            plan=plan,
        )
    means, factor = results.main_summary.means, results.question.factor
    scope = scope_line(means, len({mean.level for mean in means}), factor, _data(results))
    warnings = [Caveat(text) for text in caveats if text]
    if rates := results.rates:
        return Section(rates_title(rates), [scope, *rates_section(rates).blocks, *warnings])
    text = Paragraph(*_mean_sentences(results))
    return Section(_mean_title(results), [scope, text, *warnings, *mean_plots(results)])


def opening(results: Results, *, plan: str = "") -> Section:
    """The `answer` as a page shows it, with the figure and the notes on the input."""
    screen = answer(results, plan=plan)
    blocks: list[Block] = [
        tabular(each.name, each.caption, each, each.data, most=MAIN_ROWS)
        if isinstance(each, Tabular) and results.comparisons
        else each
        for each in screen.blocks
    ]
    if (result := results.comparisons) and (main := results.main_comparisons):
        leading = {id(each) for each in [leader(main), *by_interest(main)[: FIRST_ROWS - 1]]}
        few = len(main.comparisons) <= FIRST_ROWS
        rows = [each for each in main.comparisons if few or id(each) in leading]
        blocks += effect_plots(best_first(rows, result.question), results, result, name="finding")
    if notes := " ".join(_first(results.notes, "note")):
        blocks.append(Aside(f"Notes: {notes}"))
    return Section(screen.title, blocks)


def _data(results: Results) -> str:
    data = [PurePath(p.data.items).name for m in results.manifests for p in m.study.parts.values()]
    names = list(dict.fromkeys(data or [each.name for each in results.inputs]))
    few = len(names) <= _MOST_LISTED and len(join(names)) <= _LONGEST_NAMES
    return join(names) if few or len(names) == 1 else count(len(names), "file")


def _first(texts: Sequence[str], noun: str) -> Sequence[str]:
    if (rest := len(texts) - _MOST_LISTED) <= 1:
        return texts
    return [*texts[:_MOST_LISTED], f"The report has {count(rest, f'more {noun}')} under Checks."]


def _mean_title(results: Results) -> str:
    means, subject = results.main_summary.means, mean_name(results.question)
    low, high = (pick(means, key=lambda mean: mean.estimate) for pick in (min, max))
    units = Units(results.summary.scale).fitted(low.low, low.high)
    over = over_tasks(low.scope)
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
        *map(sentence, ranked if len(ranked) <= _MOST_LISTED else [ranked[0], ranked[-1]]),
        "" if ranked[0].too_few else scope_sentence(ranked[0].scope),
        weights_sentence(question, [ranked[0].scope]),
        f"There is no second {singular(question.factor)} to compare with, so nothing is tested.",
    ]


def _answers_caveat(results: Results) -> str:
    """Warn where the model hardly does the task, so that a difference may mean little."""
    if not results.diagnosis.answers or not results.question.outcome.startswith("correct"):
        return ""
    return " ".join(_weak_answers(results))


def _weak_answers(results: Results) -> Iterator[str]:
    several = results.summary.overall is not None
    answers = list(results.diagnosis.answers)
    answers = answers if several else results.in_focus(answers)
    guess = {row_key(each): each.majority_accuracy for each in answers}
    means = [mean for mean in results.summary.means if row_key(mean) in guess]
    groups = {tuple(mean.group.items()) for mean in means}
    weak = groups - {tuple(m.group.items()) for m in means if m.low > guess[row_key(m)]}
    noun, always = singular(results.question.factor), "always giving the most common label"
    place = "" if several else where(answers[0].group, results)
    if weak and several:
        tasks = count(len({dict(group).get(TASK.name) for group in weak}), TASK.noun)
        yield f"In {tasks}, no {noun} is shown to beat {always}."
    elif weak:
        score = Units(RATE).value(answers[0].majority_accuracy)
        yield f"No {noun}{place} is shown to beat {always}, which scores {score}."
    collapsed, prompts = sum(a.n_collapsed for a in answers), sum(a.n_prompts for a in answers)
    if collapsed and collapsed >= prompts / 4:
        yield (
            f"With {collapsed:,} of the {count(prompts, 'prompt')}{place}, the model gave almost "
            "every item the same answer. A change in accuracy may only be a change in that habit."
        )
