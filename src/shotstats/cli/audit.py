"""``shotstats audit``."""

from typing import Annotated, Literal

from cyclopts import Parameter

from shotstats.cli.options import DEFAULT_FLAGS, Json, TableFlags
from shotstats.cli.printing import show


def audit(
    *tables: str,
    metric: str | None = None,
    stop: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)] = None,
    gold_lists: Literal["answers", "spans"] | None = None,
    source: str | None = None,
    flags: TableFlags = DEFAULT_FLAGS,
    json: Json = False,
) -> None:
    r"""Is the scoring of free-text answers at fault?

    Parameters
    ----------
    tables
        Run folders, logs, tables with output and gold columns, or a table of models by benchmarks.
    metric
        The metric to audit, such as exact_match, numeric_match, token_f1 or drop_official.
        Default: a run's own, or the one that reproduces the table's scores.
    stop
        A stop string that was used, such as . or \n. It is also tried on the stored text.
        May be repeated.
    gold_lists
        Whether a list in gold holds several right answers or the spans of one.
    source
        A column of text, such as the passage; the audit counts the answer's words that it lacks.
    """
    from shotstats.commands.audit import audit
    from shotstats.metrics import unescape_stop

    stops = [unescape_stop(typed) for typed in stop or ()]
    output = audit(
        *tables, metric=metric, stop=stops, gold_lists=gold_lists, source=source, **flags.options()
    )
    show(output, json=json)
