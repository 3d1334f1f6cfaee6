"""Multiple-choice data in its usual layouts, brought to one: a list, and the right one's letter."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.metrics.gold import literal
from shotstats.readers.files.records import as_text
from shotstats.study.schema import Data
from shotstats.tasks.options import CHOICES, letter

_LETTER = re.compile(r"\(?([a-z])[.)]?")


@dataclass(frozen=True)
class _Options:
    """One row's options. ``names`` are what the data calls them, if it names them."""

    texts: list[str]
    names: list[str]


def unnested(frame: pd.DataFrame, wanted: Collection[str]) -> pd.DataFrame:
    """Add the ``wanted`` keys of objects in cells, named as ``question.stem`` or as ``stem``.

    An object with a ``stem``, as ARC's question is, stands for that text.
    """
    for column in [name for name in frame if isinstance(literal(frame[name].iloc[0]), dict)]:
        cells = [found if isinstance(found := literal(c), dict) else {} for c in frame[column]]
        names = {n: key for key in cells[0] for n in (f"{column}.{key}", key) if n not in frame}
        names = {name: key for name, key in names.items() if name in wanted}
        names |= {column: "stem"} if "stem" in cells[0] else {}
        frame = frame.assign(**{n: [as_text(c.get(k)) for c in cells] for n, k in names.items()})
    return frame


def name_options(data: Data, files: Mapping[str, dict[int, dict[str, str]]]) -> list[Note]:
    """Give each row its options as `CHOICES`, and a letter as its label. ``files`` are by title.

    The labels of all rows are read one way, so that a number cannot be an index in one row and
    an option's text in the next.
    """
    rows = [(f"{t}: row {n} (from 0)", row) for t, own in files.items() for n, row in own.items()]
    options = [_options(data, row, where) for where, row in rows]
    places = [_places(row[data.target], own) for (_, row), own in zip(rows, options, strict=True)]
    ways = {way: [each[way] for each in places] for way in places[0]}
    fitting = {way: found for way, found in ways.items() if None not in found}
    if not fitting:
        way = min(ways, key=lambda each: ways[each].count(None))
        where, row = rows[ways[way].index(None)]
        raise ShotstatsError(
            f"{where} has {row[data.target]!r} in column {data.target!r}, which is none of its "
            "options. Give the right option in every row in one way: its index from 0, its letter "
            "or its text."
        )
    way, found = next(iter(fitting.items()))
    if fitting.get("text", found) != found:
        raise ShotstatsError(
            f"The column {data.target!r} of {next(iter(files))} could hold each right option's "
            f"{way} or its text, and these differ. Write it as "
            f"{'an index from 0' if way == 'letter' else 'a letter, such as B'}."
        )
    for (_, row), own, place in zip(rows, options, found, strict=True):
        row.update({CHOICES: json.dumps(own.texts), data.target: letter(place or 0)})
    if "index from 1" not in fitting or not way.startswith("index"):
        return []
    text = "The column {column!r} has no 0, and is read as each right option's {way}."
    return [Note("option_index", text, column=data.target, way=way)]


def _options(data: Data, row: Mapping[str, str], where: str) -> _Options:
    if columns := data.option_columns:
        texts = [row[column] for column in columns]
        while texts and not texts[-1]:
            texts.pop()  # this item has fewer options than others
        found = _Options(texts, columns[: len(texts)])
    else:
        found = _in_cell(literal(row[str(data.choices)]))
    if len(found.texts) < 2:
        raise ShotstatsError(
            f'{where} lacks two options in {data.choices!r}. Write a list, as in ["Rome", "Oslo"], '
            'or name a column for each option: data.choices = ["a", "b"].'
        )
    if "" in found.texts:
        raise ShotstatsError(f"{where} has an empty option. Fill or remove it.")
    return found


def _in_cell(value: Any) -> _Options:
    """Read a list of texts or of objects, an object of lists, or an object of texts by name."""
    texts, names = list[Any](), list[Any]()
    if isinstance(value, dict) and isinstance(value.get("text"), list):
        texts, names = value["text"], value.get("label") or []
    elif isinstance(value, dict) and not any(isinstance(x, list | dict) for x in value.values()):
        # Parquet fills in the keys that a row lacks.
        names = [name for name, text in value.items() if text is not None]
        texts = [value[name] for name in names]
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        texts, names = ([each.get(key) for each in value] for key in ("text", "label"))
    elif isinstance(value, list):
        texts = value
    return _Options(*([as_text(each).strip() for each in own] for own in (texts, names)))


def _places(label: str, options: _Options) -> dict[str, int | None]:
    """The place that a label names under each way of reading it, the likeliest way first."""
    folded, count = label.casefold(), len(options.texts)
    index = int(label.removesuffix(".0")) if re.fullmatch(r"[0-9]{1,9}(\.0)?", label) else -1
    lettered = _LETTER.fullmatch(folded)
    by_name, by_text = (
        next((own.index(x) for x in (label, *own) if x in own and x.casefold() == folded), -1)
        for own in (options.names, options.texts)
    )
    places = {
        "name": by_name,
        "letter": ord(lettered[1]) - ord("a") if lettered else -1,
        "index from 0": index,
        "index from 1": index - 1,
        "text": by_text,
    }
    return {way: place if 0 <= place < count else None for way, place in places.items()}
