"""What a reader must know about a hosted model's calls, from the table."""

from collections.abc import Iterator

import pandas as pd

from shotstats.design.columns import UNREADABLE
from shotstats.design.notes import Note, Private
from shotstats.errors import listing

_COLUMNS = ["model", "wording", "error", "finish", UNREADABLE]
_COLUMNS += ["reported_model", "temperature_refused"]
_MOST_NAMED = 6

_COUNTED = {
    "failed_calls": "calls failed ({where}), and have no outcome. The next run tries them again. "
    "The first error: {error}",
    "refused_replies": "replies were refusals ({where}), counted as wrong.",
    "filtered_replies": "replies were stopped by a content filter ({where}), counted as wrong.",
    "unreadable_replies": "replies gave no clear answer ({where}), counted as wrong.",
}


def calls_of(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the little of a table's hosted rows that `call_notes` needs."""
    if "temperature_refused" not in frame:
        return pd.DataFrame(columns=_COLUMNS)
    return frame.reindex(columns=_COLUMNS).dropna(subset="temperature_refused")


def call_notes(calls: pd.DataFrame) -> Iterator[Note]:
    """Count for each model what gave no plain answer, and say what changed about the model."""
    for model, own in calls.groupby("model", observed=True):
        yield from _counts(str(model), own)
        if len(names := own["reported_model"].dropna().unique()) > 1:
            text = (
                "{model}: the server reported different models ({names}), so these replies are "
                "not all one model's. The column 'reported_model' tells them apart."
            )
            yield Note("model_changed", text, model=model, names=listing(names))
        if own["temperature_refused"].any():
            text = "{model} takes no temperature, so it sampled its replies at its own."
            yield Note("temperature_refused", text, model=model)


def _counts(model: str, calls: pd.DataFrame) -> Iterator[Note]:
    finish = calls["finish"]
    unreadable = calls[UNREADABLE].eq(True) & ~finish.isin(["refusal", "filtered"])
    kinds = calls["error"].notna(), finish == "refusal", finish == "filtered", unreadable
    for (code, text), chosen in zip(_COUNTED.items(), kinds, strict=True):
        rows = calls[chosen]
        if rows.empty:
            continue
        counts = [f"{n:,} with {name!r}" for name, n in rows["wording"].value_counts().items() if n]
        yield Note(
            code,
            "{model}: {n:,} of {total:,} " + text,
            model=model,
            n=len(rows),
            total=len(calls),
            where=", ".join(counts[:_MOST_NAMED]) + ", …" * (len(counts) > _MOST_NAMED),
            error=Private(rows["error"].fillna("").iloc[0], "(in the run's table)"),
        )
