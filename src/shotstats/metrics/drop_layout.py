"""DROP's official file layout, flattened to one row per question."""

from collections.abc import Mapping
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.metrics.answer_types import answer_type
from shotstats.metrics.gold import gold_cell


def is_drop_layout(document: object) -> bool:
    """Say whether parsed JSON maps passage ids to passages with ``qa_pairs``."""
    first = next(iter(document.values()), None) if isinstance(document, Mapping) else None
    return isinstance(first, Mapping) and "qa_pairs" in first


def drop_rows(document: Mapping[str, Any]) -> list[dict[str, str]]:
    """Flatten DROP's layout to passage, question, answer, answer_type, passage_id, query_id.

    ``answer`` is a gold cell of the main answer and then the validated ones. It is blank
    for a question whose answers are all blank.
    """
    rows = []
    for name, entry in document.items():
        try:
            rows += [_row(name, entry["passage"], pair) for pair in entry["qa_pairs"]]
        except (KeyError, TypeError, AttributeError) as error:
            raise ShotstatsError(
                f"Passage {name!r} is not in DROP's layout ({error!r}). Each needs a 'passage' "
                "and 'qa_pairs', and each pair a 'question' and an 'answer' object."
            ) from error
    return rows


def drop_gold(pair: Mapping[str, Any]) -> str:
    """Return the gold cell of one of DROP's ``qa_pairs``."""
    return gold_cell(map(_spans, [pair["answer"], *(pair.get("validated_answers") or ())]))


def _row(name: str, passage: str, pair: Mapping[str, Any]) -> dict[str, str]:
    gold = drop_gold(pair)
    # A year alone looks like an integer, but the file says that it is a date.
    dated = _date(pair["answer"]) and _spans(pair["answer"]) == [_date(pair["answer"])]
    return {
        "passage": passage,
        "question": pair["question"],
        "answer": gold,
        "answer_type": "date" if dated else answer_type(gold),
        "passage_id": name,
        "query_id": str(pair.get("query_id", "")),
    }


def _spans(answer: Mapping[str, Any]) -> list[str]:
    if answer.get("number") not in (None, ""):
        return [str(answer["number"])]
    return [str(span) for span in answer.get("spans") or [_date(answer)]]


def _date(answer: Mapping[str, Any]) -> str:
    date = answer.get("date") or {}
    return " ".join(str(date[part]) for part in ("day", "month", "year") if date.get(part))
