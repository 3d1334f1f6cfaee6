"""Writing files so that they are there whole or not at all.

A draft is named for its file, so a later writer clears away what a killed one left.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shotstats.errors import ShotstatsError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a draft that takes the place of ``path`` once it is complete and on disk."""
    draft = _beside(path, "draft")
    try:
        with _synced(draft) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_files(files: Mapping[Path, bytes | None]) -> None:
    """Write all of ``files``, and any folders that they need, or else change nothing.

    A file whose content is ``None`` is removed.
    """
    try:
        with ExitStack() as undo:
            for path, content in files.items():
                if content is not None:
                    _make_folder(path.parent, undo)
                    undo.callback(_beside(path, "draft").unlink, missing_ok=True)
                    with _synced(_beside(path, "draft")) as file:
                        file.write(content)
            # Renaming can fail too: Windows refuses it while a viewer has the file open.
            for path, content in files.items():
                if path.is_file():
                    undo.callback(path.replace(_beside(path, "old")).replace, path)
                if content is not None:
                    undo.callback(_beside(path, "draft").replace(path).unlink)
            undo.pop_all()
    except OSError as error:
        raise ShotstatsError(
            f"Could not write {path} ({error.strerror or error}), so no file was changed. Make "
            "room or allow writing there, or choose another place."
        ) from error
    for path in files:
        with suppress(OSError):
            _beside(path, "old").unlink()


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.shotstats-{role}")


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir()
            undo.callback(each.rmdir)
