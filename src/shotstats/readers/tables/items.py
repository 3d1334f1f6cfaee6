"""Rows that share an id are the same item only if what the table says of them agrees."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.columns import APART
from shotstats.design.factors import CLUSTER, ITEM, TASK
from shotstats.design.notes import Note
from shotstats.readers.files.header import column_key
from shotstats.readers.tables.values import as_levels, cell_codes, class_name, follows
from shotstats.table import Table

_ANSWERS = ("gold", "label", "target")
#: These may hold a whole prompt or a reply, and so count for less than answers that agree.
_VAGUE = ("input", "text")
_TEXTS = ("question", "sentence", "problem", "query", *_VAGUE)
_SAMPLE = 32

_DIFFER = (
    "The levels have another {name!r} under one item's id, so {consequence}. If they are the "
    "same items, leave out that column."
)


def told_apart(table: Table, factor: str, by: Sequence[str]) -> Table:
    """Give new ids where levels use one id for different items, as their text or answer shows."""
    frame, used = table.frame, (factor, *by, *table.own_columns, *table.adopted)
    names = {column_key(name): name for name in frame.columns if name not in used}
    telling = [key for key in (*_TEXTS, *_ANSWERS) if key in names]
    if not telling or ITEM.name not in frame or "item_key" in frame:
        return table
    scope = [n for n in (TASK.name, *by, CLUSTER.name) if n in frame and n != factor]
    levels = [n for n in (factor, "wording", *APART) if n in frame and n not in scope]
    items = cell_codes(frame, [*scope, ITEM.name])
    codes = {key: cell_codes(frame, [names[key]]) for key in telling}
    agree = {key: follows(codes[key], items) for key in telling}
    if all(agree.values()):
        return table
    vouched = any(agree.get(key) and np.ptp(codes[key]) for key in _ANSWERS)
    cells = cell_codes(frame, [*scope, *levels, ITEM.name])
    for key in telling:
        is_text = key in _TEXTS
        is_shared = is_text and 2 * len(pd.unique(codes[key])) <= len(pd.unique(items))
        # What varies within a level, as the letter of shuffled options does, is not the item's.
        if is_shared or (vouched and key in _VAGUE) or not follows(codes[key], cells):
            continue
        rows = pd.DataFrame({"scope": cell_codes(frame, scope), "level": cell_codes(frame, levels)})
        rows["item"] = as_levels(frame[ITEM.name])
        rows["value"] = as_levels(frame[names[key]], class_name)
        firsts = rows[~pd.Series(cells).duplicated()].astype({"item": "str", "value": "str"})
        ids = pd.concat(_ids(own, is_text) for _, own in firsts.groupby("scope")).sort_index()
        if (ids != firsts["item"]).any():
            consequence = "items are paired by it" if is_text else "those are not paired"
            note = Note("items_differ", _DIFFER, name=names[key], consequence=consequence)
            item = as_levels(ids).array.take(pd.factorize(cells)[0])
            return table.having(frame.assign(item=item), note)
        if is_text:
            break
    return table


def _ids(cells: pd.DataFrame, is_text: bool) -> pd.Series:
    """Name each level's items within one task. Different ones under one id are numbered."""
    kinds: list[pd.Series] = []  # the values of each body of items, by id
    found, known_values = [], cells["value"].groupby(cells["item"]).transform("first")
    cells = cells.assign(value=cells["value"].fillna(known_values).fillna(cells["item"]))
    for _, own in cells.groupby("level", sort=False):
        values = own.set_index("item")["value"]
        matches = ((at, _differing(known, values, is_text)) for at, known in enumerate(kinds))
        at, differing = next(((n, d) for n, d in matches if d is not None), (len(kinds), None))
        if differing is None:
            kinds.append(values)
            differing = values.index[:0]
        # Items that agree take the first level's value, whatever their own spelling.
        value = own["item"].map(kinds[at]).mask(own["item"].isin(differing)).fillna(own["value"])
        found.append(own.assign(value=value, body=at))
    cells = pd.concat(found)
    if is_text:
        cells = cells.assign(twin=cells.groupby(["level", "value"]).cumcount())
    identity = cell_codes(cells, ["value", "twin"] if is_text else ["body", "item", "value"])
    firsts = cells["item"].groupby(identity, sort=False).first()
    turn = firsts.groupby(firsts).cumcount()
    names = firsts.where(turn == 0, firsts + " (" + (turn + 1).astype("str") + ")")
    return names[identity].set_axis(cells.index)


def _differing(known: pd.Series, values: pd.Series, is_text: bool) -> pd.Index | None:
    """Return the ids whose values differ, or ``None`` if the rest may agree only by chance."""
    both = pd.DataFrame({"a": known, "b": values}).dropna()
    differ = both["a"] != both["b"]
    if not differ.any():
        return both.index[:0]
    n_pairs, sample = len(both.drop_duplicates()), both[:_SAMPLE]
    renamed = set(both.nunique()) == {n_pairs} and 2 * n_pairs <= len(both)
    reworded = differ.mean() > 0.5 and worded_alike(sample["a"].to_dict(), sample["b"].to_dict())
    if reworded or (renamed and not is_text and set(both["a"]).isdisjoint(both["b"])):
        return both.index[:0]
    chance = (both["a"].value_counts() * both["b"].value_counts()).sum() / len(both) ** 2
    return both.index[differ] if differ.mean() < (1 - chance) / 2 else None


def worded_alike(one: Mapping[Any, str], other: Mapping[Any, str]) -> bool:
    """Tell whether the words that set each item apart are the same under two templates."""
    mine, theirs = _own_words(one), _own_words(other)
    pairs = [(mine[item], theirs[item]) for item in mine.keys() & theirs.keys()]
    alike = [len(a & b) >= 0.8 * max(1, min(len(a), len(b))) for a, b in pairs]
    return bool(alike) and sum(alike) >= 0.9 * len(alike)


def _own_words(texts: Mapping[str, str]) -> dict[str, set[str]]:
    words = {item: set(re.findall(r"\w+", text.casefold())) for item, text in texts.items()}
    uses = Counter(word for own in words.values() for word in own)
    template = {word for word, n in uses.items() if n > max(1, len(words) / 2)}
    return {item: own - template for item, own in words.items()}
