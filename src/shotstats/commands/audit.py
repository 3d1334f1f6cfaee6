"""``audit``: is the scoring of free-text answers at fault?"""

from dataclasses import asdict, replace
from typing import Annotated, Any, Literal, Unpack

import pandas as pd

from shotstats.analysis.audit.answers import Settings, audit_answers
from shotstats.analysis.audit.benchmarks import can_check, check_benchmarks
from shotstats.analysis.audit.results import Audit
from shotstats.commands.audit_runs import is_own_run, rerun_commands, with_run_columns
from shotstats.commands.declaration import Option, command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import Names, TableOptions
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.metrics import METRICS, metric_name, unescape_stop
from shotstats.readers.files import text_column
from shotstats.readers.files.header import find_column, fold
from shotstats.readers.tables.leaderboard import leaderboard
from shotstats.readers.tables.outcomes import OUTCOME_NAMES
from shotstats.readers.tables.values import as_numbers
from shotstats.reports.topics.audit_text import audit_text
from shotstats.reports.topics.groups import with_group
from shotstats.table import Table

_SECTIONS = {
    "scores": "systems",
    "findings": "findings",
    "rescorings": "rescorings",
    "ranking_changes": "reversals",
    "answer_types": "types",
    "lengths": "lengths",
}


@command
def audit(
    *tables: TableLike,
    metric: str | None = None,
    stop: Annotated[Names, Option(hyphen=True, from_text=unescape_stop)] = (),
    gold_lists: Literal["answers", "spans"] | None = None,
    source: str | None = None,
    **options: Unpack[TableOptions],
) -> Output[Audit]:
    """Find faults in how free-text answers were scored, and bound the true score.

    Parameters
    ----------
    tables
        Run folders, logs, or tables with ``output`` and ``gold`` columns. A table of models by
        benchmarks is checked for a benchmark that does not follow the others.
    metric
        The metric to audit, such as exact_match, numeric_match, token_f1 or drop_official.
        By default a run's own, or the one that reproduces the table's scores.
    stop
        Stop strings that were used, where the table records none. Each is also tried on the text.
    gold_lists
        Whether a flat list in ``gold`` holds several right answers or the spans of one.
    source
        A column of text, such as the passage. The audit counts the answers' words that it lacks.

    Examples
    --------
    >>> frame = pd.DataFrame({"output": [" yes", " no"], "gold": ["yes", "yes"]})
    >>> audit(frame, metric="exact_match").to_frame()[["official", "repaired"]].to_numpy().tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    stops = (stop,) if isinstance(stop, str) else tuple(stop)
    if not all(isinstance(one, str) and one for one in stops):
        raise ShotstatsError("A stop string is text of one character or more, as in --stop '\\n'.")
    if gold_lists not in (None, "answers", "spans"):
        raise ShotstatsError(f"gold_lists is 'answers' or 'spans', not {gold_lists!r}.")
    if options.get("lower_is_better"):
        raise ShotstatsError("The audit takes scores of which more is better. Negate the others.")
    named = metric_name(metric) if metric else None
    given = Settings(metric=named, stops=stops, gold_lists=gold_lists, source=source)
    inputs = prepare(tables, answers=True, scored=False, **options)
    result = _of_answers(inputs, given) if _has_answers(inputs.table) else _of_leaderboard(inputs)
    commands = rerun_commands(inputs.table, result)
    return Output(
        result=result,
        text=audit_text(result, commands=commands, caveats=[*map(str, inputs.table.caveats)]),
        key="items" if result.tasks else "benchmarks",
        rows=result.items if result.tasks else pd.DataFrame(map(asdict, result.benchmarks)),
        extra=_details(result) | {"commands": commands, "caveats": inputs.table.caveats},
        notes=inputs.table.notes + result.notes,
    )


def audit_for_report(inputs: Inputs) -> Output[Audit] | None:
    """Audit a table if it has answers. The JSON object quotes none, and has no row for each."""
    if not _has_answers(inputs.table):
        return None
    outcome = inputs.table.frame.get(inputs.question.outcome)
    if outcome is not None and (outcome.min() < 0 or outcome.max() > 1):
        return None
    result = _of_answers(inputs, Settings())
    # An outcome such as toxicity is no verdict on whether an answer matches its gold.
    if inputs.question.better != "higher" and any(t.scorer.basis == "logged" for t in result.tasks):
        return None
    details = _details(result)
    for finding in details["findings"]:
        finding["examples"] = [example["row"] for example in finding["examples"]]
    scores = pd.DataFrame(details.pop("scores"))
    return Output(
        result=result, text="", key="scores", rows=scores, extra=details, notes=result.notes
    )


def _has_answers(table: Table) -> bool:
    frame = table.frame
    return "output" in frame and "gold" in frame and any(text_column(frame["gold"]) != "")


def _of_answers(inputs: Inputs, given: Settings) -> Audit:
    question, own_run = inputs.question, is_own_run(inputs.table)
    frame = with_run_columns(inputs.table, source=given.source)
    outcome = _outcome(inputs) if question.outcome in frame or not given.metric else None
    if outcome:
        frame = frame.assign(**{outcome: as_numbers(frame[outcome], "The table")})
    source = given.source and find_column(frame.columns, given.source, "The table")
    if given.source and not source:
        raise ShotstatsError(
            f"The table has no column {given.source!r}. {suggestion(given.source, frame.columns)}"
        )
    settings = replace(
        given,
        metric=given.metric or (outcome if own_run and outcome in METRICS else None),
        outcome=None if own_run and given.metric else outcome,
        by=tuple(name for name in (question.factor, *question.by) if name in frame),
        source=source,
        own_run=own_run,
        alpha=question.alpha,
    )
    result = audit_answers(frame, settings)
    if settings.outcome and not own_run:
        note = f"The logged scores are those of {outcome!r}; --outcome names another column."
        result = replace(result, notes=(note, *result.notes))
    if len(result.tasks) > 1:
        scores = leaderboard(result.items, model=_model(inputs), outcome="reported")
        if can_check(scores):
            result = replace(result, benchmarks=check_benchmarks(scores, alpha=question.alpha))
    return result


def _of_leaderboard(inputs: Inputs) -> Audit:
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


def _details(result: Audit) -> dict[str, list[Any]]:
    details: dict[str, list[Any]] = {
        key: [
            with_group(task.task, asdict(part))
            for task in result.tasks
            for part in getattr(task, field)
        ]
        for key, field in _SECTIONS.items()
    }
    details["scorers"] = [
        {**task.task, **asdict(task.scorer), "stops": task.stops, "better_stops": task.better_stops}
        for task in result.tasks
    ]
    return details | {"benchmarks": [asdict(benchmark) for benchmark in result.benchmarks]}
