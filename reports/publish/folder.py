"""Put a report's files in a folder without harming anything else in it.

A ledger in the folder holds the hash of each file that we wrote. A file that still has
its hash is ours to replace or remove. Any other is the user's.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from shotstats.errors import ShotstatsError, listing
from shotstats.runs.atomic import write_files

#: Each rendered file, and the Quarto format that makes it.
PAGES = {"report.html": "html", "report.pdf": "typst"}
RESULTS = "results.json"

_LEDGER = ".shotstats-report.json"
_Hashes = dict[str, list[str]]

_OUTDATED = "outdated-"
_NOTICE = "REPORT-IS-OUTDATED.txt"
_NOTICE_TEXT = f"""\
The predictions in this folder changed after its report was written. The old pages and results are
kept under names that start with "{_OUTDATED}". report.qmd, figures/ and tables/ are as old.

For a current report, run this here: shotstats report . -o .
"""


def check_folder(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Refuse if writing ``names`` would harm a user's file.

    ``overwrite`` gives up edits to our files. It never gives up a file that we did not write.
    """
    ledger = _read_ledger(folder)
    unedited, edited, foreign = _unedited(folder, ledger), [], []
    for name in names:
        path = folder / name
        if blocked := next((p for p in path.parents if p.exists() and not p.is_dir()), None):
            raise ShotstatsError(
                f"{blocked} is a file, not a folder. Choose another output folder."
            )
        if path.is_symlink() or path.is_dir() or (path.exists() and name not in ledger):
            foreign.append(name)
        elif path.exists() and name not in unedited:
            edited.append(name)
    if foreign:
        raise ShotstatsError(
            f"{folder} holds {listing(foreign)}, which shotstats did not write and will not "
            "replace. Move them, or choose another output folder."
        )
    if edited and not overwrite:
        raise ShotstatsError(
            f"{listing(edited)} in {folder} changed after shotstats wrote them, so the report "
            "was left as it is. To keep your edits, choose another output folder; to give them "
            "up, add --overwrite."
        )


def publish(folder: Path, files: Mapping[str, bytes], *, overwrite: bool) -> None:
    """Write all of ``files`` or none, and remove the unedited ones of an earlier report."""
    check_folder(folder, files, overwrite=overwrite)
    ledger = _read_ledger(folder)
    unedited = _unedited(folder, ledger)
    # Should we be killed, the old and the new content of each file are both known as ours.
    hashes = {name: ledger[name] for name in ledger if (folder / name).exists()} | unedited
    hashes |= {name: [*unedited.get(name, []), _hash(content)] for name, content in files.items()}
    inside = (
        name for name in unedited if (folder / name).resolve().is_relative_to(folder.resolve())
    )
    _write(folder, hashes, dict.fromkeys(inside) | dict(files))


def has_pages(folder: Path) -> bool:
    """Whether ``folder`` holds a page of an earlier report, outdated or not."""
    pages = (name for name in _read_ledger(folder) if name.endswith(tuple(PAGES)))
    return any((folder / name).exists() for name in pages)


def mark_outdated(folder: Path) -> None:
    """Rename the pages and results of any report in ``folder``, whose predictions are changing.

    The next report removes them, unless they were edited. The source stays where it is edited.
    """
    ledger = _read_ledger(folder)
    files: dict[str, bytes | None] = {}
    for name in (
        name for name in (*PAGES, RESULTS) if name in ledger and (folder / name).is_file()
    ):
        names = (f"{_OUTDATED}{f'{n}-' if n > 1 else ''}{name}" for n in count(1))
        free = next(each for each in names if not (folder / each).exists())
        files |= {free: (folder / name).read_bytes(), name: None}
        ledger[free] = ledger[name]
    if files and not (folder / _NOTICE).exists():
        files[_NOTICE], ledger[_NOTICE] = _NOTICE_TEXT.encode(), [_hash(_NOTICE_TEXT.encode())]
    if files:
        _write(folder, ledger, files)


def _unedited(folder: Path, ledger: _Hashes) -> _Hashes:
    """The files that are still as we wrote them, each with its hash."""
    found = {
        name: _hash((folder / name).read_bytes()) for name in ledger if (folder / name).is_file()
    }
    return {name: [digest] for name, digest in found.items() if digest in ledger[name]}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_ledger(folder: Path) -> _Hashes:
    path = folder / _LEDGER
    try:
        return TypeAdapter(_Hashes).validate_json(path.read_bytes()) if path.is_file() else {}
    except ValidationError as error:
        raise ShotstatsError(
            f"{path} is damaged, so shotstats cannot tell its files from yours. Choose another "
            "output folder, or delete that file and the old report."
        ) from error


def _write(folder: Path, ledger: _Hashes, files: Mapping[str, bytes | None]) -> None:
    listed = json.dumps(ledger, indent=1, sort_keys=True).encode()
    write_files({folder / name: content for name, content in {_LEDGER: listed, **files}.items()})
