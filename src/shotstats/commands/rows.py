"""Parts that the rows and JSON objects of the analysis commands share."""

from typing import Any

from shotstats.analysis.question import Question
from shotstats.reports.group_text import with_group

__all__ = ["question_fields", "with_group"]


def question_fields(question: Question) -> dict[str, Any]:
    """What was asked, for the top of a JSON object."""
    return {name: getattr(question, name) for name in ("factor", "outcome", "better", "alpha")}
