"""What an audit takes from its inputs, and the command that mends a run folder."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from shotstats.analysis.audit.answers import AuditOptions, audit_answers
from shotstats.analysis.audit.benchmarks import can_check, check_benchmarks
from shotstats.analysis.audit.results import Audit
from shotstats.commands.inputs import Inputs
from shotstats.design.columns import UNREADABLE
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.metrics import METRICS, escape_stop
from shotstats.readers.files import text_column
from shotstats.readers.files.header import find_column, fold
from shotstats.readers.parts import FILE
from shotstats.readers.tables.answers import predicted_classes
from shotstats.readers.tables.leaderboard import leaderboard
from shotstats.readers.tables.outcomes import OUTCOME_NAMES
from shotstats.readers.tables.values import as_numbers
from shotstats.table import Table
from shotstats.tasks.replies.labels import label_words

if TYPE_CHECKING:
    from shotstats.runs.folder import RunFolder


_NAMED = "label named"


def has_answers(table: Table) -> bool:
    """Say whether a table has replies, and labels or gold answers to set them against."""
    return "output" in table.frame and (_has_gold(table.frame) or _has_labels(table.frame))


def audit_of_answers(inputs: Inputs, given: AuditOptions) -> Audit:
    """Audit a table's answers, with what its columns and run folders add to what is given."""
    question, own_run = inputs.question, _is_own_run(inputs.table)
    frame = _with_run_columns(inputs.table, source=given.source)
    outcome = _outcome(inputs) if question.outcome in frame or not given.metric else None
    if outcome:
        frame = frame.assign(**{outcome: as_numbers(frame[outcome], "The table")})
    if of_labels := _has_labels(frame):
        frame = _with_label_words(frame)
    source = given.source and find_column(frame.columns, given.source, "The table")
    if given.source and not source:
        raise ShotstatsError(
            f"The table has no column {given.source!r}. {suggestion(given.source, frame.columns)}"
        )
    options = replace(
        given,
        metric=given.metric or (outcome if own_run and outcome in METRICS else None),
        outcome=None if own_run and given.metric else outcome,
        by=tuple(name for name in (question.factor, *question.by) if name in frame),
        source=source,
        named=_NAMED if of_labels else None,
        own_run=own_run,
        alpha=question.alpha,
    )
    result = audit_answers(frame, options)
    if options.outcome and not own_run and UNREADABLE not in frame:
        template = "The logged scores are those of {outcome!r}; --outcome names another column."
        note = Note("logged_scores", template, outcome=outcome)
        result = replace(result, notes=(note, *result.notes))
    if len(result.tasks) > 1:
        scores = leaderboard(result.items, model=_model(inputs), outcome="reported")
        if can_check(scores):
            result = replace(result, benchmarks=check_benchmarks(scores, alpha=question.alpha))
    return result


def audit_of_leaderboard(inputs: Inputs) -> Audit:
    """Check a table of models by benchmarks, or say that there is nothing to audit."""
    frame, alpha = inputs.table.frame, inputs.question.alpha
    scores = pd.DataFrame()
    if "output" not in frame and "gold" not in frame:
        scores = leaderboard(frame, model=_model(inputs), outcome=_outcome(inputs))
    if len(scores.columns) < 2:
        own = [name for name in frame if name != inputs.question.factor]
        raise ShotstatsError(
            "There is nothing to audit. It takes generated answers, in columns output and gold "
            "(map yours, as in --column output=response --column gold=target; add --wide if each "
            f"system is a column), or a table of models by benchmarks. "
            f"The columns are {listing(own)}."
        )
    benchmarks = check_benchmarks(scores, alpha=alpha)
    return Audit(tasks=(), items=pd.DataFrame(), benchmarks=benchmarks, alpha=alpha, notes=())


def _has_gold(frame: pd.DataFrame) -> bool:
    return "gold" in frame and any(text_column(frame["gold"]) != "")


