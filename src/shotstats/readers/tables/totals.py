"""Rows that only sum up other rows, known by their label and by their arithmetic.

Neither sign is enough alone: an item may be called "total", and a score may equal the mean of
the others by chance.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shotstats.design.columns import APART
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note, Private
from shotstats.errors import ShotstatsError, count
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.columns import ITEM_NAMES, OURS
from shotstats.readers.tables.values import cell_codes, distinct

_TOTAL = re.compile(
    r"(?:(?:grand|sub|macro|micro|weighted|overall)[\W_]*)?"
    r"(?:totals?|sum|overall|all|average|avg|mean|gesamt|summe|mittelwert|moyenne|promedio|"
    r"итого|合计|合計|平均)(?:[\W_]+(?:score|accuracy|correct))?\W*",
    re.IGNORECASE,
)

#: What stands beside a total, and its name in pandas. Alone these are likelier to be names.
_BESIDE = {
    **{name: name for name in ("median", "std", "sem", "min", "max", "count")},
    **dict.fromkeys(("sd", "stdev", "stddev", "std dev", "standard deviation"), "std"),
    **{"se": "sem", "stderr": "sem", "n": "count"},
}

_ENDS = 1_000  # rows at each end of a table among which labels are sought
_SMALL = 10_000  # in a larger table, a total must have a label that stands out
_FEW = 5  # with fewer rows than this, arithmetic alone proves nothing


@dataclass(frozen=True)
class _Label:
    """A value of a column that could mark totals.

    Attributes
    ----------
    named
        Whether it is a word such as "Total".
    odd
        Whether it is blank, or is unlike the other labels, which are numbered.
    numbered
        Whether it is numbered as the others are.
    outermost
        Whether no ordinary label comes after it, or none before.
    """

    text: str
    named: bool
    odd: bool
    numbered: bool
    outermost: bool


def without_totals(part: Part, values: pd.Series, request: ReadOptions) -> Part:
    """Leave out, with a note, the rows whose ``values`` are sums or means of other rows'."""
    if part.evidence or part.table.sources[0].kind == "run":
        return part
    frame = part.frame
    apart = (request.factor, "wording", *APART, *request.groups)
    levels = [name for name in dict.fromkeys(apart) if name and name in frame]
    items = [name for name in frame.columns if column_key(name) in (ITEM.name, *ITEM_NAMES)]
    design = [name for name in reversed(request.design_columns) if name in frame]
    first = [n for n in frame.columns[:1] if n not in (*OURS, values.name)]
    keys = list(dict.fromkeys((*items, *design, *levels)))
    frame = frame[list(dict.fromkeys((*first, *keys)))]
    by_arithmetic = len(frame) <= _SMALL and not values.dropna().isin((0, 1)).all()
    if by_arithmetic and not items:
        # With nothing to name the rows, their place counted from the end does.
        place = frame.groupby(cell_codes(frame, keys)).cumcount(ascending=False)
        frame = frame.assign(**{"": place})
    # Numbers that we gave the rows do not vouch for them, as the user's own would.
    unnamed = {*frame.columns} <= {*levels, ITEM.name if request.wide else ""}
    notes = []
    for name in frame.columns:
        others = [key for key in keys if key != name]
        for label, rows, figures in _candidates(frame, values, name, others, levels, by_arithmetic):
            if _is_total(replace(label, numbered=False) if unnamed else label, figures):
                notes.append(_left_out(part, label, len(rows)))
                frame = frame.drop(index=rows)
            elif name not in levels and _in_doubt(label, figures, is_item=name in items):
                raise ShotstatsError(
                    f"{part.title}, data row {rows[0] + 1:,}: {label.text!r} in column {name!r} "
                    "looks like a total, but is not the sum or the mean of the other rows. Delete "
                    "the row if it is one, and otherwise give it another name."
                )
    if not notes:
        return part
    return part.having(part.frame.loc[frame.index].reset_index(drop=True), *notes)


def _left_out(part: Part, label: _Label, n_rows: int) -> Note:
    return Note(
        "totals_left_out",
        "{file}: left out {rows}{label} that only summed up the others.",
        file=part.file,
        rows=count(n_rows, "row"),
        label=Private(
            f" ({label.text!r})" if label.text and (label.named or label.odd) else "", ""
        ),
    )


def _candidates(
    frame: pd.DataFrame,
    values: pd.Series,
    name: str,
    keys: Sequence[str],
    levels: Sequence[str],
    by_arithmetic: bool,
) -> Iterator[tuple[_Label, pd.Index, pd.DataFrame]]:
    """Yield each label that could mark totals, its rows, and the figures of their peers."""
    column = frame[name]
    ends = column if len(column) <= _SMALL else pd.concat([column[:_ENDS], column[-_ENDS:]])
    if not by_arithmetic and text_column(ends).str.isdigit().all():
        return
    labels = _labels(distinct(ends)[1].unique().tolist(), with_last=by_arithmetic)
    if not labels:
        return
    codes, words = distinct(column)
    values = values[frame.index]
    marked = [label.text for label in labels if label.named or label.odd]
    for label in labels:
        rows = (words == label.text).to_numpy()[codes]
        peers = ~words.isin([*marked, label.text]).to_numpy()[codes] & values.notna().to_numpy()
        if not (label.named or label.odd or _stand_out(values[rows], values[peers])):
            continue
        # A total is blank in the columns that it spans. A row of another level has no peers.
        shared = [
            key
            for key in keys
            if frame[key][rows].isin(frame[key][peers].unique()).any()
            or (key in levels and not all(map(_spans, distinct(frame[key][rows])[1])))
        ]
        figures = _figures(values, cell_codes(frame, shared), rows, peers)
        if len(figures):
            yield label, frame.index[rows], figures


