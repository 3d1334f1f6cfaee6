"""A study's items and its pool of examples, read and checked."""

import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.metrics import drop_rows, is_drop_layout
from shotstats.metrics.marks import final_gold
from shotstats.readers.files import read_cells, text_column
from shotstats.readers.files.header import fold, spelt_as_asked
from shotstats.study.draws import ranked
from shotstats.study.hub import HUB, download_or_cached
from shotstats.study.layouts import name_options, unnested
from shotstats.study.leaks import refuse_leaks, unfilled_fields
from shotstats.study.quoting import path_remedy
from shotstats.study.schema import FILE_KEYS, Data, Study
from shotstats.tasks.options import CHOICES, LISTED

#: A data file's row: column to text. The study's target column has the class or the answer.
Row = dict[str, str]

_HUB_FILE = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)")
_POOL_SHARE = 0.2
_SMALLEST_POOL = 8  # per class, where the class has twice as many


@dataclass(frozen=True)
class Dataset:
    """Rows by their number in the file, from 0.

    Attributes
    ----------
    named
        By task, the rows of the sets that the study names.
    hashes
        Each file's SHA-256.
    """

    items: dict[int, Row]
    pool: dict[int, Row]
    named: dict[str, dict[str, list[int]]]
    hashes: dict[str, str]
    notes: list[Note]


def load_dataset(study: Study, frames: Mapping[str, pd.DataFrame]) -> Dataset:
    """Read a study's files, or the ``frames`` that stand for them, and check their rows."""
    files, hashes = {}, {}
    for key in (key for key in FILE_KEYS if getattr(study.data, key)):
        if (address := getattr(study.data, key)) in frames:
            files[key] = _rows(study, _cells(frames[address], address), address, key)
            hashes[key] = hashlib.sha256(json.dumps(files[key]).encode()).hexdigest()
        else:
            path = _locate(address)
            files[key], hashes[key] = _read_rows(study, path, key), file_hash(path)
    items, pool = files["items"], files.get("examples", {})
    notes = unfilled_fields(study, items[0])
    if study.data.choices:
        notes += name_options(study.data, {f"data.{key}": rows for key, rows in files.items()})
    refuse_leaks(study, items.values())
    _refuse_repeated_ids(study, items)
    return _kept_apart(study, Dataset(items, pool, _named_sets(study, pool), hashes, notes))


def _kept_apart(study: Study, dataset: Dataset) -> Dataset:
    """Keep every item's text out of the pool."""
    items, pool, notes = dataset.items, dataset.pool, [*dataset.notes]
    chosen = {row for sets in dataset.named.values() for rows in sets.values() for row in rows}
    if len(pool) == len(items) and _texts(study, pool) == _texts(study, items):
        pool = _set_aside(study, pool, chosen)
        aside = set(_texts(study, pool)[0].values())
        items = {n: items[n] for n, text in _texts(study, items)[0].items() if text not in aside}
        notes.append(
            Note(
                "pool_set_aside",
                "One file is both items and examples: {pool:,} rows are set aside as "
                "examples and never scored, and {items:,} are items.",
                pool=len(pool),
                items=len(items),
            )
        )
    shown = _shown_as_items(study, pool, items)
    if shown & chosen:
        raise ShotstatsError(
            f"design.sets: the example rows {listing(sorted(shown & chosen))} are "
            "also items, so a prompt would show its own answer. Choose other rows."
        )
    if shown:
        text = "Examples that have an item's text, and so are never shown: {n:,}."
        notes.append(Note("examples_left_out", text, n=len(shown)))
    pool = {number: row for number, row in pool.items() if number not in shown}
    return replace(dataset, items=items, pool=pool, notes=notes + _repeats(study, items))


