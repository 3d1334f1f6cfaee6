"""``audit``: is the scoring of free-text answers at fault?"""

from dataclasses import asdict
from typing import Annotated, Literal, Unpack

import pandas as pd

from shotstats.analysis.audit.answers import AuditOptions
from shotstats.analysis.audit.results import Audit
from shotstats.commands.audit_inputs import (
    audit_of_answers,
    audit_of_leaderboard,
    has_answers,
    rerun_commands,
)
from shotstats.commands.declaration import Option, command
from shotstats.commands.inputs import Inputs, TableLike, prepare
from shotstats.commands.options import Names, TableOptions
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError
from shotstats.metrics import metric_name, unescape_stop
from shotstats.reports.document.blocks import Caveat
from shotstats.reports.topics.audit import audit_blocks, audit_fields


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
        Run folders, logs, or tables with ``output`` and ``gold`` columns, or a filled-in file of
        ``prompts``. A table of models by benchmarks is checked for one that stands apart.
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
    given = AuditOptions(metric=named, stops=stops, gold_lists=gold_lists, source=source)
    inputs = prepare(tables, answers=True, scored=False, **options)
    result = (
        audit_of_answers(inputs, given)
        if has_answers(inputs.table)
        else audit_of_leaderboard(inputs)
    )
    commands = rerun_commands(inputs.table, result)
    return Output(
        result=result,
        blocks=lambda: [
            *audit_blocks(result, include_text=True, commands=commands),
            *(Caveat(str(caveat)) for caveat in inputs.table.caveats),
        ],
        key="items" if result.tasks else "benchmarks",
        rows=result.items if result.tasks else pd.DataFrame(map(asdict, result.benchmarks)),
        extra=audit_fields(result) | {"commands": commands, "caveats": inputs.table.caveats},
        notes=inputs.table.notes + result.notes,
    )


def audit_for_report(inputs: Inputs) -> Output[Audit] | None:
    """Audit a table if it has answers. The JSON object quotes none, and has no row for each."""
    if not has_answers(inputs.table):
        return None
    outcome = inputs.table.frame.get(inputs.question.outcome)
    if outcome is not None and (outcome.min() < 0 or outcome.max() > 1):
        return None
    result = audit_of_answers(inputs, AuditOptions())
    # An outcome such as toxicity is no verdict on whether an answer matches its gold.
    if inputs.question.better != "higher" and any(t.scorer.basis == "logged" for t in result.tasks):
        return None
    details = audit_fields(result)
    for finding in details["findings"]:
        finding["examples"] = [example["row"] for example in finding["examples"]]
    scores = pd.DataFrame(details.pop("scores"))
    return Output(result=result, key="scores", rows=scores, extra=details, notes=result.notes)