def _has_labels(frame: pd.DataFrame) -> bool:
    """Say whether the table has label words as ``prompts`` writes them, and no other gold."""
    if _has_gold(frame) or not {"label", "choices"} <= set(frame):
        return False
    return bool(text_column(frame["choices"]).str.lstrip().str.startswith("{").all())


def _with_label_words(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the label's word as ``gold``, and the word that each reply names."""
    named, choices = predicted_classes(frame, "The table"), text_column(frame["choices"])
    words = {
        cell: {fold(name): word.strip() for name, word in label_words(cell).items()}
        for cell in choices.unique()
    }

    def as_words(classes: pd.Series) -> list[str]:
        rows = zip(choices, text_column(classes), strict=True)
        return [words[cell].get(fold(name), name) for cell, name in rows]

    return frame.assign(gold=as_words(frame["label"]), **{_NAMED: as_words(named)})


def _outcome(inputs: Inputs) -> str | None:
    """Return the column of logged scores, if the table has one."""
    frame = inputs.table.frame
    if inputs.question.outcome in frame:
        return inputs.question.outcome
    columns = {fold(name): name for name in frame.columns}
    likely = (columns[name] for name in ("f1", *OUTCOME_NAMES, *METRICS) if name in columns)
    return next((name for name in likely if _holds_numbers(frame[name])), None)


def _holds_numbers(column: pd.Series) -> bool:
    """Tell a column of scores from one of text, such as a ``result`` that holds the answer."""
    try:
        return bool(as_numbers(column.head(20), "").notna().any())
    except ShotstatsError:
        return False


def _model(inputs: Inputs) -> str:
    return "model" if "model" in inputs.table.frame else inputs.question.factor


def _is_own_run(table: Table) -> bool:
    """Say whether every input is a run folder."""
    return all(source.kind == "run" for source in table.sources)


def _with_run_columns(table: Table, *, source: str | None) -> pd.DataFrame:
    """Give the rows of run folders their stop strings and, of one run, the column ``source``."""
    frame, files = table.frame, {each.path: each.name for each in table.sources}
    for folder in _folders(table):
        schedule, parts = folder.schedule, folder.schedule.study.parts
        stops = text_column(frame["stop"]) if "stop" in frame else pd.Series("", frame.index)
        tasks = text_column(frame["task"]) if "task" in frame else pd.Series("", frame.index)
        own = frame[FILE] == files[folder.path] if len(table.sources) > 1 else stops.notna()
        for task, place in schedule.tasks.items():
            rows, study = own & (tasks == task), parts[place.part]
            for name in study.wordings if study.data.answer else ():
                # A run with one wording may go by another name here, as in old=PATH.
                several = "wording" in frame and len(study.wordings) > 1
                asked = rows & (frame["wording"] == name) if several else rows
                stops = stops.mask(asked, json.dumps(study.decoding(name).stop))
                frame = frame.assign(stop=stops)
            if source and len(table.sources) == 1 and source in (items := folder.items(task)):
                texts = frame["item"].map(items[source]).astype("str")
                frame = frame.assign(**{source: texts.where(rows, frame.get(source))})
    return frame


def rerun_commands(table: Table, audit: Audit) -> list[str]:
    """Write for each run folder the command that generates its unsettled answers again."""
    unsettled = [task for task in audit.tasks if task.n_rerun_for_stop]
    if not unsettled or not _is_own_run(table):
        return []
    from shotstats.reports.topics.run_text import command_line

    stops = [
        word
        for stop in map(escape_stop, unsettled[0].better_stops)
        for word in ([f"--stop={stop}"] if stop.startswith("-") else ["--stop", stop])
    ]
    commands = []
    for folder in _folders(table):
        # Under another precision, no stored text would count and all would be generated again.
        precision = next(iter(folder.manifest().models.values())).precision
        more = [] if precision == "float32" else ["--precision", precision]
        commands.append(command_line("score", folder.path, "-o", folder.path, *stops, *more))
    return commands


def _folders(table: Table) -> Iterator["RunFolder"]:
    for source in table.sources:
        if source.kind == "run" and source.path:
            from shotstats.runs.folder import RunFolder

            yield RunFolder(source.path)
