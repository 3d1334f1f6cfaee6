"""Put a report's files in a folder without harming anything else in it.

A ledger in the folder holds the hash of each file that we wrote. A file that still has
its hash is ours to replace or remove. Any other is the user's.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from shotstats.errors import ShotstatsError, listing
from shotstats.runs.atomic import replacing

_LEDGER = ".shotstats-report.json"
_Hashes = dict[str, list[str]]


def check_folder(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Refuse if writing ``names`` would harm a user's file.

    ``overwrite`` gives up edits to our files. It never gives up a file that we did not write.
    """
    ledger = _read_ledger(folder)
    edited, foreign = [], []
    for name in names:
        path = folder / name
        if blocked := next((p for p in path.parents if p.exists() and not p.is_dir()), None):
            raise ShotstatsError(
                f"{blocked} is a file, not a folder. Choose another output folder."
            )
        if path.is_symlink() or path.is_dir() or (path.exists() and name not in ledger):
            foreign.append(name)
        elif path.exists() and not _is_ours(path, ledger[name]):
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
    """Write ``files``, and remove the unedited ones that an earlier report had and this lacks."""
    check_folder(folder, files, overwrite=overwrite)
    old = _read_ledger(folder)
    new = {name: [_hash(content)] for name, content in files.items()}
    # Should we be interrupted, the old and the new content of each file are both known as ours.
    _write_ledger(folder, old | {name: old.get(name, []) + new[name] for name in new})
    for name, content in files.items():
        _replace(folder / name, content)
    for name in old.keys() - new.keys():
        path = folder / name
        if _is_ours(path, old[name]) and path.resolve().is_relative_to(folder.resolve()):
            path.unlink()
        elif path.exists():
            new[name] = old[name]
    _write_ledger(folder, new)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_ours(path: Path, hashes: list[str]) -> bool:
    return path.is_file() and _hash(path.read_bytes()) in hashes


def _read_ledger(folder: Path) -> _Hashes:
    path = folder / _LEDGER
    try:
        return TypeAdapter(_Hashes).validate_json(path.read_bytes()) if path.is_file() else {}
    except ValidationError as error:
        raise ShotstatsError(
            f"{path} is damaged, so shotstats cannot tell its files from yours. Choose another "
            "output folder, or delete that file and the old report."
        ) from error


def _write_ledger(folder: Path, hashes: _Hashes) -> None:
    _replace(folder / _LEDGER, json.dumps(hashes, indent=1, sort_keys=True).encode())


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
