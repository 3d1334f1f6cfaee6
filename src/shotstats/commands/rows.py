"""Parts that the rows and JSON objects of the analysis commands share."""

from collections.abc import Mapping
from typing import Any

from shotstats.analysis.question import Question
from shotstats.analysis.results import Group


def with_group(group: Group, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Put a group's columns before a row's fields, with ``by_`` in front where names clash.

    Examples
    --------
    >>> with_group({"model": "gpt2", "level": 3}, {"level": "plain"})
    {'model': 'gpt2', 'by_level': 3, 'level': 'plain'}
    """
    columns = {f"by_{name}" if name in fields else name: value for name, value in group.items()}
    return {**columns, **fields}


def question_fields(question: Question) -> dict[str, Any]:
    """What was asked, for the top of a JSON object."""
    return {name: getattr(question, name) for name in ("factor", "outcome", "better", "alpha")}
