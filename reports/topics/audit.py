"""An audit in sentences and tables, for the terminal and the report alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from shotstats.analysis.audit.results import LABEL_MATCH, Audit, Rescoring, Slice, TaskAudit
from shotstats.analysis.scale import RATE
from shotstats.errors import count, listing
from shotstats.metrics import METRICS
from shotstats.reports.document.blocks import (
    Block,
    Bullets,
    Paragraph,
    Plot,
    Section,
    Tabular,
    Verbatim,
)
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.topics.audit_findings import example_lines, finding_paragraph, system_name
from shotstats.reports.topics.benchmarks import benchmark_blocks
from shotstats.reports.topics.design import some
from shotstats.reports.topics.groups import with_group

_RATE = Units(RATE)
_MOST_REVERSALS = 3
_MOST_PLOTTED = 24
_MOST_TASKS = 3
_JSON_KEYS = {
    "scores": "systems",
    "findings": "findings",
    "rescorings": "rescorings",
    "ranking_changes": "reversals",
    "answer_types": "types",
    "lengths": "lengths",
}
_PLACES = {
    "line": "the first line",
    "whole": "the text before any next question",
    "final": "the final answer before any next question",
}


def audit_blocks(
    audit: Audit, *, include_text: bool, figures: bool = False, commands: Sequence[str] = ()
) -> Iterator[Block]:
    """Tell an audit. Only with ``include_text`` does it quote answers.

    ``commands`` generate the unsettled answers again.
    """
    for task in audit.tasks:
        blocks: list[Block] = [
            Paragraph(*_scope(task), lead=_headline(task)),
            *(_figure(task) if figures else ()),
            *_task_blocks(task, alpha=audit.alpha, include_text=include_text),
        ]
        yield from [Section(system_name(task.task), blocks)] if task.task else blocks
    if commands:
        yield Verbatim("\n".join(commands), title="This generates just those answers again:")
    yield from benchmark_blocks(audit.benchmarks)


def audit_section(audit: Audit, *, include_text: bool = False) -> Section:
    """Return the report's section. Of many tasks, only the few most in doubt are told in full."""
    blocks: list[Block] = []
    if len(audit.tasks) > _MOST_TASKS:
        flagged = [task for task in audit.tasks if task.findings or _in_doubt(task)]
        flagged.sort(key=lambda task: (not _in_doubt(task), -len(task.findings)))
        text = f"Of {len(audit.tasks):,} tasks, {len(flagged):,} had a fault or a warning sign."
        blocks.append(Paragraph(text, "The command shotstats audit gives every task in full."))
        lines = [f"{system_name(task.task)}: {_headline(task)}" for task in flagged[_MOST_TASKS:]]
        blocks += [Bullets(lines)] if lines else []
        audit = replace(audit, tasks=tuple(flagged[:_MOST_TASKS]))
    blocks += audit_blocks(audit, include_text=include_text, figures=True)
    blocks += [Bullets([note.shareable() for note in audit.notes])] if audit.notes else []
    return Section("Audit of the scoring", blocks)


def audit_caveat(audit: Audit) -> str:
    """Return what the first screen must say if the scores behind the verdict may be wrong."""
    doubtful = [task for task in audit.tasks if _in_doubt(task)]
    if not doubtful:
        return ""
    where = f" in {count(len(doubtful), 'task')}" if len(audit.tasks) > 1 else ""
    opening = f"The scoring may be wrong{where}." if where else _headline(doubtful[0])
    return f"{opening} Read the report's audit before relying on these results."


def audit_fields(audit: Audit) -> dict[str, list[Any]]:
    """Return the JSON object's keys, but for the row of each answer."""
    fields: dict[str, list[Any]] = {
        key: [
            with_group(task.task, asdict(part))
            for task in audit.tasks
            for part in getattr(task, field)
        ]
        for key, field in _JSON_KEYS.items()
    }
    fields["scorers"] = [
        {**task.task, **asdict(task.scorer), "stops": task.stops, "better_stops": task.better_stops}
        for task in audit.tasks
    ]
    return fields | {"benchmarks": [asdict(benchmark) for benchmark in audit.benchmarks]}


def _in_doubt(task: TaskAudit) -> bool:
    return any(system.n_rerun or system.n_repairable for system in task.systems)


