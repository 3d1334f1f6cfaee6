"""How many generated answers the token limit cut off, where a table says."""

import pandas as pd

from shotstats.design.notes import Note

_KEYS = ["model", "wording"]


def cut_off(frame: pd.DataFrame) -> pd.DataFrame:
    """Return how many answers were cut off (``sum``), of how many, by model and wording."""
    if "finish" not in frame:
        return pd.DataFrame(columns=[*_KEYS, "sum", "count"])
    replies = frame.loc[frame["finish"].notna(), [*_KEYS, "finish"]]
    groups = (replies["finish"] == "length").groupby([replies[k] for k in _KEYS], observed=True)
    return groups.agg(["sum", "count"]).reset_index()


def cut_off_notes(counts: pd.DataFrame) -> list[Note]:
    """Give each wording's count, from rows of `cut_off`, for the models that had any cut off."""
    totals = counts.groupby(_KEYS, observed=True)[["sum", "count"]].sum().reset_index()
    return [
        Note(
            "cut_off",
            "Answers of {model} that the token limit cut off, which may lower a wording's score: "
            "{counts}. Raise max_tokens, and only those are generated again.",
            model=model,
            counts="; ".join(
                f"{n:,} of {total:,} with {wording!r}"
                for _, wording, n, total in own.itertuples(index=False)
            ),
        )
        for model, own in totals.groupby("model", observed=True)
        if own["sum"].any()
    ]
