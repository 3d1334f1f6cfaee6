"""How much of the next token's probability the labels hold, where a table says."""

from typing import Any

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import count

#: Below this share of the probability, the model was hardly choosing between the labels.
LOW_LABEL_MASS = 0.01

_KEYS = ["model", "wording", "shots"]


def label_mass(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the sum and count of the labels' share, by model, wording and shots."""
    if "label_mass" not in frame:
        return pd.DataFrame(columns=[*_KEYS, "sum", "count"])
    frame = frame.loc[frame["label_mass"].notna(), [*_KEYS, "label_mass"]]
    return frame.groupby(_KEYS, observed=True)["label_mass"].agg(["sum", "count"]).reset_index()


def mean_mass(masses: pd.DataFrame, by: list[str]) -> list[tuple[Any, ...]]:
    """Pool rows of `label_mass`, and return each group's values of ``by``, then its mean."""
    totals = masses.groupby(by, observed=True)[["sum", "count"]].sum().reset_index()
    return [(*group, total / n) for *group, total, n in totals.itertuples(index=False)]


def low_mass_notes(masses: pd.DataFrame) -> list[Note]:
    """Point out the wordings whose labels the model hardly considers."""
    return [
        Note(
            "low_label_mass",
            "With wording {wording!r} at {shots}, {model} gives the label words only {share:.2%} "
            "of its probability, so it would rather say something else. Check the template and "
            "the words.",
            wording=wording,
            shots=count(shots, "shot"),
            model=model,
            share=share,
        )
        for model, wording, shots, share in mean_mass(masses, _KEYS)
        if share < LOW_LABEL_MASS
    ]
