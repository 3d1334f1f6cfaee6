"""A study's items and its pool of examples, read and checked."""

import hashlib
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.metrics import drop_rows, is_drop_layout
from shotstats.readers.files import read_cells
from shotstats.study.draws import ranked
from shotstats.study.hub import HUB, download_or_cached
from shotstats.study.quoting import path_remedy
from shotstats.study.schema import Study

#: A data file's row: column to text. The study's target column has the class or the answer.
Row = dict[str, str]

_HUB_FILE = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)")
_POOL_SHARE = 0.2
_SMALLEST_POOL = 8  # per class, where the class has twice as many


@dataclass(frozen=True)
class Dataset:
    """Rows by their number in the file, from 0, with each file's SHA-256."""

    items: dict[int, Row]
    pool: dict[int, Row]
    hashes: dict[str, str]
    notes: list[Note]


def load_dataset(study: Study) -> Dataset:
    """Read the study's files, and keep every item's text out of the pool."""
    paths = {"items": _locate(study.data.items)}
    if study.data.examples:
        paths["examples"] = _locate(study.data.examples)
    hashes = {role: file_hash(path) for role, path in paths.items()}
    items = _read_rows(study, paths["items"], examples=False)
    if "examples" not in paths:
        return Dataset(items, {}, hashes, _repeats(study, items))
    pool = _read_rows(study, paths["examples"], examples=True)
    notes = []
    if len(pool) == len(items) and _texts(study, pool) == _texts(study, items):
        pool = _set_aside(study, pool)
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
    if shown & _named_rows(study):
        raise ShotstatsError(
            f"design.sets: the example rows {listing(sorted(shown & _named_rows(study)))} are "
            "also items, so a prompt would show its own answer. Choose other rows."
        )
    if shown:
        text = "Examples that have an item's text, and so are never shown: {n:,}."
        notes.append(Note("examples_left_out", text, n=len(shown)))
    pool = {number: row for number, row in pool.items() if number not in shown}
    return Dataset(items, pool, hashes, notes + _repeats(study, items))


def file_hash(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def rows_by_class(study: Study, rows: dict[int, Row]) -> dict[str, list[int]]:
    """Group row numbers by class. A generation study has one group."""
    groups: dict[str, list[int]] = {name: [] for name in study.classes or [""]}
    for number, row in rows.items():
        groups[row[study.target] if study.classes else ""].append(number)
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


def _read_rows(study: Study, path: Path, *, examples: bool) -> dict[int, Row]:
    templates = [study.template(name) for name in study.wordings]
    shown = dict.fromkeys(
        column for each in templates for column in (each.columns if examples else each.item_columns)
    )
    frame = read_cells(path, needed=[*shown, study.target], flatten=_flatten)
    columns = [*shown, study.target] if examples else list(frame.columns)
    cells = zip(*(frame[column].str.strip().tolist() for column in columns), strict=True)
    rows = {number: dict(zip(columns, row, strict=True)) for number, row in enumerate(cells)}
    if not rows:
        raise ShotstatsError(f"{path} has no rows under its header.")
    for number, row in rows.items():
        if not row[study.target] or not any(row[column] for column in shown):
            lack = "no text" if row[study.target] else f"nothing in column {study.target!r}"
            raise ShotstatsError(f"{path}: row {number} (from 0) has {lack}. Fill or remove it.")
    if study.classes:
        _name_classes(study, rows, path)
    return rows


def _flatten(record: Any) -> list[Any]:
    return drop_rows(record) if is_drop_layout(record) else [record]


def _name_classes(study: Study, rows: dict[int, Row], path: Path) -> None:
    """Spell each row's class as the study does."""
    known = {name: name for name in study.classes}
    if len({name.casefold() for name in known}) == len(known):
        known |= {name.casefold(): name for name in study.classes}
    for number, row in rows.items():
        value = row[study.target]
        name = known.get(value) or known.get(value.casefold().removesuffix(".0"))
        if name is None:
            raise ShotstatsError(
                f"{path}: row {number} (from 0) has the class {value!r} in column "
                f"{study.target!r}, but prompt.labels has only {listing(study.classes)}. "
                "Give that class a label word, or correct the row."
            )
        row[study.target] = name


def _texts(study: Study, rows: dict[int, Row]) -> list[dict[int, str]]:
    """What each template shows of each row, whatever its case and spacing; the baseline's first."""
    views = dict.fromkeys(
        study.template(name).item_columns for name in (study.baseline, *study.wordings)
    )
    return [
        {
            n: " ".join(" ".join([row[c] for c in view]).casefold().split())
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


def _named_rows(study: Study) -> set[int]:
    sets = study.design.sets
    return {row for rows in sets.values() for row in rows} if isinstance(sets, dict) else set()


def _set_aside(study: Study, rows: dict[int, Row]) -> dict[int, Row]:
    """Choose the pool. Its size ignores the design, so that a study can grow."""
    texts = _texts(study, rows)[0]
    chosen = _named_rows(study) & rows.keys()
    if not chosen:
        first_rows = {text: number for number, text in reversed(texts.items())}
        for group in rows_by_class(study, {n: rows[n] for n in first_rows.values()}).values():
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