def _figure(task: TaskAudit) -> list[Plot]:
    if not _in_doubt(task) or len(task.systems) > _MOST_PLOTTED:
        return []
    from shotstats.reports.figures.audit import plot_audit
    from shotstats.reports.figures.style import rows_height

    moved = sum(system.n_repairable for system in task.systems)
    caption = (
        f"Repair changes the score of {moved:,} of {count(task.n, 'answer')}. Grey rings are the "
        "reported scores, and dots the repaired ones."
    )
    if any(system.n_rerun for system in task.systems):
        caption += " Bars bound the true score until the unsettled answers are generated again."
    return [
        Plot(
            name="audit",
            caption=caption,
            alt="Each system's score as reported and as repaired, with bounds on the true score.",
            panels=[lambda ax: plot_audit(task, ax=ax)],
            height=rows_height([system_name(system.system) for system in task.systems]),
        )
    ]


def _task_blocks(task: TaskAudit, *, alpha: float, include_text: bool) -> Iterator[Block]:
    for finding in task.findings:
        yield finding_paragraph(finding, task.n)
        yield Bullets(example_lines(finding, include_text=include_text))
    if task.rescorings:
        yield _rescoring_table(task, alpha)
        yield from _ranking(task)
    if task.types:
        yield _slice_table(task.types, "type", "Score by type of gold answer.")
    if any(finding.kind in ("falls_with_length", "run_on") for finding in task.findings):
        yield _slice_table(task.lengths, "words", "Score by length of answer.")
    yield from _absent_words(task)
    yield _system_table(task)
    yield Paragraph(*_next_step(task))


def _headline(task: TaskAudit) -> str:
    """Say in one sentence whether the scoring is at fault."""
    if any(finding.proven for finding in task.findings):
        return "The scoring is at fault."
    if task.findings:
        return (
            f"No fault is proven, but the answers show {count(len(task.findings), 'warning sign')}."
        )
    if any(system.n_rerun for system in task.systems):
        return "No fault is proven, but the stop string may have cut answers short."
    return "No fault was found in the scoring."


def _scoring_name(scoring: str, setting: str) -> str:
    """Name one of the other scorings."""
    if scoring == "metric":
        return METRICS[setting].title
    return {
        "repaired": "every repair",
        "stop": f"stop at {setting!r}",
        "strip": "outer white space stripped",
        "number_words": "number words as digits",
    }[scoring]


def _scope(task: TaskAudit) -> Iterator[str]:
    scorer, of_labels = task.scorer, task.scorer.metric == LABEL_MATCH
    title = "the label that each names" if of_labels else METRICS[scorer.metric].title
    agreement = f"gives {scorer.n_agree:,} of the {count(scorer.n_logged, 'logged score')}"
    differs = scorer.n_agree < scorer.n_logged
    how = {
        "given": f"scored by {title}" + (f", which {agreement}" if differs else ""),
        "reproduces": f"with their logged scores; {title} {agreement}",
        "assumed": f"with no scores; {title} is assumed, and --metric names another",
        "logged": "with their logged scores, which none of the metrics reproduces",
    }[scorer.basis]
    yield f"The audit covers {count(task.n, 'answer')}, {how}."
    if differs and scorer.basis != "given":
        yield "A score that it cannot reproduce stands unless the answer plainly refutes it."
    if task.stops:
        yield from _stop_sentences(task)
    elif not of_labels:
        yield "No stop string is known; if one was used, give it with --stop."


def _stop_sentences(task: TaskAudit) -> Iterator[str]:
    """Name the stop strings, and whose they are where the systems differ."""
    users: dict[tuple[str, ...], list[str]] = {}
    for each in task.systems:
        users.setdefault(each.stops, []).append(system_name(each.system))
    for stops, names in users.items():
        whose = f" for {some(names)}" * (len(users) > 1)
        named = " (a full stop)" * (stops == (".",))
        found = f"Generation stopped at {listing(stops)}{named}{whose}."
        yield found if stops else f"No stop string is known to have applied{whose}."


def _rescoring_table(task: TaskAudit, alpha: float) -> Tabular:
    several = len(task.systems) > 1
    shown = [result for result in task.rescorings if result.n_changed]
    header = ["scoring", "system", "score", "difference", f"{confidence(alpha)} CI", "changed"]
    rows = [_rescoring_row(result) for result in shown]
    caption = (
        "The same answers scored in other ways, with the paired difference from the reported "
        "score, in points. A scoring that changes nothing is left out."
    )
    if any(result.n_undecided for result in shown):
        caption += " An open answer's text ends too early; it is scored as it stands."
        header.append("open")
    kept = [column for column in range(len(header)) if several or column != 1]
    return Tabular(
        name="audit-scorings",
        caption=caption,
        header=[header[column] for column in kept],
        rows=[[row[column] for column in kept] for row in rows],
        align="".join("llrrrrr"[column] for column in kept),
        data=pd.DataFrame([asdict(r) | {"system": system_name(r.system)} for r in shown]),
    )


