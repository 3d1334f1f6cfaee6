"""``fail_if``: a command's answer as a check that passes or fails."""

from os import PathLike
from pathlib import Path
from typing import TypeVar

from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.contrasts.wins import win_rates
from shotstats.analysis.gate import gate
from shotstats.analysis.results import Comparisons
from shotstats.analysis.scale import scale_of
from shotstats.commands.beside import tables_beside
from shotstats.commands.inputs import Inputs
from shotstats.commands.option_checks import gate_rule
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError
from shotstats.reports.document.comment import to_comment
from shotstats.reports.topics.gate import gate_reasons, gate_section, gate_summary
from shotstats.runs.atomic import write_files

Result = TypeVar("Result")

#: The notes that bear on a verdict, and so join the caveats in a summary.
_BEARING = ("clusters_found", "lengths_matter", "unpaired", "not_converged")


def check_gate(inputs: Inputs, fail_if: str | None, markdown: str | PathLike[str] | None) -> None:
    """Refuse a check that cannot tell a loss, before any work is done."""
    question, rule = inputs.question, gate_rule(fail_if, markdown)
    if rule == "unproven" and question.margin is None:
        raise ShotstatsError(
            "--fail-if unproven needs the largest loss that you accept, as in --margin 2%."
        )
    if rule and question.better == "unknown":
        name = question.outcome
        if scale_of(inputs.table.frame[name], name, question.unit).kind == "amount":
            raise ShotstatsError(
                f"--fail-if must know whether less of {name!r} is better. If so, add "
                "--lower-is-better. If more is, give it as --column correct=NAME, not --outcome."
            )


def gated(
    answer: Output[Result],
    result: Comparisons | None,
    inputs: Inputs,
    fail_if: str | None,
    markdown: str | PathLike[str] | None,
) -> Output[Result]:
    """Add the check of ``result`` to ``answer``, and write its summary to the file ``markdown``."""
    if not (rule := gate_rule(fail_if, markdown)):
        return answer
    from shotstats.reports.publish.sharing import shareable_notes  # loads the study's schema

    analyse = win_rates if result and result.comparisons[0].judgments else compare
    table = inputs.table
    found = gate(rule, result, table, inputs.question, analyse=analyse, unused=inputs.unused)
    section, reasons = gate_section(found, result), gate_reasons(found)
    notes = (*table.notes, *(result.notes if result else ()))
    bearing = [note for note in notes if note.code in _BEARING]
    said = map(str, shareable_notes([*table.caveats, *bearing]))
    caveats = [text for text in said if text not in reasons]
    text = to_comment([gate_summary(found, section, tables_beside(answer), caveats)])
    if markdown is not None:
        write_files({Path(markdown).expanduser(): text.encode()})
    fields = {"fail_if": rule, "passed": found.passed, "reasons": reasons, "markdown": text}
    return answer.adding(section, gate=fields)
