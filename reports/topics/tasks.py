"""What every result over several tasks says of them: their weights, and their one table."""

from collections.abc import Callable, Sequence

from shotstats.analysis.question import Question
from shotstats.analysis.results import Scope
from shotstats.design.factors import TASK
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.sorting import Grouped, Row

_MOST_COLUMNS = 5


def task_weights(question: Question, rows: Sequence[Grouped]) -> dict[str, float]:
    """What each task counts for, against the others."""
    tasks = (str(row.group[TASK.name]) for row in rows if TASK.name in row.group)
    return {task: question.task_weights.get(task, 1.0) for task in tasks}


def weighting(question: Question, scopes: Sequence[Scope]) -> str:
    """How the tasks count, for the end of a sentence."""
    given = question.task_weights
    others = [1.0] * any(scope.count(TASK) > len(given) for scope in scopes)
    return "equally" if len({*given.values(), *others}) < 2 else "as their logs weight them"


def weights_sentence(question: Question, scopes: Sequence[Scope]) -> str:
    """Say how an overall result weights its tasks; empty for any other result."""
    if not any(scope.count(TASK) for scope in scopes):
        return ""
    text = f"The tasks are weighted {weighting(question, scopes)}."
    if not any(TASK.name in scope.sampled for scope in scopes):
        return f"{text} To cover other tasks like them, add --sampled task."
    if question.design[TASK.name].sampled_from:
        return text
    return f"{text} Some have no interval of their own, so the spread between them gives this one."


def task_table(
    rows: Sequence[Row],
    names: Sequence[str],
    name_of: Callable[[Row], str],
    cell: Callable[[Row], str],
    caption: str,
) -> Tabular:
    """A row for each task, and a column for each of the first few ``names``."""
    groups, shown = GroupNames(row.group for row in rows), names[:_MOST_COLUMNS]
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in rows:
        lines.setdefault(tuple(groups.cells(row.group)), {})[name_of(row)] = cell(row)
    rest = f" These are the first {len(shown)} of {len(names):,} columns; the JSON has all."
    return Tabular(
        [*groups.columns, *shown],
        [[*place, *(cells.get(name, "") for name in shown)] for place, cells in lines.items()],
        "l" * len(groups.columns) + "r" * len(shown),
        caption=caption + rest * (len(shown) < len(names)),
    )
