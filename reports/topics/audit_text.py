"""An audit in sentences and tables, for the terminal and the report alike."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from shotstats.analysis.audit.results import Audit, Rescoring, Slice, TaskAudit
from shotstats.analysis.scale import RATE
from shotstats.errors import count, listing
from shotstats.metrics import METRICS
from shotstats.reports.document.blocks import Block, Bullets, Paragraph, Tabular, Verbatim
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.document.terminal import to_text, visible
from shotstats.reports.topics.audit_findings import example_lines, finding_paragraph, system_name
from shotstats.reports.topics.benchmark_text import benchmark_blocks

_RATE = Units(RATE)
_MOST_REVERSALS = 3
_WIDTH = 100
_PLACES = {
    "line": "the first line",
    "whole": "the text before any next question",
    "final": "the final answer before any next question",
}


def audit_text(audit: Audit, *, commands: Sequence[str], caveats: Sequence[str]) -> str:
    """Write the audit for a terminal. ``commands`` generate the unsettled answers again."""
    blocks: list[Block] = []
    for task in audit.tasks:
        blocks += [Paragraph(f"== {system_name(task.task)} ==")] if task.task else []
        blocks += task_blocks(task, alpha=audit.alpha, include_text=True)
    if commands:
        blocks += [Paragraph("This generates just those answers again:"), *map(Verbatim, commands)]
    blocks += benchmark_blocks(audit.benchmarks)
    blocks += map(Paragraph, caveats)
    text = ""
    for block in blocks:
        text += ("\n" if isinstance(block, Bullets | Verbatim) else "\n\n") + _plain(block)
    return text.strip("\n")


def task_blocks(task: TaskAudit, *, alpha: float, include_text: bool) -> Iterator[Block]:
    """Yield one task's audit. Only with ``include_text`` do its examples quote answers."""
    yield Paragraph(_scope(task), lead=headline(task))
    for finding in task.findings:
        yield finding_paragraph(finding, task.n)
        yield Bullets(example_lines(finding, include_text=include_text))
    if task.rescorings:
        yield _rescoring_table(task, alpha)
        yield from _ranking(task)
    yield _slice_table(task.types, "type", "Score by type of gold answer.")
    if any(finding.kind in ("falls_with_length", "run_on") for finding in task.findings):
        yield _slice_table(task.lengths, "words", "Score by length of answer.")
    yield from _absent_words(task)
    yield _system_table(task)
    yield Paragraph(_next_step(task))


def headline(task: TaskAudit) -> str:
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


def scoring_name(scoring: str, setting: str) -> str:
    """Name one of the other scorings."""
    if scoring == "metric":
        return METRICS[setting].title
    return {
        "repaired": "every repair",
        "stop": f"stop at {setting!r}",
        "strip": "outer white space stripped",
        "number_words": "number words as digits",
    }[scoring]


def _scope(task: TaskAudit) -> str:
    scorer, title = task.scorer, METRICS[task.scorer.metric].title
    agreement = f"gives {scorer.n_agree:,} of the {count(scorer.n_logged, 'logged score')}"
    differs = scorer.n_agree < scorer.n_logged
    how = {
        "given": f"scored by {title}" + (f", which {agreement}" if differs else ""),
        "reproduces": f"with their logged scores; {title} {agreement}",
        "assumed": f"with no scores; {title} is assumed, and --metric names another",
        "logged": "with their logged scores, which none of the metrics reproduces",
    }[scorer.basis]
    text = f"The audit covers {count(task.n, 'answer')}, {how}."
    if differs and scorer.basis != "given":
        text += " A score that it cannot reproduce stands unless the answer plainly refutes it."
    if task.stops:
        named = " (a full stop)" if task.stops == (".",) else ""
        return f"{text} Generation stopped at {listing(task.stops)}{named}."
    return f"{text} No stop string is known; if one was used, give it with --stop."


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
        scoring_name(result.scoring, result.setting),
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
        pairs.setdefault(scoring_name(pair.scoring, pair.setting), []).append(passes)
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
            "The share of an answer's words that its source lacks, on average. This is a crude "
            "proxy for hallucination: it counts paraphrases and computed numbers, and misses a "
            "false statement made of the source's own words."
        )
        yield Bullets(shares)


def _system_table(task: TaskAudit) -> Tabular:
    places = " or ".join(dict.fromkeys(_PLACES[system.place] for system in task.systems))
    metric = METRICS[METRICS[task.scorer.metric].repaired].title
    return Tabular(
        name="audit-scores",
        caption=f"Scores as reported and as repaired: {metric} of {places}.",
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


def _next_step(task: TaskAudit) -> str:
    repairable = sum(system.n_repairable for system in task.systems)
    rerun = sum(system.n_rerun for system in task.systems)
    mended = f"{count(repairable, 'score')} can be repaired from the stored text"
    if not rerun:
        opening = mended if repairable else "No score needs repair"
        return f"{opening}, and no answer needs generating again."
    for_stop, other_stops = task.n_rerun_for_stop, f"stopping only at {listing(task.better_stops)}"
    how = other_stops if for_stop else "with a higher max_tokens"
    if 0 < for_stop < rerun:
        how = f"{for_stop:,} {other_stops} and the rest with a higher max_tokens"
    return (
        f"{mended}. For {rerun:,} of {count(task.n, 'answer')} the text ends too early to tell, "
        f"so generate them again, {how}. The bounds on the true score count those as wrong, or "
        "as right as they can still become; they are not a confidence interval."
    )


def _plain(block: Block) -> str:
    if isinstance(block, Tabular):
        return (
            f"{_filled(block.caption)}\n{to_text([Tabular(block.header, block.rows, block.align)])}"
        )
    if isinstance(block, Bullets):
        return "\n".join(f"  {visible(line)}" for line in block.items)
    if isinstance(block, Paragraph):
        return _filled(f"{block.lead} {block.text}".strip())
    assert isinstance(block, Verbatim)
    return f"  {block.text}"


def _filled(text: str) -> str:
    return textwrap.fill(visible(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