def _rescoring_row(result: Rescoring) -> list[str]:
    units = _RATE.fitted(result.low, result.high)
    return [
        _scoring_name(result.scoring, result.setting),
        system_name(result.system),
        _RATE.value(result.score),
        units.number(result.estimate, signed=True),
        units.interval(result.low, result.high),
        f"{result.n_changed:,}",
        f"{result.n_undecided:,}",
    ]


def _ranking(task: TaskAudit) -> Iterator[Block]:
    if len(task.systems) < 2:
        return
    pairs: dict[str, list[str]] = {}
    for pair in task.reversals:
        passes = f"{system_name(pair.rises)} passes {system_name(pair.falls)}"
        pairs.setdefault(_scoring_name(pair.scoring, pair.setting), []).append(passes)
    if not pairs:
        yield Paragraph("The ranking is the same under each of these.")
        return
    yield Paragraph("The ranking by mean score changes; `compare` tests a difference.")
    yield Bullets(
        [
            f"{name}: {'; '.join(some[:_MOST_REVERSALS])}"
            + (f"; and {more:,} more" if (more := len(some) - _MOST_REVERSALS) > 0 else "")
            for name, some in pairs.items()
        ]
    )


def _slice_table(slices: Sequence[Slice], name: str, caption: str) -> Tabular:
    return Tabular(
        name=f"audit-{name}",
        caption=caption,
        header=[name, "answers", "fully right", "reported", "repaired"],
        rows=[
            [s.name, f"{s.n:,}", f"{s.n_right:,}", _RATE.value(s.reported), _RATE.value(s.repaired)]
            for s in slices
        ],
        align="lrrrr",
        data=pd.DataFrame(map(asdict, slices)),
    )


def _absent_words(task: TaskAudit) -> Iterator[Block]:
    shares = [
        f"{system_name(system.system)}: {_RATE.value(system.absent_word_share)}"
        for system in task.systems
        if not math.isnan(system.absent_word_share)
    ]
    if shares:
        yield Paragraph(
            "The share of an answer's words that its source lacks, on average.",
            "This is a crude proxy for hallucination: it counts paraphrases and computed "
            "numbers, and misses a false statement made of the source's own words.",
        )
        yield Bullets(shares)


def _system_table(task: TaskAudit) -> Tabular:
    repair = "the label that the reply names"
    if task.scorer.metric != LABEL_MATCH:
        places = " or ".join(dict.fromkeys(_PLACES[system.place] for system in task.systems))
        repair = f"{METRICS[METRICS[task.scorer.metric].repaired].title} of {places}"
    return Tabular(
        name="audit-scores",
        caption=f"Scores as reported and as repaired: {repair}.",
        header=["system", "reported", "repaired", "true score", "repairable", "to generate"],
        rows=[
            [
                system_name(system.system),
                _RATE.value(system.reported),
                _RATE.value(system.repaired),
                _RATE.value_interval(system.lower, system.upper)
                if system.n_rerun
                else _RATE.value(system.repaired),
                f"{system.n_repairable:,}",
                f"{system.n_rerun:,}",
            ]
            for system in task.systems
        ],
        align="lrrrrr",
        data=pd.DataFrame([asdict(s) | {"system": system_name(s.system)} for s in task.systems]),
    )


def _next_step(task: TaskAudit) -> list[str]:
    repairable = sum(system.n_repairable for system in task.systems)
    rerun = sum(system.n_rerun for system in task.systems)
    from_text = f"{count(repairable, 'score')} can be repaired from the stored text"
    if not rerun:
        opening = from_text if repairable else "No score needs repair"
        return [f"{opening}, and no answer needs generating again."]
    for_stop, other_stops = task.n_rerun_for_stop, f"stopping only at {listing(task.better_stops)}"
    how = other_stops if for_stop else "with a higher max_tokens"
    if 0 < for_stop < rerun:
        how = f"{for_stop:,} {other_stops} and the rest with a higher max_tokens"
    return [
        f"{from_text}.",
        f"For {rerun:,} of {count(task.n, 'answer')} the text ends too early to tell, so generate "
        f"them again, {how}.",
        "The bounds on the true score count those as wrong, or as right as they can still become; "
        "they are not a confidence interval.",
    ]