def _stand_out(own: pd.Series, others: pd.Series) -> bool:
    """Tell quickly whether any value is far larger than the others, or has more decimals."""
    mine, theirs = (_decimals(each.to_numpy()).max(initial=0) for each in (own, others))
    return bool(own.abs().max() >= 3 * others.abs().max() or mine > theirs)


def _spans(text: str) -> bool:
    return not text or bool(_TOTAL.fullmatch(text))


def _labels(texts: list[str], *, with_last: bool) -> list[_Label]:
    """Pick from a column's values those that stand out, and perhaps the last of the others."""
    if len(texts) < 2:
        return []
    shapes = {text: re.sub(r"[0-9]+(?:\.[0-9]+)?", "0", text) for text in texts}
    usual, times = Counter(shapes.values()).most_common(1)[0]
    numbered = "0" in usual and times >= max(2, len(texts) - len(_BESIDE), len(texts) // 3)
    odd = {text for text in texts if not text or (numbered and shapes[text] != usual)}
    named = set(filter(_TOTAL.fullmatch, texts))
    named |= {t for t in texts if t.lower() in _BESIDE and (named or t in odd)}
    places = [at for at, text in enumerate(texts) if text not in odd and text not in named]
    return [
        _Label(
            text,
            named=text in named,
            odd=text in odd,
            numbered=numbered and text not in odd,
            outermost=not places[0] <= at < places[-1],
        )
        for at, text in enumerate(texts)
        if places and (text in named or text in odd or (with_last and at == len(texts) - 1))
    ]


def _figures(
    values: pd.Series, cells: np.ndarray, rows: np.ndarray, peers: np.ndarray
) -> pd.DataFrame:
    """Return each row's value, beside the statistics of its peers: those in the same cell."""
    groups = values[peers].groupby(cells[peers])
    figures = groups.agg(["sum", "mean", *dict.fromkeys(_BESIDE.values())]).reindex(cells[rows])
    own = values[rows].to_numpy()
    figures = figures.assign(
        value=own,
        decimals=_decimals(own),
        peer_decimals=_decimals(values[peers].to_numpy()[:_SMALL]).max(initial=0),
    )
    return figures[(figures["count"] > 1) & figures["value"].notna()]


def _decimals(values: np.ndarray) -> np.ndarray:
    """Count the decimals that each value is written with, up to six."""
    decimals: np.ndarray = np.sum([abs(values - values.round(n)) > 1e-9 for n in range(6)], axis=0)
    return decimals


def _gap(label: _Label, figures: pd.DataFrame) -> pd.Series:
    """Return how far each value is from the nearest statistic that its label could stand for."""
    n, statistic = figures["count"], _BESIDE.get(label.text.lower())
    if statistic in ("std", "sem"):
        options = [figures[statistic], figures[statistic] * np.sqrt((n - 1) / n)]
    elif statistic:
        options = [figures[statistic]]
    else:
        options = [figures["sum"], figures["mean"], 100 * figures["mean"]]
    return pd.concat([abs(figures["value"] - option) for option in options], axis=1).min(axis=1)


def _on_the_scale(figures: pd.DataFrame) -> bool:
    """Tell whether the values are steps of a short scale, such as 0 or 1, as their peers are."""
    low, high = figures["min"].min(), figures["max"].max()
    whole = not (figures["decimals"].any() or figures["peer_decimals"].any())
    return bool(whole and high - low <= 10 and figures["value"].between(low, high).all())


def _out_of_place(figures: pd.DataFrame, *, times: float) -> bool:
    """Tell whether most values are ``times`` their peers, or are fractions among whole numbers."""
    value, largest = figures["value"], figures[["min", "max"]].abs().to_numpy().max()
    fraction = (figures["peer_decimals"] == 0) & (2 * value % 1 != 0)
    return bool((((abs(value) >= times * largest) & (largest > 0)) | fraction).mean() >= 0.5)


def _is_total(label: _Label, figures: pd.DataFrame) -> bool:
    """The arithmetic must hold to the last decimal, and the plainer the label, the more besides."""
    gap = _gap(label, figures)
    if (gap > 0.5001 * 10.0 ** -figures["decimals"]).any():
        return False
    if _on_the_scale(figures):
        return label.named and label.odd and label.outermost and bool((gap < 1e-9).all())
    if label.named:
        return label.odd or label.outermost or _out_of_place(figures, times=2)
    finer = bool((figures["decimals"] > figures["peer_decimals"]).any())
    again = len(figures) > 1 and bool((gap <= 0.1 * figures["std"]).all())
    if label.odd:
        shown = not label.text or finer or again or _out_of_place(figures, times=2)
        return label.outermost and shown
    shown = _out_of_place(figures, times=3) or (finer and again and not label.numbered)
    return shown and bool((figures["count"] >= _FEW).all())


def _in_doubt(label: _Label, figures: pd.DataFrame, *, is_item: bool) -> bool:
    """Tell whether rows whose arithmetic fails could still be totals, stale or weighted."""
    if not label.named or _on_the_scale(figures):
        return label.odd and label.outermost and _out_of_place(figures, times=3)
    average = bool(re.search("average|avg|overall", label.text.lower()))
    a_sum = bool(re.search("total|sum", label.text.lower()))
    suspect = average or (label.odd and not (is_item and a_sum))
    return (label.outermost and suspect) or _out_of_place(figures, times=2)
