"""Whether the model favours a letter or a position."""

from dataclasses import replace
from functools import partial

import pandas as pd

from shotstats.analysis.diagnostics.positions import PositionBias
from shotstats.analysis.scale import RATE
from shotstats.reports.document.blocks import Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, confidence
from shotstats.reports.results import Results
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.groups import GroupNames
from shotstats.reports.topics.tables import level_columns, numbers, tabular

_RATE = Units(RATE)
_MOST_LETTERS = 5


def positions_section(results: Results) -> Section:
    """The strongest lean towards a letter, and each level's choices by letter."""
    rows, alpha = results.diagnosis.positions, results.question.alpha
    if not rows:
        return Section("", [])
    lead, letters = max(rows, key=lambda row: row.low), list(rows[0].chosen)
    place = GroupNames(row.group for row in rows).where(lead.group)
    finding = Paragraph(
        "The model favours a letter or a position." if lead.low > 0 else "No bias was shown.",
        f"With {quoted(lead.level)}{place}, {lead.favourite} was "
        f"{_RATE.value(lead.chosen[lead.favourite])} of the choices and "
        f"{_RATE.value(lead.right[lead.favourite])} of the right answers.",
    )
    columns = level_columns(rows, results.question.factor)
    for letter in letters if len(letters) <= _MOST_LETTERS else ():
        columns.append((letter, "r", list(map(partial(_cell, letter), rows))))
    columns += [
        ("favourite", "l", [row.favourite for row in rows]),
        ("excess", "r", [_RATE.number(row.excess, signed=True) for row in rows]),
        (f"{confidence(alpha)} CI", "r", [_RATE.interval(row.low, row.high) for row in rows]),
    ]
    caption = (
        "Each letter's percentage of the choices, with that of the right answers in brackets. "
        * (len(letters) <= _MOST_LETTERS)
        + "The excess is how many points more often the favourite was chosen than it was right; "
        "its interval allows for having picked the largest."
    )
    shares = pd.DataFrame(
        {
            f"{kind}_{letter}": [getattr(row, kind)[letter] for row in rows]
            for kind in ("chosen", "right")
            for letter in letters
        }
    )
    table = tabular("positions", caption, Tabular.from_columns(columns), numbers(rows).join(shares))
    return Section("Bias towards a letter or a position", [finding, table])


def _cell(letter: str, row: PositionBias) -> str:
    whole = replace(_RATE, decimals=0)
    return f"{whole.number(row.chosen[letter])} ({whole.number(row.right[letter])})"
