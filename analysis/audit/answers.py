"""The audit of a table of generated answers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from shotstats.analysis.audit import patterns
from shotstats.analysis.audit.findings import find_faults
from shotstats.analysis.audit.labels import repair_labels
from shotstats.analysis.audit.repair import all_stops, repair, with_reported
from shotstats.analysis.audit.rescoring import (
    PUBLISHED,
    SAMPLED,
    other_scorings,
    rescore,
    reversals,
)
from shotstats.analysis.audit.results import Audit, Rescoring, Scorer, SystemScore, TaskAudit
from shotstats.analysis.audit.scorer import identify, scores
from shotstats.analysis.audit.stored import (
    Stops,
    each,
    looks_cut_at_full_stops,
    stored_answers,
    texts,
    with_lists_as_spans,
)
from shotstats.analysis.results import Group
from shotstats.design.columns import DESIGN
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.metrics import absent_word_share, answer_type, parse_gold
from shotstats.metrics.answer_types import ANSWER_TYPES
from shotstats.metrics.gold import text_list

_TASK = ("task", "filter")
_SYSTEM = ("model", "shots", "wording")
_NOTES = {
    "not_audited": "Rows with no {lacking} are not audited: {n:,} of {total:,}.",
    "stop_not_applied": "Outputs that hold {stop!r} were not cut there, and are reported as they "
    "stand: {n:,} of {total:,}. The other scorings show the effect of that cut.",
    "stop_inferred": "No output holds a full stop, and decimals come out as their whole part, so "
    "the stop string is taken to be '.'. If it was another, give it with --stop.",
    "gold_lists_as_spans": "A list in gold is read as one answer of several spans, as DROP's "
    "scorer reads it. If any one of them is enough, give --gold-lists answers.",
    "gold_lists_as_answers": "A list in gold is read as several answers, of which any one is "
    "enough. If they are the spans of one answer, give --gold-lists spans.",
}


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """What is known of how a table's answers were generated and scored.

    Attributes
    ----------
    outcome
        The column of logged scores, if there is one.
    stops
        The stop strings of the rows that record none. They are also tried as other stops.
    gold_lists
        What a flat list in a gold cell holds. By default, what the metric's own scorer takes.
    by
        Columns that tell systems apart, besides model, shots and wording.
    source
        A column of text that answers should keep to, for the check of absent words.
    named
        For replies that name a label, the column of the label word that each names, if any.
    own_run
        The answers can be generated again by `score`, under one set of stop strings.
    """

    metric: str | None = None
    outcome: str | None = None
    stops: Stops = ()
    gold_lists: Literal["answers", "spans"] | None = None
    by: tuple[str, ...] = ()
    source: str | None = None
    named: str | None = None
    own_run: bool = False
    alpha: float = 0.05


def audit_answers(frame: pd.DataFrame, options: AuditOptions) -> Audit:
    r"""Score answers again, find the faults of their scoring, and bound the true score.

    ``frame`` has ``output`` and ``gold``, and may have ``raw_output``, ``stop``, ``finish``
    and design columns. Each task is audited apart.

    Examples
    --------
    >>> frame = pd.DataFrame({"output": ["7\n\nPassage: In", "4"], "gold": ["7", "4.5"]})
    >>> audit = audit_answers(frame, AuditOptions(stops=(".",)))
    >>> audit.items[["official", "repaired", "needs_rerun"]].to_numpy().tolist()
    [[0.0, 1.0, False], [0.0, 0.0, True]]
    """
    frame = frame.reset_index(drop=True)
    notes: list[Note] = []
    answers = _scorable(frame, options, notes)
    tasks, repaired = [], []
    for task, own in _groups(frame.loc[answers.index], _TASK):
        audit, rows = _audit_task(task, own, answers.loc[own.index], options, notes)
        tasks.append(audit)
        repaired.append(rows)
    return Audit(
        tasks=tuple(tasks),
        items=_items(frame, pd.concat(repaired), options),
        benchmarks=(),
        alpha=options.alpha,
        notes=tuple(dict.fromkeys(notes)),
    )


def _scorable(frame: pd.DataFrame, options: AuditOptions, notes: list[Note]) -> pd.DataFrame:
    """Return the stored answers that can be scored, noting the rest."""
    answers = stored_answers(frame, outcome=options.outcome, stops=options.stops)
    has_gold = each(answers["gold"], parse_gold).astype(bool)
    # With no text and no score either, the request failed or has yet to be made.
    failed = (answers["reply"] == "") & answers["logged"].isna() & bool(options.outcome)
    for left_out, lacking in ((~has_gold, "gold answer"), (has_gold & failed, "output or score")):
        if left_out.any():
            notes.append(_note("not_audited", lacking=lacking, n=left_out.sum(), total=len(frame)))
    answers = answers[has_gold & ~failed]
    if answers.empty or not (options.outcome or answers["reply"].astype(bool).any()):
        raise ShotstatsError(
            "No row has both an output and a gold answer. Fill them in, or name their columns, "
            "as in --column output=response --column gold=target."
        )
    for stop in options.stops:
        if n := sum(stop in output[:-1] for output in answers["output"]):
            notes.append(_note("stop_not_applied", stop=stop, n=n, total=len(answers)))
    if any(text_list(cell) for cell in answers["gold"].unique()):
        official = options.metric or ("" if options.outcome else "drop_official")
        usual = "spans" if official.startswith("drop_official") else "answers"
        if (options.gold_lists or usual) == "spans":
            answers["gold"] = with_lists_as_spans(answers["gold"])
        if not options.gold_lists:
            notes.append(_note(f"gold_lists_as_{usual}"))
    return answers


def _audit_task(
    task: Group,
    frame: pd.DataFrame,
    answers: pd.DataFrame,
    options: AuditOptions,
    notes: list[Note],
) -> tuple[TaskAudit, pd.DataFrame]:
    answers["source"] = texts(frame[options.source]) if options.source else ""
    answers["system"] = 0
    systems: list[Group] = []
    for system, members in _groups(frame, (*_SYSTEM, *options.by)):
        answers.loc[members.index.to_numpy(), "system"] = len(systems)
        systems.append(system)
    better_stops: Stops = ()
    if options.named:
        scorer, rows = repair_labels(answers, texts(frame[options.named]))
        rows = _described(rows, frame, scorer.metric).assign(type="label")
    else:
        scorer, rows, better_stops = _repair_texts(frame, answers, options, notes)
    rescorings = _rescorings(rows, systems, scorer.metric, options)
    audit = TaskAudit(
        task=task,
        scorer=scorer,
        stops=all_stops(rows["stops"]),
        better_stops=better_stops,
        n=len(rows),
        n_rerun_for_stop=int((rows["rerun"] == "stop").sum()),
        systems=tuple(map(_system_score, systems, (own for _, own in rows.groupby("system")))),
        findings=find_faults(rows, systems, scorer.metric),
        rescorings=tuple(result for results in rescorings for result in results),
        reversals=tuple(pair for results in rescorings for pair in reversals(results)),
        types=patterns.by_type(rows),
        lengths=patterns.by_length(rows),
    )
    return audit, rows


def _repair_texts(
    frame: pd.DataFrame, answers: pd.DataFrame, options: AuditOptions, notes: list[Note]
) -> tuple[Scorer, pd.DataFrame, Stops]:
    """Return the scorer of free text, the repaired rows, and the stops that the repair takes."""
    if looks_cut_at_full_stops(answers):
        answers["stops"] = [(".",)] * len(answers)
        notes.append(_note("stop_inferred"))
    scorer, own = identify(answers, options.metric)
    answers = _described(with_reported(answers, scorer, own), frame, scorer.metric)
    alike = [answers] if options.own_run else [part for _, part in answers.groupby("system")]
    parts, extractions = zip(
        *(repair(part, scorer.metric, own_run=options.own_run) for part in alike), strict=True
    )
    stops = all_stops(extraction.stops for extraction in extractions)
    return scorer, pd.concat(parts).sort_index(), stops


def _note(code: str, **fields: object) -> Note:
    return Note(code, _NOTES[code], **fields)


def _described(answers: pd.DataFrame, frame: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Add each answer's design, type, length and score under the published metric."""
    kind = each(answers["gold"], answer_type)
    if "answer_type" in frame:
        kind = kind.where(~frame["answer_type"].isin(ANSWER_TYPES), texts(frame["answer_type"]))
    design = frame.reindex(columns=SAMPLED).replace("", None)
    official = answers["reported"]
    if metric in PUBLISHED:
        official = pd.Series(
            scores(answers["output"], answers["gold"], PUBLISHED[metric]), answers.index
        )
    return answers.join(design).assign(
        type=kind,
        official=official,
        length=[len(output.split()) for output in answers["output"]],
        # Without item numbers, equal gold answers may be one question put to several systems.
        question=design[ITEM.name] if design[ITEM.name].notna().all() else answers["gold"],
    )