def file_hash(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def rows_by_class(study: Study, rows: dict[int, Row]) -> dict[str, list[int]]:
    """Group row numbers by class. A study with no classes has one group."""
    groups: dict[str, list[int]] = {name: [] for name in study.classes or [""]}
    for number, row in rows.items():
        groups[row[study.data.target] if study.classes else ""].append(number)
    return groups


def by_task(study: Study, rows: dict[int, Row]) -> dict[str, dict[int, Row]]:
    """Group rows by ``data.task``, or else all under an empty name."""
    groups: dict[str, dict[int, Row]] = defaultdict(dict)
    for number, row in rows.items():
        groups[row[study.data.task] if study.data.task else ""][number] = row
    return groups


def _locate(address: str) -> Path:
    if not address.startswith(HUB):
        if not Path(address).is_file():
            raise ShotstatsError(
                f"There is no data file {address}. Paths in [data] start at the study's folder."
                + path_remedy(address)
            )
        return Path(address)
    if not (match := _HUB_FILE.fullmatch(address)):
        raise ShotstatsError(f"Write {address} as hf://datasets/OWNER/NAME/PATH-OF-ONE-FILE.")
    from huggingface_hub import hf_hub_download

    repository, revision, file = match.groups()
    return download_or_cached(
        partial(hf_hub_download, repository, file, repo_type="dataset", revision=revision),
        failure=f"Could not download {address}. Check the address and the connection, or "
        "download the file yourself and give its path.",
    )


def _columns(study: Study, key: str) -> tuple[list[str], list[str]]:
    """The columns that prompts show of the file ``key``, and those that no row may leave empty."""
    data, templates = study.data, [study.template(name) for name in study.wordings]
    fields = [c for t in templates for c in (t.item_columns if key == "items" else t.columns)]
    options = data.option_columns or [str(data.choices)] * bool(data.choices)
    shown = [column for column in dict.fromkeys([*fields, *options]) if column != LISTED]
    own = [data.cluster, data.id] if key == "items" else [c for c in shown if c == data.working]
    return shown, list(filter(None, [data.target, data.task, *own]))


def _read_rows(study: Study, path: Path, key: str) -> dict[int, Row]:
    data, (shown, filled) = study.data, _columns(study, key)
    # Some columns are there only once nested options or worked answers are unpacked.
    packed = data.choices or data.working != data.rationale or "rationale" in shown
    frame = read_cells(path, needed=[data.target] if packed else shown + filled, flatten=_flatten)
    return _rows(study, frame, str(path), key)


def _rows(study: Study, frame: pd.DataFrame, title: str, key: str) -> dict[int, Row]:
    data, (shown, filled) = study.data, _columns(study, key)
    needed = list(dict.fromkeys(shown + filled))
    frame = spelt_as_asked(frame, [data.target], Path(title))
    if data.choices:
        frame = unnested(frame, needed)
    elif data.answer and study.reasons:
        frame = _worked_apart(frame, data)
    if "rationale" in shown and not data.rationale and "rationale" not in map(fold, frame.columns):
        raise ShotstatsError(
            f"{title} has no column 'rationale'. For working that the model writes, name the "
            'examples\' column of it in [data], as in rationale = "working".'
        )
    frame = spelt_as_asked(frame, needed, Path(title))
    columns = list(frame.columns) if key == "items" else needed
    cells = zip(*(frame[column].str.strip().tolist() for column in columns), strict=True)
    rows = {number: dict(zip(columns, row, strict=True)) for number, row in enumerate(cells)}
    for number, row in rows.items():
        if not all(map(row.get, filled)) or not any(map(row.get, shown)):
            lack = next((f"nothing in column {c!r}" for c in filled if not row[c]), "no text")
            raise ShotstatsError(f"{title}: row {number} (from 0) has {lack}. Fill or remove it.")
    if study.classes:
        _name_classes(study, rows, title)
    return rows


def _worked_apart(frame: pd.DataFrame, data: Data) -> pd.DataFrame:
    """Reduce worked answers, as GSM8K's are, to their final ones. Keep working if asked."""
    worked = frame[data.target]
    if data.working != data.rationale:
        frame = frame.assign(rationale=worked.str.replace(r"(?s)####.*", "", regex=True))
    return frame.assign(**{data.target: worked.map(final_gold)})


def _cells(frame: pd.DataFrame, title: str) -> pd.DataFrame:
    """A data frame as a file of it would be read. An index with a name is a column."""
    frame = frame.reset_index([n for n in frame.index.names if n is not None and n not in frame])
    names = [str(name).strip() for name in frame]
    if frame.empty or len(set(names)) < len(names):
        raise ShotstatsError(f"Give {title} at least one row, and each column a name of its own.")
    return pd.DataFrame({n: text_column(frame[c]) for n, c in zip(names, frame, strict=True)})


def _flatten(record: Any) -> list[Any]:
    return drop_rows(record) if is_drop_layout(record) else [record]


def _name_classes(study: Study, rows: dict[int, Row], title: str) -> None:
    """Spell each row's class as the study does."""
    known = {name: name for name in study.classes}
    if len({name.casefold() for name in known}) == len(known):
        known |= {name.casefold(): name for name in study.classes}
    for number, row in rows.items():
        value = row[study.data.target]
        name = known.get(value) or known.get(value.casefold().removesuffix(".0"))
        if name is None:
            raise ShotstatsError(
                f"{title}: row {number} (from 0) has the class {value!r} in column "
                f"{study.data.target!r}, but prompt.labels has only {listing(study.classes)}. "
                "Give that class a label word, or correct the row."
            )
        row[study.data.target] = name


def _refuse_repeated_ids(study: Study, items: dict[int, Row]) -> None:
    for rows in by_task(study, items).values() if (column := study.data.id) else ():
        counts = Counter(row[column or ""] for row in rows.values())
        if repeated := [name for name, n in counts.items() if n > 1]:
            raise ShotstatsError(
                f"data.id: the column {column!r} gives several items one id: {listing(repeated)}. "
                "Give each item its own. For items that come together, use data.cluster."
            )


def _texts(study: Study, rows: dict[int, Row]) -> list[dict[int, str]]:
    """What each template shows of each row, whatever its case and spacing; the baseline's first.

    Rows of different tasks differ, and the order of a row's options does not count.
    """
    task = [study.data.task] if study.data.task else []
    names = study.baseline, *study.wordings
    views = dict.fromkeys((*task, *study.template(name).item_columns) for name in names)

    def text(row: Row, column: str) -> str:
        return str(sorted(json.loads(row[CHOICES]))) if column == LISTED else row[column]

    return [
        {
            n: " ".join(" ".join([text(row, c) for c in view]).casefold().split())
            for n, row in rows.items()
        }
        for view in views
    ]


def _shown_as_items(study: Study, pool: dict[int, Row], items: dict[int, Row]) -> set[int]:
    shown: set[int] = set()
    for examples, scored in zip(_texts(study, pool), _texts(study, items), strict=True):
        taken = set(scored.values())
        shown.update(number for number, text in examples.items() if text in taken)
    return shown


def _named_sets(study: Study, pool: dict[int, Row]) -> dict[str, dict[str, list[int]]]:
    """Find the named sets' rows, which count within each task."""
    sets, named = study.design.sets, {}
    if not isinstance(sets, dict):
        return {}
    for task, rows in by_task(study, pool).items():
        numbers = list(rows)
        if unknown := sorted({n for own in sets.values() for n in own if n >= len(numbers)}):
            raise ShotstatsError(
                f"design.sets: the examples {f'of {task!r} have' if task else 'file has'} no rows "
                f"{listing(unknown)}. Rows count from 0, under the header."
            )
        named[task] = {name: [numbers[n] for n in own] for name, own in sets.items()}
    return named


def _set_aside(study: Study, rows: dict[int, Row], named: set[int]) -> dict[int, Row]:
    """Choose the pool. Its size ignores the design, so that a study can grow."""
    texts, chosen = _texts(study, rows)[0], set(named)
    if not chosen:
        first_rows = {text: number for number, text in reversed(texts.items())}
        tasks = by_task(study, {n: rows[n] for n in first_rows.values()}).values()
        for group in (group for own in tasks for group in rows_by_class(study, own).values()):
            size = max(math.ceil(_POOL_SHARE * len(group)), _SMALLEST_POOL)
            chosen.update(ranked(group, study.seed, "pool")[: min(size, len(group) // 2)])
    aside = {texts[number] for number in chosen}
    return {number: row for number, row in rows.items() if texts[number] in aside}


def _repeats(study: Study, items: dict[int, Row]) -> list[Note]:
    rows = defaultdict(list)
    for number, text in _texts(study, items)[0].items():
        rows[text].append(number)
    repeated = [number for same in rows.values() for number in same[1:]]
    if not repeated:
        return []
    return [
        Note(
            "repeated_items",
            "Items with the text of an earlier one: {n:,} (row {rows}). "
            "Each counts as an item of its own.",
            n=len(repeated),
            rows=listing(repeated),
        )
    ]