def _rescorings(
    rows: pd.DataFrame, systems: Sequence[Group], metric: str, options: AuditOptions
) -> list[tuple[Rescoring, ...]]:
    """Compare each scoring that changes any answer's score, for every system."""
    tried = other_scorings(rows, metric, options.stops)
    others = [other for other in tried if (other.scores != rows["reported"]).any()]
    by_system = zip(systems, rows.groupby("system"), strict=True)
    found = (rescore(own, system, others, alpha=options.alpha) for system, (_, own) in by_system)
    return list(zip(*found, strict=True)) if others else []


def _groups(frame: pd.DataFrame, columns: Sequence[str]) -> Iterator[tuple[Group, pd.DataFrame]]:
    """Split by those of the columns that vary, in the table's order."""
    varying = [
        c for c in dict.fromkeys(columns) if c in frame and frame[c].nunique(dropna=False) > 1
    ]
    if not varying:
        yield {}, frame
        return
    for values, group in frame.groupby(varying, sort=False, dropna=False, observed=True):
        yield {c: v for c, v in zip(varying, values, strict=True) if not pd.isna(v)}, group


def _system_score(system: Group, rows: pd.DataFrame) -> SystemScore:
    settled = rows["rerun"] == ""
    sourced = rows[rows["source"] != ""]
    shares = pd.Series(list(map(absent_word_share, sourced["text"], sourced["source"])))
    return SystemScore(
        system=system,
        place=rows["place"].iloc[0],
        stops=all_stops(rows["stops"]),
        n=len(rows),
        reported=float(rows["reported"].mean()),
        repaired=float(rows["repaired"].mean()),
        lower=float((rows["repaired"] * settled).mean()),
        upper=float(rows["upper"].mean()),
        n_repairable=int((settled & (rows["repaired"] != rows["reported"])).sum()),
        n_rerun=int((~settled).sum()),
        absent_word_share=float(shares.mean()) if len(shares) else math.nan,
    )


def _items(frame: pd.DataFrame, rows: pd.DataFrame, options: AuditOptions) -> pd.DataFrame:
    """Give every row of the table its scores; those of a row that was not audited are NaN."""
    rows = rows.reindex(frame.index)
    rerun = rows["rerun"].isin(["stop", "length"])
    scored = rows[["reported", "official", "repaired"]].assign(
        needs_rerun=rerun,
        lower=rows["repaired"].mask(rerun, 0.0),
        upper=rows["upper"],
        answer_type=rows["type"],
    )
    names = [n for n in dict.fromkeys((*_TASK, *_SYSTEM, *options.by, *DESIGN)) if n in frame]
    design = frame[names].rename(columns={name: f"by_{name}" for name in ("row", *scored)})
    return pd.concat([pd.DataFrame({"row": frame.index}), design, scored], axis=1)
